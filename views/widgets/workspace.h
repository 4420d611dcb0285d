#pragma once

#include "core/store/library.h"
#include "core/wording/verdict.h"
#include "views/sections/section.h"
#include "views/widgets/background_task.h"

#include "core/analysis/saved_answer.h"
#include <deque>

class QUndoStack;

namespace steelyard
{

class Evidence;
struct QuoteEdit;
struct SavedEvidence;
struct StudyFile;

/// The one study that the window shows, its answer, and the library behind it. Widgets edit it and follow its signals.
class Workspace : public QObject
{
    Q_OBJECT

public:
    using LibraryChange = std::function<QString(const Library&)>;

    /// Holds the opening study and the catalogue alone, so that widgets can be built while another thread reads the
    /// bundled evidence. The library follows in the background.
    explicit Workspace(Library library = {}, QObject* parent = nullptr);
    ~Workspace() override;
    Q_DISABLE_COPY_MOVE(Workspace)

    /// To be called before anything is shown. It waits for that thread, if there is one.
    void takeBundledEvidence();
    /// Makes that call quicker. Any thread may run it while the window is built.
    static void prepareOpeningAnswer();

    const Study& study() const;
    /// It may lack its search for a moment; `answerChanged` comes again with that.
    const AnswerPtr& answer() const { return m_answer; }
    /// The answer in words, made once for all the widgets that show it.
    const Verdict& verdict() const;
    const Catalog& catalog() const;

    /// One step of undo, named `what`. With `merges`, it joins a preceding step of that name: typing, or a slider.
    /// The price list stays as it is unless the step picks another.
    void edit(const QString& what, const std::function<void(Study&)>& change, bool merges = false);
    QUndoStack* undoStack() const { return m_undoStack; }

    /// Replaces the study and the pin, and clears the undo history. Throws InputError, and then changes nothing.
    void open(const StudyFile& file);
    /// The study with what came with its file, but none of the library: quick to write, for recovery on this machine.
    StudyFile draft() const;
    /// Whether the library is left out, because it would change the answer that an opened study was saved with.
    bool holdsLibraryBack() const { return m_holdsLibraryBack; }
    void admitLibrary();
    /// Keeps a model with this study alone, and serves it in that precision.
    void useModel(const Model& model, Precision precision);

    /// Opens the page that measures a live server, filled in for that deployment and the traffic's lengths and limits.
    void offerMeasurement(const Deployment& deployment, const Traffic& traffic);

    /// It is saved with the study, but is no step of undo, so that undoing can be held against it too.
    const std::optional<SavedAnswer>& pinnedAnswer() const { return m_pinned; }
    void setPinned(bool pinned);

    const Library& library() const { return m_library; }
    /// Never null; empty until the library has loaded, or if it cannot be read.
    const std::shared_ptr<const LibraryContents>& libraryContents() const { return m_contents; }
    /// Why the library cannot be read; empty if it can.
    const QString& libraryError() const { return m_libraryError; }
    /// Whether a search, or a change or a reload of the library, is under way.
    bool isBusy() const;
    /// Runs `change` off the GUI thread, after any earlier one, and reloads. What it returns is announced.
    void changeLibrary(LibraryChange change);
    /// The same as a step of undo, named `what`.
    void editLibrary(const QString& what, LibraryChange change, LibraryChange reversal);
    void editQuotes(const std::vector<QuoteEdit>& edits);
    /// To be called after writing to `library()` directly. What other processes write is noticed anyway.
    void reloadLibrary();
    /// The same after an update. With `keepsAnswer`, the study holds the library back as if it had just been opened.
    void reloadAfterUpdate(bool keepsAnswer);

signals:
    void answerChanged();
    void studyReplaced();
    void libraryChanged();
    /// By the IDs of PageTabs::showPage().
    void pageRequested(const QString& id);
    void updateRequested();
    /// The deployment points into the evidence, so a receiver copies what it needs at once.
    void measurementOffered(const steelyard::Deployment& deployment, const steelyard::Traffic& traffic);
    // Plain text for the user.
    void announced(const QString& message);
    void failed(const QString& message);

private:
    friend class StudyEdit;

    void setStudy(Study study, std::shared_ptr<const Evidence> evidence = {});
    /// Shows the answer at once, and then completes it by a search in the background if it lacks one.
    void setAnswer(AnswerPtr answer);
    void noticeChangedAnswer();
    void rebuildEvidence(bool readLibrary);
    void runNextLibraryChange();

    Library m_library;
    std::shared_ptr<const LibraryContents> m_contents;
    QString m_libraryError;
    QString m_seenStamp;
    std::shared_ptr<const SavedEvidence> m_saved;
    bool m_holdsLibraryBack = false;
    bool m_takesNewerPrices = false; ///< with the next evidence, unless the library is held back
    bool m_readPending = false;
    AnswerPtr m_answer;
    mutable std::pair<AnswerPtr, Verdict> m_worded;
    std::optional<SavedAnswer> m_pinned;
    std::shared_ptr<const StudyFile> m_opened; ///< until its saved answer has been held against the new one
    QUndoStack* m_undoStack;
    std::deque<LibraryChange> m_libraryChanges;
    BackgroundTask m_writer;
    BackgroundTask m_reader;
    BackgroundTask m_searcher;
};

} // namespace steelyard
