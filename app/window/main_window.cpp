#include "app/window/main_window.h"
#include "core/import/trace_reader.h"
#include "views/pages/traffic_page.h"

#include "app/window/about_dialog.h"
#include "core/store/study_file.h"
#include "views/import/import_actions.h"
#include "views/pages/answer_banner.h"
#include "views/pages/page_tabs.h"
#include "views/pages/study_panel.h"
#include "views/report/report_dialog.h"
#include "views/widgets/theme.h"

#include <QActionGroup>
#include <QCloseEvent>
#include <QDir>
#include <QMenuBar>
#include <QMimeData>
#include <QPushButton>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QStatusBar>
#include <QUndoStack>
#include <QVBoxLayout>

namespace steelyard
{
namespace
{

QStringList localPaths(const QMimeData& data)
{
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    return paths;
}

QString asMenuText(QString text)
{
    return text.replace(u'&', "&&");
}

} // namespace

MainWindow::MainWindow(Library library) : m_workspace(std::move(library)), m_session(m_workspace, this)
{
    // Each part is born in its final parent, because a move restyles all of its children.
    auto* splitter = new QSplitter(this);
    m_studyPanel = new StudyPanel(m_workspace, splitter);
    auto* answer = new QWidget(splitter);
    auto* banner = new AnswerBanner(m_workspace, answer);
    m_pages = new PageTabs(m_workspace, answer);
    auto* column = new QVBoxLayout(answer);
    column->setContentsMargins(12, 8, 10, 0);
    column->setSpacing(4);
    column->addWidget(banner);
    column->addWidget(m_pages, 1);
    splitter->setHandleWidth(1);
    splitter->setStretchFactor(1, 1);
    splitter->setCollapsible(1, false);
    splitter->setSizes({304, 976});
    setCentralWidget(splitter);

    auto* exportButton = new QPushButton("Export PDF…");
    connect(exportButton, &QPushButton::clicked, this, &MainWindow::exportPdf);
    m_pages->setCornerWidget(exportButton);
    addFileMenu();
    addEditMenu();
    addViewMenu();
    menuBar()->addMenu("&Help")->addAction("&About Steelyard and its sources", this, [this] { showAbout(this); });
    statusBar()->setSizeGripEnabled(false);
    setAcceptDrops(true);
    resize(QSize(1280, 760).boundedTo(screen()->availableSize()));
    restoreGeometry(openSettings()->value("geometry").toByteArray());

    connect(&m_workspace, &Workspace::announced, this,
            [this](const QString& message) { statusBar()->showMessage(message, 30'000); });
    connect(&m_workspace, &Workspace::failed, this,
            [this](const QString& message) { showProblem(this, "Steelyard", message); });
    connect(&m_workspace, &Workspace::updateRequested, this, &MainWindow::updateEvidence);
    connect(&m_session, &StudySession::opened, this, [this] {
        if (!m_pages->showPage(m_workspace.study().view.startPage))
            m_pages->showPage("overview");
    });
    connect(&m_session, &StudySession::changed, this, &MainWindow::followSession);
    followSession();
    m_pages->showPage("overview"); // which builds it while the evidence is still being read
    ensurePolished();              // the last work that needs no evidence
    m_workspace.takeBundledEvidence();
}

MainWindow::~MainWindow()
{
    // Pages and dialogs refer to the workspace, which as a member would go before them.
    m_workspace.undoStack()->disconnect();
    while (auto* dialog = findChild<QDialog*>())
        delete dialog;
    delete takeCentralWidget();
}

// Text fields keep Ctrl with A, B, D, E, F, H, K and U for themselves, so no shortcut may use those.
void MainWindow::addFileMenu()
{
    QMenu* menu = menuBar()->addMenu("&File");
    menu->addAction("&New study", QKeySequence::New, &m_session, &StudySession::startNew);
    menu->addAction("&Open study…", QKeySequence::Open, &m_session, &StudySession::askAndOpen);
    QMenu* recent = menu->addMenu("Open &recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentFiles(*recent); });
    QMenu* examples = menu->addMenu("E&xamples");
    examples->setObjectName("examples");
    connect(examples, &QMenu::aboutToShow, this, [this, examples] { fillExamples(*examples); });
    menu->addSeparator();
    menu->addAction("&Save study", QKeySequence::Save, &m_session, &StudySession::save);
    menu->addAction("Save study &as…", QKeySequence("Ctrl+Shift+S"), &m_session, &StudySession::askAndSave);
    menu->addSeparator();
    addImportActions(*menu->addMenu("&Import"), m_workspace, this, true);
    menu->addAction("&Update prices and results…", this, &MainWindow::updateEvidence)->setObjectName("updateAction");
    menu->addAction("&Export PDF…", QKeySequence("Ctrl+P"), this, &MainWindow::exportPdf)->setObjectName("exportPdf");
    menu->addSeparator();
    menu->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::addEditMenu()
{
    QMenu* menu = menuBar()->addMenu("&Edit");
    QAction* undo = m_workspace.undoStack()->createUndoAction(menu);
    undo->setShortcuts(QKeySequence::Undo);
    QAction* redo = m_workspace.undoStack()->createRedoAction(menu);
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    menu->addActions({undo, redo});
    menu->addSeparator();
    menu->addAction("Add a &device", QKeySequence("Ctrl+T"), m_studyPanel, &StudyPanel::focusDeviceSearch);
    menu->addAction("&Pin or unpin the answer", QKeySequence("Ctrl+Shift+B"), this,
                    [this] { m_workspace.setPinned(!m_workspace.pinnedAnswer()); });
}

void MainWindow::addViewMenu()
{
    QMenu* menu = menuBar()->addMenu("&View");
    for (int page = 0; page < m_pages->count(); ++page) {
        QAction* action =
            menu->addAction(m_pages->tabText(page), QKeySequence(QString("Ctrl+%1").arg(page + 1)), this, [this, page] {
                if (m_pages->isTabVisible(page))
                    m_pages->setCurrentIndex(page);
            });
        connect(menu, &QMenu::aboutToShow, action,
                [this, action, page] { action->setEnabled(m_pages->isTabVisible(page)); });
        connect(menu, &QMenu::aboutToHide, action, [action] { action->setEnabled(true); });
    }
    menu->addSeparator();
    QMenu* themeMenu = menu->addMenu("&Theme");
    auto* group = new QActionGroup(themeMenu);
    const Theme current = savedTheme();
    for (const auto& theme : themes) {
        QAction* action = themeMenu->addAction(QString::fromUtf8(theme.label), this, [value = theme.value] {
            saveTheme(value);
            applyTheme(value);
        });
        action->setCheckable(true);
        action->setChecked(theme.value == current);
        group->addAction(action);
    }
}

void MainWindow::fillExamples(QMenu& menu)
{
    menu.clear();
    for (const QFileInfo& file : QDir(":/examples").entryInfoList(QDir::Files, QDir::Name))
        menu.addAction(asMenuText(readStudyFile(file.filePath()).study.view.title), this,
                       [this, file] { m_session.open(file.filePath()); });
}

void MainWindow::fillRecentFiles(QMenu& menu)
{
    menu.clear();
    for (const QString& path : StudySession::recentFiles())
        menu.addAction(asMenuText(QDir::toNativeSeparators(path)), this, [this, path] { m_session.open(path); });
    if (menu.isEmpty())
        menu.addAction("No study has been saved yet")->setEnabled(false);
}

void MainWindow::start(const QStringList& paths)
{
    if (paths.isEmpty())
        QMetaObject::invokeMethod(&m_session, &StudySession::offerRecovery, Qt::QueuedConnection);
    else
        openPaths(paths);
}

void MainWindow::openPaths(const QStringList& paths)
{
    QStringList others = paths;
    if (const auto study = std::ranges::find_if(paths, isStudyFile); study != paths.end()) {
        m_session.open(*study);
        others.removeAll(*study);
    }
    if (others.size() == 1 && looksLikeTrace(others.first()))
        loadTrace(m_workspace, others.first(), this);
    else if (!others.isEmpty())
        importPaths(others);
}

void MainWindow::importPaths(const QStringList& paths)
{
    openImport(m_workspace, {paths}, this);
}

void MainWindow::updateEvidence()
{
    openUpdate(m_workspace, m_session.hasFile(), this);
}

void MainWindow::exportPdf()
{
    auto* dialog = new ReportDialog(m_workspace, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &ReportDialog::saved, this,
            [this](const QString& path) { statusBar()->showMessage("Saved " + path); });
    dialog->open();
}

void MainWindow::followSession()
{
    setWindowTitle(m_session.displayName() + "[*] – Steelyard");
    setWindowModified(m_session.isModified());
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(m_session.mayDiscard());
    if (event->isAccepted())
        openSettings()->setValue("geometry", saveGeometry());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!localPaths(*event->mimeData()).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    // Queued, so that a question does not hold up the application that the files came from.
    QMetaObject::invokeMethod(
        this, [this, paths = localPaths(*event->mimeData())] { openPaths(paths); }, Qt::QueuedConnection);
    event->acceptProposedAction();
}

} // namespace steelyard
