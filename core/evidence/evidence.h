#pragma once

#include "core/evidence/bundle.h"
#include "core/evidence/correction.h"
#include "core/evidence/price_lists.h"
#include "core/evidence/score_index.h"

#include <QHash>

#include <deque>
#include <functional>
#include <future>
#include <mutex>

namespace steelyard
{

/// An immutable, indexed snapshot of everything that an answer may rest on. Any thread may read it.
class Evidence
{
public:
    /// The bundle must outlive the snapshot. `catalog` is the bundle's with the user's devices and models, and `today`
    /// decides which quotes are stale.
    Evidence(const Bundle& bundle, Catalog catalog, ResultSet own, Date today);
    Q_DISABLE_COPY_MOVE(Evidence)
    ~Evidence() = default;

    const Bundle& bundle() const { return m_bundle; }
    const Catalog& catalog() const { return m_catalog; }
    /// The bundle's, with the user's probe runs.
    const Calibration& calibration() const { return m_calibration; }
    Date today() const { return m_today; }
    const ResultSet& own() const { return m_own; }

    /// The user's own rows first.
    const std::vector<const Result*>& results() const { return m_results; }
    const std::vector<const Price*>& prices() const { return m_prices; }
    const std::vector<const Price*>& purchaseQuotes() const { return m_purchaseQuotes; }
    /// Indexed when first asked for.
    const std::vector<Release>& releases() const { return m_releases.get(); }
    const std::vector<PriceList>& priceLists() const { return m_priceLists; }

    /// The most trusted first, under whichever of the model's names they were run.
    const std::vector<Sweep>& sweeps(const QString& device, const QString& model) const;
    /// A valid run of the user's own that belongs to no sweep, such as one at a request rate; null if there is none.
    const Result* runOutsideSweeps(const QString& device, const QString& model) const;
    /// Catalog::identityOfModel, remembered for the models that the snapshot knows.
    QString identityOf(const QString& model) const;
    /// The models that have sweeps, those that the catalogue lacks too.
    const QStringList& measuredModels() const { return m_measuredModels; }

    /// Whether the sweep is overtaken, or was run on software two years older than the bundle's on an architecture of
    /// which newer runs are known. A curve through it would set one contender's past against another's present.
    bool isOutdated(const Sweep& sweep) const;
    /// The correction for the deployment's model family: by that suite's sweeps, or else by all that are not outdated.
    std::shared_ptr<const Correction> correctionFor(const Deployment& deployment, const QString& suite) const;

    /// Its counterpart for prefill workers.
    std::shared_ptr<const Correction> prefillCorrectionFor(const Deployment& deployment, const QString& suite) const;

    /// What `make` returns, which must depend on the snapshot and the key alone. The last few values are kept, since
    /// most changes of a study leave them alone and a large library makes them slow.
    template <typename Value>
    std::shared_ptr<const Value> remembered(const QStringList& key, const std::function<Value()>& make) const
    {
        return std::static_pointer_cast<const Value>(
            recall(key, [&] { return std::make_shared<const Value>(make()); }));
    }

private:
    using Memory = std::shared_ptr<const void>;
    std::vector<const Result*> resultsThatMayScore() const;
    QStringList correctionKey(const QString& kind, const Deployment& deployment, const QString& suite) const;
    Memory recall(const QStringList& key, const std::function<Memory()>& make) const;

    const Bundle& m_bundle;
    Catalog m_catalog;
    ResultSet m_own;
    Date m_today;
    Calibration m_calibration;
    std::vector<const Result*> m_results;
    std::vector<const Price*> m_prices;
    std::vector<const Price*> m_purchaseQuotes; ///< those of `m_prices`
    std::shared_future<std::vector<Release>> m_releases;
    std::vector<PriceList> m_priceLists;
    std::map<std::pair<QString, QString>, std::vector<Sweep>> m_sweeps; ///< by device and the model's identity
    std::map<std::pair<QString, QString>, const Result*> m_runsOutsideSweeps;
    QHash<QString, QString> m_identities;
    QStringList m_measuredModels;
    bool m_hasUnlabelledRuns = false; ///< some sweep does not state its engine or its precision
    mutable std::mutex m_memoriesMutex;
    mutable std::deque<std::pair<QStringList, Memory>> m_memories;
};

using EvidencePtr = std::shared_ptr<const Evidence>;

/// The bundle and the given rows, as of today. Without a catalogue, the bundle's is used.
EvidencePtr makeEvidence(const Bundle& bundle, ResultSet own = {}, std::optional<Catalog> catalog = {});
/// The shipped bundle alone, made once. Another thread may ask first, to have it ready sooner.
const EvidencePtr& shippedEvidence();

} // namespace steelyard
