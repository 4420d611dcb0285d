#include "core/evidence/evidence.h"
#include "core/evidence/training_estimate.h"
#include "tests/core/estimate/fixtures.h"
#include "tests/support/testing.h"

#include <random>

using namespace steelyard;
using namespace steelyard::testing;

class PropertiesTest : public QObject
{
    Q_OBJECT

    struct Case {
        Deployment deployment;
        Traffic traffic;
        int concurrency;
        QByteArray text;
    };

    std::vector<Case> m_cases;

    static Device withMore(Device device, Spec spec)
    {
        if (device.figures.contains(spec))
            device.figures[spec].value *= 1.3;
        return device;
    }

private slots:
    void initTestCase()
    {
        std::mt19937 random(3);
        const auto anyOf = [&](const auto& choices) -> const auto& { return choices[random() % choices.size()]; };
        const auto upTo = [&](double most) {
            return std::round(std::pow(most, static_cast<double>(random() % 1001) / 1000));
        };
        while (m_cases.size() < 600) {
            Deployment deployment{&anyOf(shippedBundle().catalog.devices()), &anyOf(shippedBundle().catalog.models())};
            deployment.decode.gpus = anyOf(validGpuCounts(*deployment.device, *deployment.model));
            deployment.decode.expertParallel = anyOf(std::array{1, 1, 2, 8});
            deployment.engine = &anyOf(engines());
            deployment.precision = anyOf(servingPrecisions);
            deployment.decode.dataParallelAttention = random() % 4 == 0;
            if (random() % 3 == 0)
                deployment.speculation = {anyOf(std::array{1, 3})};
            if (random() % 3 == 0) {
                (deployment.prefill = deployment.decode)->workers = anyOf(std::array{1, 4});
                deployment.decode.workers = anyOf(std::array{1, 3});
            }
            const Traffic traffic{upTo(200000), upTo(30000)};
            const int concurrency = static_cast<int>(upTo(maxConcurrency));
            const QString text =
                QString("%1 x %2, %3 %4 %5, %6/%7 at %8")
                    .arg(deployment.decode.gpus)
                    .arg(deployment.device->id, deployment.model->id, idOf(deployment.precision), labelOf(deployment))
                    .arg(traffic.inputTokens)
                    .arg(traffic.outputTokens)
                    .arg(concurrency);
            if (planMemory(deployment, traffic).fits())
                m_cases.push_back({deployment, traffic, concurrency, text.toUtf8()});
        }
    }

    void everyFigureIsFiniteAndInOrder()
    {
        for (const auto& [deployment, traffic, concurrency, text] : m_cases) {
            const ServingCurve curve = physicsOf(deployment, traffic);
            const OperatingPoint point = *curve.at(concurrency);
            const auto ascending = [](std::initializer_list<double> values) {
                return std::ranges::is_sorted(values) &&
                       std::ranges::all_of(values, [](double value) { return value > 0 && std::isfinite(value); });
            };
            QVERIFY2(ascending({point.tpotMs->low, point.tpotMs->value, point.tpotMs->high}), text);
            QVERIFY2(ascending({point.ttftMs->low, point.ttftMs->value, point.ttftMs->high}), text);
            QVERIFY2(ascending({point.outputTokensPerS.low, point.outputTokensPerS.value, point.outputTokensPerS.high}),
                     text);
            QVERIFY2(ascending({point.ttftMs->value, *point.latencyMs, *point.latencyP99Ms}) &&
                         ascending({point.tpotMs->value, *point.tpotP99Ms}),
                     text);
            QVERIFY2(ascending({point.outputTokensPerS.value, curve.decodeTokensPerS(point),
                                curve.bandwidthBoundTokensPerS(point)}) &&
                         ascending({curve.prefillTokensPerS(point)}),
                     text);
            const TimeSplit& split = point.split;
            VERIFY_NEAR((split.weights + split.experts + split.attention + split.communication + split.overhead +
                         split.drafting + split.prefill + split.correction) /
                            point.tpotMs->value,
                        1, 1e-9);
        }
    }

