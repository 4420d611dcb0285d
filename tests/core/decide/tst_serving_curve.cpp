#include "tests/core/estimate/fixtures.h"
#include "tests/core/toy_evidence.h"
#include "tests/support/testing.h"

using namespace steelyard;
using namespace steelyard::testing;

/// The correction of the physical estimate by made-up runs of Llama 3.3 70B, with nothing else published.
class ServingCurveTest : public QObject
{
    Q_OBJECT

    static inline const Traffic measuredLengths{1000, 1000};

    static Deployment llama(int gpus = 2) { return deploy("h200-sxm", "llama-3.3-70b", gpus, Precision::Fp8); }
    static double widthOf(const OperatingPoint& point) { return point.tpotMs->high / point.tpotMs->low; }

    static Result run(int concurrency, double tpotMs, double tokensPerS, double ttftMs = 100)
    {
        Result result = toy::point("h200-sxm", 2, concurrency, tokensPerS, 1000 / tpotMs, shippedBundle().date);
        result.model = "llama-3.3-70b";
        result.metrics[metric::ttftMedianMs] = ttftMs;
        return result;
    }

    /// Runs that take a quarter longer than the physics say.
    static std::vector<Result> slowRuns()
    {
        std::vector<Result> runs;
        for (const int concurrency : {4, 16, 64}) {
            const OperatingPoint point = *physicsOf(llama(), measuredLengths).at(concurrency);
            runs.push_back(run(concurrency, 1.25 * point.tpotMs->value, point.outputTokensPerS.value / 1.25));
        }
        return runs;
    }

    ServingCurve curveGiven(std::vector<Result> runs, const Deployment& deployment = llama(),
                            const Traffic& traffic = measuredLengths)
    {
        return {deployment, traffic, *m_snapshots.emplace_back(toy::evidence(std::move(runs))), {"llama-3.3-70b"}};
    }

    std::vector<EvidencePtr> m_snapshots;

private slots:
    void passesThroughMeasurementsAndWidensAwayFromThem()
    {
        const ServingCurve curve = curveGiven({run(4, 18, 210), run(8, 19.5, 400), run(64, 45, 1380)});
        VERIFY_NEAR(curve.at(8)->tpotMs->value, 19.5, 1e-6);
        VERIFY_NEAR(curve.at(64)->outputTokensPerS.value, 1380, 1e-6);
        for (int concurrency = 4; concurrency < 64; ++concurrency) {
            QVERIFY(curve.isWithinMeasurements(concurrency));
            QVERIFY(curve.at(concurrency + 1)->outputTokensPerS.value > curve.at(concurrency)->outputTokensPerS.value);
        }
        QVERIFY(!curve.isWithinMeasurements(65) && !curve.isWithinMeasurements(3));
        QVERIFY(widthOf(*curve.at(64)) < widthOf(*curve.at(256)));
        QVERIFY(widthOf(*curve.at(64)) < widthOf(*physicsOf(llama()).at(64)));
    }

    void noiseNeverMakesALargerBatchFaster()
    {
        const ServingCurve curve = curveGiven({run(4, 20, 190), run(8, 19.5, 400), run(64, 45, 1380)});
        QVERIFY(curve.at(8)->tpotMs->value > curve.at(4)->tpotMs->value);
        VERIFY_NEAR(curve.at(8)->tpotMs->value, 19.5, 0.6);
    }

    void leansOnOtherLengthsWithoutAJump()
    {
        double lastPull = 1.25;
        double lastWidth = 0;
        for (int step = 0; step < 70; ++step) {
            const Traffic traffic{1000 * std::pow(1.03, step), 1000};
            const OperatingPoint point = *curveGiven(slowRuns(), llama(), traffic).at(16);
            const double pull = point.tpotMs->value / physicsOf(llama(), traffic).at(16)->tpotMs->value;
            VERIFY_NEAR(pull, lastPull, 0.005);
            QVERIFY(widthOf(point) >= lastWidth);
            std::tie(lastPull, lastWidth) = std::pair(pull, widthOf(point));
        }
        QVERIFY(lastPull > 1.1 && lastPull < 1.25);
    }

