#include "core/evidence/evidence.h"

#include "core/catalog/model_names.h"
#include "core/estimate/fit/serving_fit.h"
#include "core/estimate/probe_calibration.h"
#include "core/estimate/serving_doubts.h"
#include "core/results/run_matching.h"

#include <unordered_set>

namespace steelyard
{
namespace
{

/// The user's correction or confirmation of a published quote takes its place.
bool standsInFor(const Price& own, const Price& published)
{
    const bool sameDevice =
        published.device.isEmpty() ? own.deviceName == published.deviceName : own.device == published.device;
    return sameDevice && !own.purchaseUsd && own.list == published.list && own.region == published.region;
}

} // namespace

Evidence::Evidence(const Bundle& bundle, Catalog catalog, ResultSet own, Date today)
    : m_bundle(bundle),
      m_catalog(std::move(catalog)),
      m_own(std::move(own)),
      m_today(today),
      m_calibration(withProbeResults(bundle.calibration, m_own.results, m_catalog))
{
    for (const ResultSet* set : {&std::as_const(m_own), &bundle.published}) {
        for (const Result& result : set->results)
            m_results.push_back(&result);
        for (const Price& price : set->prices) {
            if (set == &m_own ||
                std::ranges::none_of(m_own.prices, [&](const Price& mine) { return standsInFor(mine, price); }))
                m_prices.push_back(&price);
        }
    }
    m_priceLists = indexPriceLists(m_prices);
    std::ranges::copy_if(m_prices, std::back_inserter(m_purchaseQuotes),
                         [](const Price* price) { return price->purchaseUsd.has_value(); });

    std::map<std::pair<QString, QString>, std::vector<const Result*>> servingPoints;
    const auto keyOf = [&](const Result& result) {
        QString& identity = m_identities[result.model];
        if (identity.isEmpty())
            identity = m_catalog.identityOfModel(result.model);
        return std::pair(result.executor.device, identity);
    };
    for (const Result* result : m_results) {
        if (result->isServingRun())
            servingPoints[keyOf(*result)].push_back(result);
        else if (result->provenance.evidence == EvidenceKind::OwnMeasurement && result->valid &&
                 result->category == Category::Inference && result->suite != probeSuite && !result->isMlperf())
            m_runsOutsideSweeps.try_emplace(keyOf(*result), result);
    }
    for (const Model& model : m_catalog.models())
        m_identities.insert(model.id, m_catalog.identityOfModel(model.id));
    for (const auto& [key, points] : servingPoints) {
        m_measuredModels << points.front()->model;
        std::vector<Sweep>& sweeps = m_sweeps[key] = newestSweeps(points);
        markOvertaken(sweeps, std::max(today, bundle.date));
        m_hasUnlabelledRuns = m_hasUnlabelledRuns || !std::ranges::all_of(sweeps, &Sweep::isLabelled);
    }
    m_measuredModels.removeDuplicates();
    m_releases = std::async(std::launch::deferred, [this] { return indexReleases(resultsThatMayScore()); });
}

std::vector<const Result*> Evidence::resultsThatMayScore() const
{
    // In a rolling release only each configuration's newest sweep scores.
    std::unordered_set<const Result*> superseded;
    for (const auto& [key, sweeps] : m_sweeps) {
        for (const Sweep& sweep : sweeps) {
            if (sweep.first().release == "rolling")
                superseded.insert(sweep.others.begin(), sweep.others.end());
        }
    }
    std::vector<const Result*> current = m_results;
    std::erase_if(current, [&](const Result* result) { return superseded.contains(result); });
    return current;
}

Evidence::Memory Evidence::recall(const QStringList& key, const std::function<Memory()>& make) const
{
    constexpr std::size_t mostMemories = 32;
    std::unique_lock lock(m_memoriesMutex);
    if (const auto known = std::ranges::find(m_memories, key, &std::pair<QStringList, Memory>::first);
        known != m_memories.end()) {
        std::rotate(m_memories.begin(), known, std::next(known));
        return m_memories.front().second;
    }
    lock.unlock();
    Memory made = make();
    lock.lock();
    // If another thread was quicker, all must share its value: errors cancel only within one correction.
    if (const auto known = std::ranges::find(m_memories, key, &std::pair<QStringList, Memory>::first);
        known != m_memories.end())
        return known->second;
    m_memories.emplace_front(key, made);
    m_memories.resize(std::min(m_memories.size(), mostMemories));
    return made;
}

bool Evidence::isOutdated(const Sweep& sweep) const
{
    if (sweep.isOvertaken)
        return true;
    const Provenance& from = sweep.first().provenance;
    const Device* device = m_catalog.device(sweep.first().executor.device);
    return from.evidence != EvidenceKind::OwnMeasurement && from.date.isKnown() &&
           from.date.year < m_bundle.date.year - 1 && device && isArchitectureFitted(*device, m_calibration);
}

QStringList Evidence::correctionKey(const QString& kind, const Deployment& deployment, const QString& suite) const
{
    // A run that does not state its engine or precision is taken to have the deployment's.
    return {kind,
            deployment.model->family,
            suite,
            wasReadFromFiles(*deployment.model) ? deployment.model->id : QString(),
            QString::number(static_cast<int>(deployment.engine->estimator)),
            m_hasUnlabelledRuns ? deployment.engine->id + idOf(deployment.precision) : QString()};
}

std::shared_ptr<const Correction> Evidence::correctionFor(const Deployment& deployment, const QString& suite) const
{
    const QString& family = deployment.model->family;
    return remembered<Correction>(correctionKey("decode", deployment, suite), [&] {
        std::vector<SweepResiduals> residuals;
        std::set<QString> mislabelled;
        const Model* asked = m_catalog.model(deployment.model->id);
        const QString askedIdentity = identityOf(deployment.model->id);
        for (const auto& [key, sweeps] : m_sweeps) {
            // The runs of one model are set against one shape of it, so that its curve passes through them all.
            const Model* model = asked && key.second == askedIdentity ? asked : m_catalog.model(key.second);
            model = model ? model : m_catalog.model(sweeps.front().first().model);
            for (const Sweep& sweep : model && model->family == family ? sweeps : std::span<const Sweep>()) {
                const bool counts = suite.isEmpty() ? !isOutdated(sweep) : sweep.isOfSuite(suite);
                auto ran = counts ? deploymentOf(sweep.first(), m_catalog, &deployment) : std::nullopt;
                // llama.cpp shares neither kernels nor constants with the other engines.
                if (!ran || ran->engine->estimator != deployment.engine->estimator ||
                    (ran->engine->isLlamaCpp() && sweep.first().executor.engine.isEmpty()))
                    continue;
                ran->model = model;
                if (auto one = residualsOf(sweep, *ran, m_calibration))
                    residuals.push_back(std::move(*one));
                else if (sweep.first().provenance.evidence != EvidenceKind::OwnMeasurement && statesTooFewGpus(*ran))
                    mislabelled.insert(seriesOf(sweep.first()));
            }
        }
        std::erase_if(residuals, [&](const SweepResiduals& one) {
            return !mislabelled.empty() && mislabelled.contains(seriesOf(one.sweep->first()));
        });
        std::ranges::stable_sort(residuals, isMoreTrusted,
                                 [](const SweepResiduals& one) -> const Sweep& { return *one.sweep; });
        return Correction(std::move(residuals), m_calibration.scales, m_bundle.date);
    });
}

std::shared_ptr<const Correction> Evidence::prefillCorrectionFor(const Deployment& deployment,
                                                                 const QString& suite) const
{
    return remembered<Correction>(correctionKey("prefill", deployment, suite),
                                  [&] { return correctionFor(deployment, suite)->ofPrefillPools(); });
}

const std::vector<Sweep>& Evidence::sweeps(const QString& device, const QString& model) const
{
    static const std::vector<Sweep> none;
    const auto found = m_sweeps.find({device, identityOf(model)});
    return found == m_sweeps.end() ? none : found->second;
}

const Result* Evidence::runOutsideSweeps(const QString& device, const QString& model) const
{
    const auto found = m_runsOutsideSweeps.find({device, identityOf(model)});
    return found == m_runsOutsideSweeps.end() ? nullptr : found->second;
}

QString Evidence::identityOf(const QString& model) const
{
    const auto known = m_identities.constFind(model);
    return known == m_identities.constEnd() ? m_catalog.identityOfModel(model) : *known;
}

EvidencePtr makeEvidence(const Bundle& bundle, ResultSet own, std::optional<Catalog> catalog)
{
    return std::make_shared<const Evidence>(bundle, std::move(catalog).value_or(bundle.catalog), std::move(own),
                                            Date::from(QDate::currentDate()));
}

const EvidencePtr& shippedEvidence()
{
    static const EvidencePtr evidence = makeEvidence(shippedBundle());
    return evidence;
}

} // namespace steelyard