    void nodesOfOneGpuNeedNoLink()
    {
        const Catalog& catalog = shippedBundle().catalog;
        Device linked = *catalog.device("h100-sxm");
        linked.gpusPerNode = 1;
        Device unlinked = linked;
        QVERIFY(unlinked.figures.erase(Spec::LinkGbPerS) == 1);
        for (const bool dataParallel : {false, true}) {
            const auto tpotOn = [&](const Device& device) {
                const Deployment deployment{
                    .device = &device,
                    .model = catalog.model("mixtral-8x7b"),
                    .decode = {.gpus = 2, .expertParallel = 2, .dataParallelAttention = dataParallel}};
                return physicsOf(deployment, Traffic{1000, 1000}).at(4)->tpotMs->value;
            };
            QVERIFY(tpotOn(linked) > 0);
            QCOMPARE(tpotOn(unlinked), tpotOn(linked));
        }
    }

    void nothingBeatsTheRoofline()
    {
        for (const auto& [deployment, traffic, concurrency, text] : m_cases) {
            const ServingCurve curve = physicsOf(deployment, traffic);
            const OperatingPoint point = *curve.at(concurrency);
            const Model& model = *deployment.model;
            const double inLayers =
                model.activeParameters() - model.inputEmbeddingParameters() - model.outputHeadParameters();
            const double peak = 1e12 * deployment.totalGpus() *
                                std::max(*deployment.device->peakTflops(computePrecision(deployment)),
                                         *deployment.device->peakTflops(Precision::Bf16));
            const double tokensPerS =
                point.outputTokensPerS.value * (traffic.inputTokens + traffic.outputTokens - 1) / traffic.outputTokens;
            QVERIFY2(2 * inLayers * std::max(tokensPerS, curve.prefillTokensPerS(point)) < peak, text);
            const double halfByteEach = 0.5 * inLayers;
            QVERIFY2(halfByteEach * point.speed()->value / tokensPerStep(deployment) <
                         1e9 * deployment.decode.gpus * *deployment.device->spec(Spec::BandwidthGbPerS),
                     text);
        }
    }

    void fasterHardwareIsNeverSlower()
    {
        for (const auto& [deployment, traffic, concurrency, text] : m_cases) {
            const OperatingPoint before = *physicsOf(deployment, traffic).at(concurrency);
            const Device device = withMore(*deployment.device, Spec::BandwidthGbPerS);
            Deployment faster = deployment;
            faster.device = &device;
            const OperatingPoint after = *physicsOf(faster, traffic).at(concurrency);
            // Two pools pass a gain from one to the other, as a larger batch or a longer queue.
            QVERIFY2(after.outputTokensPerS.value > 0.999 * before.outputTokensPerS.value, text);
            if (deployment.prefill)
                continue;
            QVERIFY2(after.tpotMs->value < before.tpotMs->value && after.ttftMs->value < before.ttftMs->value &&
                         after.outputTokensPerS.value > before.outputTokensPerS.value,
                     text);
        }
    }

    void moreUsersAreNeverServedFaster()
    {
        for (const auto& [deployment, traffic, concurrency, text] : m_cases) {
            const ServingCurve curve = physicsOf(deployment, traffic);
            const OperatingPoint fewer = *curve.at(concurrency);
            const OperatingPoint more = *curve.at(concurrency + 1);
            QVERIFY2(more.tpotMs->value >= 0.999 * fewer.tpotMs->value &&
                         more.ttftMs->value >= 0.99 * fewer.ttftMs->value,
                     text);
        }
    }

    void trainingStaysBelowItsPeak()
    {
        int estimated = 0;
        for (const auto& [deployment, traffic, concurrency, text] : std::span(m_cases).first(150)) {
            TrainingJob job{deployment.device, deployment.model, 8 * deployment.decode.gpus};
            job.method = concurrency % 2 == 0 ? TrainingMethod::Full : TrainingMethod::Lora;
            const TrainingEstimate estimate = estimateTraining(job, *shippedEvidence());
            if (!estimate.fits())
                continue;
            ++estimated;
            QVERIFY2(estimate.mfu > 0 && estimate.mfu < 0.8 && estimate.memory.total() <= estimate.memory.capacity,
                     text);
            QVERIFY2(estimate.communicationShare >= 0 && estimate.communicationShare < 1, text);
            const Device device = withMore(*job.device, Spec::BandwidthGbPerS);
            job.device = &device;
            QVERIFY2(estimateTraining(job, *shippedEvidence()).tokensPerS.value >
                         estimate.tokensPerS.value * (1 - 1e-9),
                     text);
        }
        QVERIFY(estimated > 75);
    }
};

STEELYARD_TEST(PropertiesTest);
#include "tst_properties.moc"