    void leansOnNearerLayoutsMore()
    {
        const auto pullOn = [&](const Deployment& deployment) {
            return curveGiven(slowRuns(), deployment).at(16)->tpotMs->value /
                   curveGiven({}, deployment).at(16)->tpotMs->value;
        };
        const double otherVendor = pullOn(deploy("mi300x", "llama-3.3-70b", 2, Precision::Fp8));
        QVERIFY(otherVendor > 1 && pullOn(llama(4)) > otherVendor && pullOn(llama(4)) < 1.25);
        QVERIFY(curveGiven(slowRuns(), llama(4)).measured().empty());
    }

    void ownMeasurementsOutrankPublishedOnes()
    {
        Result own = run(16, 40, 390);
        own.provenance.evidence = EvidenceKind::OwnMeasurement;
        VERIFY_NEAR(curveGiven({own, run(16, 20, 780), run(64, 30, 2000)}).at(16)->tpotMs->value, 40, 1e-6);
    }

    void oldPublishedRunsAreQuotedButNotFollowed()
    {
        const double today = curveGiven({}).at(16)->outputTokensPerS.value;
        Result old = run(16, 80, today / 4);
        old.provenance.date = {2024};
        const ServingCurve curve = curveGiven({old});
        QCOMPARE(curve.at(16)->outputTokensPerS.value, today);
        QVERIFY(!curve.followsMeasurements() && curve.measured().size() == 1);
        VERIFY_NEAR(std::ranges::find(curve.doubts(), Doubt::OutdatedRuns, &Doubt::kind)->figure, 0.25, 1e-9);
    }

    void runsThatNewerOnesHaveOvertakenMoveNoCurve()
    {
        const Date today = shippedBundle().date;
        const auto tpotWith = [&](std::optional<int> daysOlder,
                                  EvidenceKind kind = EvidenceKind::IndependentPublication) {
            std::vector runs{run(16, 20, 780)};
            if (daysOlder) {
                Result& old = runs.emplace_back(run(16, 80, 190));
                old.inputTokens = 3000;
                old.provenance.date = Date::from(today.firstDay().addDays(-*daysOlder));
                old.provenance.evidence = kind;
            }
            return curveGiven(runs, llama(), {3000, 1000}).at(16)->tpotMs->value;
        };
        QCOMPARE(tpotWith(365), tpotWith({}));
        VERIFY_NEAR(tpotWith(364), 80, 1e-6);
        VERIFY_NEAR(tpotWith(365, EvidenceKind::OwnMeasurement), 80, 1e-6);
    }

    void ownOldMeasurementsLeaveRoomForTodaysSoftware()
    {
        Result old = run(16, 80, 195);
        old.provenance = {.evidence = EvidenceKind::OwnMeasurement, .date = {2024, 1, 1}};
        const ServingCurve curve = curveGiven({old});
        VERIFY_NEAR(curve.at(16)->tpotMs->value, 80, 1e-6);
        QVERIFY(curve.at(16)->tpotMs->low < 40 && toy::has(curve.doubts(), Doubt::OldRuns));
    }

    void aRunOfAnotherLayoutOrTechniqueDoesNotStandForTheDeployment()
    {
        Result speculative = run(16, 5, 3000);
        speculative.executor.speculative = true;
        Result expertParallel = run(16, 5, 3000);
        expertParallel.executor.expertParallel = 2;
        QVERIFY(curveGiven({speculative, expertParallel, run(16, 0, 0)}).measured().empty());
    }

    void measurementsMoveTheCliff()
    {
        const int planned = *physicsOf(llama(), measuredLengths).cliff();
        QCOMPARE(curveGiven({run(2 * planned, 200, 9000, 900)}).cliff(), 2 * planned);
        // As long in the queue as in the batch: half of the requests run.
        VERIFY_NEAR(*curveGiven({run(planned, 50, 6000, 1000 * 50)}).cliff(), planned / 2.0, 0.02 * planned);
    }

    void aPrefixCacheSavesPrefillEvenBesideMeasurements()
    {
        Result longPrompts = run(32, 50, 600, 900);
        std::tie(longPrompts.inputTokens, longPrompts.outputTokens) = std::pair(8000, 500);
        const OperatingPoint cached = *curveGiven({longPrompts}, llama(), {8000, 500, 90}).at(32);
        QVERIFY(cached.ttftMs->value < 450 && cached.tpotMs->value < 40);
    }
};

STEELYARD_TEST(ServingCurveTest);
#include "tst_serving_curve.moc"
