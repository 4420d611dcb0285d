#include "views/widgets/workspace.h"

#include "core/base/input_error.h"
#include "core/evidence/bundle.h"
#include "core/store/study_file.h"
#include "core/study/study_fields.h"
#include "core/wording/answer_json.h"

#include "core/store/row_edits.h"
#include "core/wording/change.h"
#include <QTimer>
#include <QUndoStack>
#include <nlohmann/json.hpp>

namespace steelyard
{

namespace
{

EvidencePtr catalogueAlone()
{
    static const Bundle empty{.catalog = Catalog::fromFolder(shippedBundleFolder() + "/catalog")};
    return makeEvidence(empty);
}

} // namespace

class StudyEdit : public QUndoCommand
{
public:
    StudyEdit(Workspace& workspace, const QString& what, Study after, bool merges)
        : QUndoCommand(what),
          m_workspace(workspace),
          m_before(workspace.study()),
          m_after(std::move(after)),
          m_merges(merges)
    {
    }

    void undo() override { m_workspace.setStudy(m_before); }
    void redo() override { m_workspace.setStudy(m_after); }
    int id() const override { return m_merges ? 1 : -1; }

    bool mergeWith(const QUndoCommand* other) override
    {
        if (other->text() != text())
            return false;
        m_after = static_cast<const StudyEdit*>(other)->m_after;
        // Keeping to the price list is no change of its own.
        Study unkept = m_after;
        unkept.assumptions.keptPriceList = m_before.assumptions.keptPriceList;
        setObsolete(unkept == m_before);
        if (isObsolete())
            m_workspace.setStudy(m_before);
        return true;
    }

private:
    Workspace& m_workspace;
    Study m_before;
    Study m_after;
    bool m_merges;
};

class LibraryEdit : public QUndoCommand
{
public:
    LibraryEdit(Workspace& workspace, const QString& what, Workspace::LibraryChange change,
                Workspace::LibraryChange reversal)
        : QUndoCommand(what), m_workspace(workspace), m_change(std::move(change)), m_reversal(std::move(reversal))
    {
    }

