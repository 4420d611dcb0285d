#include "core/wording/software.h"
#include "tests/core/toy_evidence.h"
#include "tests/support/testing.h"

#include <random>

using namespace steelyard;

/// With made-up runs or none, so that no published run has a say.
class BestSoftwareTest : public QObject
{
    Q_OBJECT

    const EvidencePtr m_physics = toy::evidence({});

    static Study deepSeek(const QString& device, double speed)
    {
        return {{.model = "deepseek-r1",
                 .contenders = {{.device = device, .usdPerGpuHour = 4}},
                 .precision = Precision::Fp4,
                 .traffic = {.inputTokens = 8000, .outputTokens = 1000, .limits = {speed}},
                 .software = Software::Best}};
    }

    /// On a GB200 rack: so many prefill workers of 4 GPUs, and a decode worker of 32 that runs 500 requests.
    static Result poolRun(int prefillWorkers, double speed)
    {
        Result run = toy::point("gb200", 32 + 4 * prefillWorkers, 520, 500 * speed, speed, shippedBundle().date);
        run.model = "deepseek-r1";
        run.precision = Precision::Fp4;
        run.inputTokens = 8000;
        run.provenance.tuning = "tuned";
        run.metrics[metric::ttftMedianMs] = 40e3 / speed;
        Executor& executor = run.executor;
        executor.engine = "trtllm";
        executor.tensorParallel = executor.expertParallel = 32;
        executor.prefillGpus = executor.prefillExpertParallel = 4;
        executor.prefillWorkers = prefillWorkers;
        executor.disaggregated = executor.dataParallelAttention = executor.prefillDataParallelAttention = true;
        return run;
    }

    static Candidate bestOf(const Study& study, const EvidencePtr& evidence)
    {
        return compare(study, *evidence).candidates.front();
    }

private slots:
    void noDeploymentPinnedByHandIsCheaper()
    {
        const Study study = deepSeek("gb200", 60);
        const Candidate best = bestOf(study, m_physics);
        QVERIFY(best.gpus <= 72 && best.curve->deployment().prefill && best.curve->deployment().speculation);
        std::mt19937 random(13);
        const auto pick = [&](const std::vector<int>& choices) { return choices[random() % choices.size()]; };
        int feasible = 0;
        for (int trial = 0; trial < 150; ++trial) {
            Study pinned = study;
            pinned.question.software = Software::Plain;
            Contender& contender = pinned.question.contenders.front();
            contender.engine = best.curve->deployment().engine->id;
            contender.gpus = contender.expertParallel = pick({8, 16, 32});
            contender.pins = {true, pick({1, 2}), {}, pick({2, 4, 6, 8, 10}), 4, 4, true, pick({0, 1, 2, 3})};
            if (const Candidate other = bestOf(pinned, m_physics); other.cost() && other.gpus <= 72) {
                ++feasible;
                QVERIFY2(other.cost()->value > 0.99 * best.cost()->value, qPrintable(other.label));
            }
        }
        QVERIFY(feasible > 50);
    }

    void aMissedSpeedIsExplainedByTheFastestDeployment()
    {
        for (const QString& device : QStringList{"b300", "mi355x", "gb200"}) {
            Study study = deepSeek(device, 5000);
            study.question.precision = Precision::Fp8;
            const Candidate missed = bestOf(study, shippedEvidence());
            QCOMPARE(missed.fitness, Fitness::MissesLimits);
            const double mostSpeed = missed.curve->knots().front().speed()->value;
            study.question.traffic.limits.minSpeed = 0.98 * mostSpeed;
            QVERIFY(bestOf(study, shippedEvidence()).meetsLimits());
            study.question.traffic.limits.minSpeed = 1.04 * mostSpeed;
            QVERIFY2(!bestOf(study, shippedEvidence()).meetsLimits(), qPrintable(device));
        }
    }

    void pinningWhatWasFoundGivesTheSameCost()
    {
        Study study = deepSeek("mi355x", 40);
        const Candidate best = bestOf(study, m_physics);
        for (const Software software : {Software::Best, Software::Plain}) {
            study.question.software = software;
            pinLayout(study.question.contenders.front(), best.curve->deployment(), software);
            study.question.contenders.front().engine = best.curve->deployment().engine->id;
            VERIFY_NEAR(bestOf(study, m_physics).cost()->value / best.cost()->value, 1, 1e-9);
        }
    }

    void pinsRuleTechniquesOut()
    {
        Study study = deepSeek("gb200", 60);
        study.question.contenders.front().pins = {.prefillWorkers = 0, .draftTokens = 0};
        const Deployment found = bestOf(study, m_physics).curve->deployment();
        QVERIFY(!found.prefill && !found.speculation);
        study.question.contenders.front() = {"gb200", 8};
        QCOMPARE(bestOf(study, m_physics).gpus, 8);
    }

