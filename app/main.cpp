#include "app/cli/commands.h"
#include "app/window/main_window.h"
#include "views/widgets/theme.h"

#include <QApplication>
#include <QIcon>

#include <iostream>
#include <thread>

using namespace steelyard;

namespace
{

bool hasDisplay()
{
#ifdef Q_OS_LINUX
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
#else
    return true;
#endif
}

int runWindow(int argc, char** argv)
{
    if (!hasDisplay()) {
        std::cerr << "steelyard: there is no display for the window. The commands need none: see `steelyard --help`.\n";
        return 1;
    }
    const QApplication application(argc, argv);
    // Read while the window is built. Not sooner: Qt takes the first thread that uses it for the main one.
    const std::jthread evidenceLoader(Workspace::prepareOpeningAnswer);
    QApplication::setDesktopFileName("io.github.steelyard.Steelyard");
    QApplication::setWindowIcon(QIcon(":/icons/steelyard.svg"));
    applyTheme(savedTheme());
    MainWindow window;
    window.show();
    window.start(QApplication::arguments().mid(1));
    return QApplication::exec();
}

} // namespace

int main(int argc, char** argv)
{
    QCoreApplication::setApplicationName("Steelyard");
    QCoreApplication::setApplicationVersion(STEELYARD_VERSION);
    const QString first = argc > 1 ? QString::fromLocal8Bit(argv[1]) : QString();
    if (!isForCommandLine(first))
        return runWindow(argc, argv);

    std::unique_ptr<QCoreApplication> application;
    const Command* command = findCommand(first);
    if (command && command->draws) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        // Without a login session Qt warns of the missing runtime folder, which nothing here uses.
        qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& message) {
            if (!message.contains("XDG_RUNTIME_DIR"))
                std::cerr << message.toStdString() << '\n';
        });
        // Qt would take the command's own options, such as --title, for its own.
        static int programNameOnly = 1;
        application = std::make_unique<QApplication>(programNameOnly, argv);
        applyTheme(Theme::Light);
    } else {
        application = std::make_unique<QCoreApplication>(argc, argv);
    }
    QStringList arguments;
    for (int index = 1; index < argc; ++index)
        arguments << QString::fromLocal8Bit(argv[index]);
    return runCommandLine(arguments);
}
