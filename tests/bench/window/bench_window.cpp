// The window's start and its response to an input, against a bare QCustomPlot window with the same curves.

#include "app/window/main_window.h"
#include "core/analysis/answer.h"
#include "core/evidence/bundle.h"
#include "tests/bench/window/timing.h"
#include "tests/core/measured_study.h"
#include "views/charts/chart_style.h"
#include "views/charts/chart_view.h"
#include "views/widgets/theme.h"

#include <QFile>
#include <QProcess>
#include <QTemporaryDir>

#include <cstdio>
#include <thread>

using namespace steelyard;
using namespace steelyard::bench;

namespace
{

const QStringList eightDevices{"h100-sxm", "mi300x", "h200-sxm", "b200", "b300", "mi325x", "mi355x", "gb200"};

Study studyOfEight()
{
    Study study = measuredStudy();
    for (const QString& device : eightDevices.mid(2))
        study.question.contenders.push_back({.device = device, .gpus = 2});
    return study;
}

int runWindow(const QString& mode)
{
    applyTheme(Theme::Light);
    MainWindow window;
    window.resize(windowSize);
    window.show();
    QWidget& chart = *window.findChild<ChartView*>()->canvas();
    waitForPaint(chart, [] {});
    announceFirstChart();
    if (mode != "change")
        return 0;
    Workspace& workspace = window.workspace();
    while (workspace.isBusy())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    waitForPaint(chart, [&] { workspace.edit("Eight", [](Study& study) { study = studyOfEight(); }); });
    // A new length moves every curve and every number.
    printRedrawTime(chart, [&](int round) {
        workspace.edit("Input", [&](Study& study) { study.question.traffic.inputTokens = 960 + round; }, true);
    });
    return 0;
}

void writeCurves(const Study& study, const QString& path)
{
    QFile file(path);
    if (!file.open(QIODevice::WriteOnly))
        qFatal("cannot write the curves");
    QDataStream stream(&file);
    const Section overview = sectionKind("overview")->build(std::make_shared<Answer>(study, shippedEvidence()), {});
    for (const Series& series : overview.charts.front().series) {
        QList<double> x;
        QList<double> y;
        QList<double> bandX;
        QList<double> bandY;
        for (const ChartPoint& point : series.points) {
            x << point.x;
            y << point.y;
            bandX.prepend(point.xOfLow.value_or(point.x));
            bandY.prepend(point.yLow.value_or(point.y));
            bandX.append(point.xOfHigh.value_or(point.x));
            bandY.append(point.yHigh.value_or(point.y));
        }
        const QColor colour = ChartStyle::light().colour(series.contender);
        const bool isLine = series.style == Series::Style::Estimate;
        if (isLine)
            stream << QString("band") << series.name << colour << bandX << bandY;
        stream << (isLine ? QString("line") : QString("points")) << series.name << colour << x << y;
    }
}

/// Sweeps of ten points on the study's devices and on every model, none of which matches the study's lengths.
void fillLibrary(const QString& home, int count)
{
    const auto& models = shippedBundle().catalog.models();
    ResultSet rows;
    for (int index = 0; index < count; ++index) {
        const int sweep = index / 10;
        const int shape = sweep / 32 / static_cast<int>(models.size());
        Result& result =
            rows.results.emplace_back(Result{.suite = "Benchmark rows", .release = QString::number(shape % 3)});
        result.executor = {.device = eightDevices[sweep % 8], .gpus = 1 << (sweep / 8 % 4), .engine = "vllm"};
        result.model = models[sweep / 32 % models.size()].id;
        result.precision = Precision::Fp8;
        result.inputTokens = std::round(64 * std::pow(1.3, shape));
        result.outputTokens = 256;
        result.concurrency = 1 << (index % 10);
        result.workload = describeServingWorkload(result, shippedBundle().catalog);
        result.scoreMetric = metric::outputTokensPerS;
        result.metrics = {{metric::outputTokensPerS, 20.0 * *result.concurrency + sweep % 7},
                          {metric::tpotMedianMs, 50}};
        result.provenance.resultId = QString::number(index);
    }
    qputenv("STEELYARD_HOME", home.toUtf8());
    Library().add(rows, "benchmark");
}

/// Milliseconds: from the process's start to its first chart, or what it measured for a change.
double timeOf(const QString& program, const QStringList& arguments, const QString& home)
{
    qputenv("STEELYARD_HOME", home.toUtf8());
    QProcess process;
    QElapsedTimer timer;
    timer.start();
    process.start(program, arguments);
    if (!process.waitForReadyRead(120'000))
        qFatal("%s drew nothing", qPrintable(program));
    const double start = static_cast<double>(timer.nsecsElapsed()) / 1e6;
    process.waitForFinished(120'000);
    return arguments.last() == "start" ? start : process.readAll().split('\n').at(1).toDouble();
}

} // namespace

int main(int argc, char** argv)
{
    if (!qEnvironmentVariableIsSet("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const std::jthread evidenceLoader(Workspace::prepareOpeningAnswer); // as the program does
    if (argc > 1)
        return runWindow(QApplication::arguments().last());

    const QTemporaryDir folder;
    const QString empty = folder.filePath("empty");
    const QString full = folder.filePath("full");
    writeCurves(openingStudy(), folder.filePath("start"));
    writeCurves(studyOfEight(), folder.filePath("change"));
    fillLibrary(full, 100'000);

    bool met = true;
    std::printf("%-26s %9s %9s %14s %14s %14s\n", "median, ms", "bare", "Steelyard", "ratio (limit)", "100,000 rows",
                "ratio (limit)");
    for (const auto& [mode, title, limit, rounds] : {std::tuple(QString("start"), "start to first chart", 3.0, 11),
                                                     std::tuple(QString("change"), "input to redrawn chart", 2.0, 3)}) {
        std::array<std::vector<double>, 3> times;
        for (int round = 0; round < rounds; ++round) {
            times[0].push_back(
                timeOf(QApplication::applicationDirPath() + "/bare_plot", {folder.filePath(mode), mode}, empty));
            times[1].push_back(timeOf(QApplication::applicationFilePath(), {mode}, empty));
            times[2].push_back(timeOf(QApplication::applicationFilePath(), {mode}, full));
        }
        const double bare = medianOf(times[0]);
        const double own = medianOf(times[1]);
        const double large = medianOf(times[2]);
        std::printf("%-26s %9.1f %9.1f %10.2f (%.0f) %14.1f %8.2f (1.5)\n", title, bare, own, own / bare, limit, large,
                    large / own);
        met = met && own / bare <= limit && large / own < 1.5;
    }
    return met ? 0 : 1;
}