    void eachTechniqueCanOnlyLowerTheCost()
    {
        const Answer answer(deepSeek("b200", 50), m_physics);
        const Candidate& best = answer.comparison.candidates.front();
        QCOMPARE(best.steps.size(), 4U);
        for (std::size_t step = 1; step < 4; ++step)
            QVERIFY(best.steps[step].cost()->value <= best.steps[step - 1].cost()->value * 1.001);
        QVERIFY(techniquesOf(best.steps[0].curve->deployment()).empty() && !best.steps[2].curve->deployment().prefill);
        VERIFY_CONTAINS(verdictOf(answer).text(), " with speculation");

        QVERIFY(best.frontier.size() > 8);
        for (std::size_t index = 1; index < best.frontier.size(); ++index) {
            QVERIFY(best.frontier[index].cost()->value > best.frontier[index - 1].cost()->value);
            QVERIFY(best.frontier[index].point->speed()->value > best.frontier[index - 1].point->speed()->value);
        }
    }

    void nothingFoundBeatsTheRoofline()
    {
        for (const QString& device : QStringList{"b200", "gb300", "mi355x", "helios"}) {
            const Answer answer(deepSeek(device, 10), m_physics);
            QVERIFY(answer.comparison.candidates.front().frontier.size() > 5);
            for (const Candidate& one : answer.comparison.candidates.front().frontier) {
                // 37 billion parameters are active for each of a request's 9,000 tokens.
                const double tflopsPerGpu = one.point->outputTokensPerS.value * 9 * 2 * 37e9 / one.gpus / 1e12;
                QVERIFY(tflopsPerGpu < *one.device->peakTflops(Precision::Fp4));
                QVERIFY(one.point->outputTokensPerS.value < one.curve->bandwidthBoundTokensPerS(*one.point));
            }
        }
    }

    void aRunOfTwoPoolsIsFollowedAndInformsOtherRatios()
    {
        const EvidencePtr evidence = toy::evidence({poolRun(8, 40)});
        Study study = deepSeek("gb200", 10);
        study.question.software = Software::Plain;
        study.question.engine = "trtllm";
        Contender& contender = study.question.contenders.front();
        contender.gpus = contender.expertParallel = 32;
        contender.pins = {true, 1, {}, 8, 4, 4, true};
        const OperatingPoint same = *bestOf(study, evidence).curve->at(520);
        VERIFY_NEAR(same.outputTokensPerS.value, 20000, 1);
        VERIFY_NEAR(same.tpotMs->value, 25, 0.01);

        contender.pins.prefillWorkers = 10;
        const Candidate other = bestOf(study, evidence);
        QVERIFY(other.curve->measured().empty());
        VERIFY_NEAR(other.curve->at(520)->tpotMs->value, 25, 0.8);
    }

    void onlyTheEnginesOfPublishedRecipesAreSearched()
    {
        Result run = poolRun(8, 40);
        run.executor.engine = "sglang";
        QCOMPARE(bestOf(deepSeek("gb200", 60), toy::evidence({run})).curve->deployment().engine->id, "sglang");
    }

    void aPlainAnswerSaysWhatTheBestSoftwareWouldChange()
    {
        Study study = deepSeek("gb200", 60);
        study.question.software = Software::Plain;
        VERIFY_CONTAINS(verdictOf({study, m_physics}).text(),
                        "With the best known software (--software best), the GB200 would cost");
        study.question.contenders.front().pins = {.prefillWorkers = 0, .draftTokens = 0};
        study.question.contenders.front().engine = "vllm";
        study.question.model = "llama-3.3-70b";
        QCOMPARE(describeBestInstead({study, m_physics}), QString());
    }

    void aDeploymentNamesItsEnginesOptions()
    {
        Deployment deployment{shippedBundle().catalog.device("b200"), shippedBundle().catalog.model("deepseek-r1"),
                              findEngine("sglang")};
        deployment.decode = {16, 16, {}, true};
        deployment.prefill = Pool{8};
        const auto flags = engineFlagsOf(deployment);
        QCOMPARE(flags.at(0).second, "--tp-size 8 --disaggregation-mode prefill");
        QCOMPARE(flags.at(1).second,
                 "--tp-size 16 --dp-size 16 --enable-dp-attention --ep-size 16 --disaggregation-mode decode");
    }
};

STEELYARD_TEST(BestSoftwareTest);
#include "tst_best_software.moc"