    void undo() override { m_workspace.changeLibrary(m_reversal); }
    void redo() override { m_workspace.changeLibrary(m_change); }

private:
    Workspace& m_workspace;
    Workspace::LibraryChange m_change;
    Workspace::LibraryChange m_reversal;
};

Workspace::Workspace(Library library, QObject* parent)
    : QObject(parent),
      m_library(std::move(library)),
      m_contents(std::make_shared<LibraryContents>()),
      m_answer(std::make_shared<Answer>(Answer::withoutSearch(openingStudy(), catalogueAlone(), nullptr))),
      m_undoStack(new QUndoStack(this))
{
    connect(&m_writer, &BackgroundTask::failed, this, &Workspace::failed);
    connect(&m_reader, &BackgroundTask::failed, this, &Workspace::failed);
    connect(&m_searcher, &BackgroundTask::failed, this, &Workspace::failed);
    connect(&m_writer, &BackgroundTask::stopped, this, &Workspace::runNextLibraryChange);

    auto* watch = new QTimer(this);
    connect(watch, &QTimer::timeout, this, [this] {
        if (!isBusy() && m_library.changeStamp() != m_seenStamp)
            rebuildEvidence(true);
    });
    watch->start(std::chrono::seconds(2));
    // After the first paint, which a large library would otherwise compete with.
    m_readPending = true;
    QTimer::singleShot(std::chrono::milliseconds(150), this, [this] {
        if (m_readPending && !m_reader.isRunning())
            rebuildEvidence(true);
    });
}

Workspace::~Workspace() = default;

void Workspace::prepareOpeningAnswer()
{
    // The evidence remembers the correction that this works out.
    Answer::withoutSearch(openingStudy(), shippedEvidence(), nullptr);
}

void Workspace::takeBundledEvidence()
{
    setStudy(study(), shippedEvidence());
}

const Study& Workspace::study() const
{
    return m_answer->study;
}

const Verdict& Workspace::verdict() const
{
    if (m_worded.first != m_answer)
        m_worded = {m_answer, verdictOf(*m_answer)};
    return m_worded.second;
}

const Catalog& Workspace::catalog() const
{
    return m_answer->catalog();
}

void Workspace::edit(const QString& what, const std::function<void(Study&)>& change, bool merges)
{
    Study after = study();
    change(after);
    if (after == study())
        return;
    // A list that was picked for a lone contender is no choice worth keeping.
    if (after.assumptions.priceSource == study().assumptions.priceSource &&
        after.assumptions.keptPriceList == study().assumptions.keptPriceList &&
        m_answer->comparison.decision.order.size() > 1)
        keepPriceList(after, m_answer->comparison);
    // Typing shows in its own field. A preset, a suggestion or a price list may change any contender.
    const QString changes = merges ? QString() : describeContenderChanges(study(), after, catalog());
    m_undoStack->push(new StudyEdit(*this, what, std::move(after), merges));
    if (!changes.isEmpty())
        emit announced(changes);
}

void Workspace::setStudy(Study study, EvidencePtr evidence)
{
    if (!evidence)
        evidence = m_answer->evidence;
    const auto given = std::ssize(study.question.contenders);
    for (int index = static_cast<int>(given) - 1; index >= 0; --index) {
        if (evidence->catalog().matchDevice(study.question.contenders[index].device).id().isEmpty())
            removeContender(study, index);
    }
    if (std::ssize(study.question.contenders) < given)
        emit announced("A contender was left out: its device is no longer in the catalogue.");
    const AnswerPtr before = m_answer;
    if (study != before->study)
        m_opened = nullptr;
    setAnswer(std::make_shared<Answer>(Answer::withoutSearch(std::move(study), std::move(evidence), before.get())));
    const PriceList* oldList = before->comparison.priceList;
    const PriceList* list = m_answer->comparison.priceList;
    if (list && oldList && list->source != oldList->source && m_answer->study.assumptions.priceSource.isEmpty())
        emit announced("Prices now come from " + list->source.label() + ", the list that covers most contenders.");
    emit answerChanged();
}

void Workspace::setAnswer(AnswerPtr answer)
{
    m_answer = std::move(answer);
    m_searcher.cancel();
    if (!m_answer->lacksSearch)
        return;
    m_searcher.start([this, partial = m_answer](const Progress& progress) {
        const AnswerPtr whole = withItsSearch(partial, progress);
        return BackgroundTask::Delivery([this, partial, whole] {
            if (m_answer != partial)
                return;
            m_answer = whole;
            noticeChangedAnswer();
            emit answerChanged();
        });
    });
}

void Workspace::noticeChangedAnswer()
{
    if (!m_opened || m_answer->isStandIn())
        return;
    const auto opened = std::exchange(m_opened, nullptr);
    const StudyFile& file = *opened;
    if (file.answer && !file.answer->agreesWith(savedAnswerOf(*m_answer)))
        emit failed(
            "This version of Steelyard finds another winner or other costs. When the study was saved it read:\n\n" +
            file.verdict);
    else if (!file.answer && !file.verdict.isEmpty())
        emit failed("This study was saved by release 0.1.0, which computed costs and confidence differently. It then "
                    "read:\n\n" +
                    file.verdict);
}

void Workspace::open(const StudyFile& file)
{
    auto saved = file.evidence ? std::make_shared<const SavedEvidence>(*file.evidence) : nullptr;
    const EvidencePtr evidence = saved || m_saved
                                     ? combineEvidence(shippedBundle(), saved.get(), saved ? nullptr : m_contents.get())
                                     : m_answer->evidence;
    Study study = file.study;
    resolveDeviceNames(study, evidence->catalog());
    if (const QString model = evidence->catalog().matchModel(study.question.model);
        !model.isEmpty() && !evidence->measuredModels().contains(study.question.model))
        study.question.model = model;
    auto answer = std::make_shared<const Answer>(Answer::withoutSearch(std::move(study), evidence, nullptr));
    m_saved = std::move(saved);
    m_holdsLibraryBack = m_saved != nullptr;
    setAnswer(std::move(answer));
    m_pinned = file.pinned;
    m_undoStack->clear();
    m_opened = std::make_shared<const StudyFile>(StudyFile{.verdict = file.verdict, .answer = file.answer});
    noticeChangedAnswer();
    if (!file.warnings.isEmpty())
        emit failed(file.warnings.join(u'\n'));
    rebuildEvidence(false);
    emit answerChanged();
    emit studyReplaced();
}

StudyFile Workspace::draft() const
{
    return {.study = study(), .evidence = m_saved ? std::optional(*m_saved) : std::nullopt, .pinned = m_pinned};
}

void Workspace::admitLibrary()
{
    m_holdsLibraryBack = false;
    m_takesNewerPrices = true;
    rebuildEvidence(false);
}

void Workspace::useModel(const Model& model, Precision precision)
{
    auto saved = std::make_shared<SavedEvidence>(m_saved ? *m_saved : SavedEvidence());
    std::erase_if(saved->models, [&](const Model& other) { return other.id == model.id; });
    saved->models.push_back(model);
    m_saved = std::move(saved);
    edit("Model", [&](Study& study) {
        study.question.model = model.id;
        study.question.precision = precision;
    });
    rebuildEvidence(false);
}

void Workspace::offerMeasurement(const Deployment& deployment, const Traffic& traffic)
{
    emit pageRequested("probe"); // which makes the page, if it has not been shown yet
    emit measurementOffered(deployment, traffic);
}

void Workspace::setPinned(bool pinned)
{
    // What stands in during a search is no answer to keep.
    m_pinned = pinned && !m_answer->isStandIn() ? std::optional(savedAnswerOf(*m_answer)) : std::nullopt;
    m_undoStack->resetClean();
    emit answerChanged();
}

bool Workspace::isBusy() const
{
    return m_readPending || m_writer.isRunning() || m_reader.isRunning() || m_searcher.isRunning();
}

void Workspace::editLibrary(const QString& what, LibraryChange change, LibraryChange reversal)
{
    m_undoStack->push(new LibraryEdit(*this, what, std::move(change), std::move(reversal)));
}

void Workspace::editQuotes(const std::vector<QuoteEdit>& edits)
{
    // Undoing must not delete a quote that was there before it was typed again.
    std::vector<QuoteEdit> undoable = edits;
    std::erase_if(undoable, [this](const QuoteEdit& edit) {
        return !edit.replaces && std::ranges::any_of(m_contents->prices, [&](const Stored<Price>& stored) {
            return !stored.deleted && stored.value == edit.price;
        });
    });
    editLibrary(
        "Quote",
        [edits](const Library& library) {
            applyQuoteEdits(library, edits);
            return QString();
        },
        [undoable](const Library& library) {
            undoQuoteEdits(library, undoable);
            return QString("Your quotes are as before.");
        });
}

void Workspace::changeLibrary(LibraryChange change)
{
    m_libraryChanges.push_back(std::move(change));
    if (!m_writer.isRunning())
        runNextLibraryChange();
}

void Workspace::runNextLibraryChange()
{
    if (m_libraryChanges.empty()) {
        reloadLibrary();
        return;
    }
    m_writer.start([this, library = m_library, change = std::move(m_libraryChanges.front())](const Progress&) {
        return BackgroundTask::Delivery([this, message = change(library)] {
            if (!message.isEmpty())
                emit announced(message);
        });
    });
    m_libraryChanges.pop_front();
}

void Workspace::reloadLibrary()
{
    // Whoever changes the library here wants to see the effect.
    m_holdsLibraryBack = false;
    rebuildEvidence(true);
}

void Workspace::reloadAfterUpdate(bool keepsAnswer)
{
    if (keepsAnswer && !m_holdsLibraryBack)
        m_saved = std::make_shared<const SavedEvidence>(*studyFileOf(*m_answer).evidence);
    m_holdsLibraryBack = m_holdsLibraryBack || keepsAnswer;
    m_takesNewerPrices = true;
    rebuildEvidence(true);
}

void Workspace::rebuildEvidence(bool readLibrary)
{
    m_readPending = m_readPending || readLibrary;
    if (m_readPending)
        m_seenStamp = m_library.changeStamp();
    m_reader.start([this, read = m_readPending, library = m_library, known = m_contents, saved = m_saved,
                    toPreserve = m_holdsLibraryBack ? m_answer : nullptr](const Progress& progress) {
        auto contents = known;
        QString error;
        try {
            if (read)
                contents = std::make_shared<const LibraryContents>(library.load(progress, *known));
        } catch (const InputError& problem) {
            error = problem.message();
        }
        EvidencePtr evidence = combineEvidence(shippedBundle(), saved.get(), contents.get());
        const bool holdBack = toPreserve && answerToJson(Answer(withNewerPrices(toPreserve->study, *evidence),
                                                                evidence)) != answerToJson(*withItsSearch(toPreserve));
        if (holdBack)
            evidence = combineEvidence(shippedBundle(), saved.get(), nullptr);
        evidence->releases(); // Indexing a large library would hold up the Scores page.
        return BackgroundTask::Delivery([this, read, contents, error, evidence, holdBack] {
            m_readPending = false;
            m_holdsLibraryBack = holdBack;
            const bool isNewlyDamaged = contents->damaged.size() > m_contents->damaged.size();
            m_contents = contents;
            const bool takesNewerPrices = std::exchange(m_takesNewerPrices, false) && !holdBack;
            setStudy(takesNewerPrices ? withNewerPrices(study(), *evidence) : study(), evidence);
            if (isNewlyDamaged)
                emit announced(contents->describeDamage() + " See the Results page.");
            if (!read)
                return;
            if (std::exchange(m_libraryError, error) != error && !error.isEmpty())
                emit failed(error);
            emit libraryChanged();
        });
    });
}

} // namespace steelyard
