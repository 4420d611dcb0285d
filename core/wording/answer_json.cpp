#include "core/wording/answer_json.h"
#include "core/wording/fleets.h"
#include "core/wording/software.h"

#include "core/analysis/answer.h"
#include "core/decide/training_run.h"
#include "core/results/mlperf_notice.h"
#include "core/results/run_matching.h"
#include "core/study/study_json.h"
#include "core/wording/scores.h"
#include "core/wording/verdict.h"

#include <nlohmann/json.hpp>
#include <numeric>

namespace steelyard
{
namespace
{

Json bandPart(const std::optional<Banded>& band, double Banded::* part = &Banded::value)
{
    return band ? toJson(std::optional((*band).*part)) : Json();
}

/// A point that is no run itself names the source of `sweepRun`, if that is given.
Json pointToJson(const Candidate& candidate, const OperatingPoint& point, const Result* sweepRun = nullptr)
{
    const auto cost = candidate.costAt(point, CostBasis::Output);
    const EvidenceKind unmeasured = candidate.curve->isProjection() ? EvidenceKind::Projection : EvidenceKind::Estimate;
    const Result blank;
    const Result& run = point.result ? *point.result : sweepRun ? *sweepRun : blank;
    return {{"concurrency", static_cast<int>(point.concurrency * 1.0001)},
            {"mean_concurrency", point.concurrency},
            {"output_tokens_per_s", point.outputTokensPerS.value},
            {"tokens_per_s_per_user", bandPart(point.speed())},
            {"usd_per_million_output_tokens", bandPart(cost)},
            {"usd_per_million_output_tokens_low", point.result ? Json() : bandPart(cost, &Banded::low)},
            {"usd_per_million_output_tokens_high", point.result ? Json() : bandPart(cost, &Banded::high)},
            {"usd_per_million_input_tokens", bandPart(candidate.costAt(point, CostBasis::Input))},
            {"usd_per_million_total_tokens", bandPart(candidate.costAt(point, CostBasis::Total))},
            {"ttft_ms", bandPart(point.ttftMs)},
            {"ttft_p99_ms", toJson(point.ttftP99Ms)},
            {"latency_ms", toJson(point.latencyMs)},
            {"queued", point.isQueued()},
            {"evidence", toJson(idIn(evidenceKinds, point.result ? run.provenance.evidence : unmeasured))},
            {"suite", toJson(run.suite)},
            {"source", toJson(run.provenance.source)},
            {"date", toJson(run.provenance.date)},
            {"engine_version", toJson(run.executor.engineVersion)}};
}

Json nearestRunToJson(const Candidate& candidate)
{
    const Result* run = candidate.point ? candidate.curve->nearestRun(candidate.point->concurrency) : nullptr;
    if (!run)
        return nullptr;
    const Deployment& deployment = candidate.curve->deployment();
    const Traffic& traffic = candidate.curve->traffic();
    const double doublings = std::hypot(std::log2(*run->inputTokens / traffic.inputTokens),
                                        std::log2(*run->outputTokens / traffic.outputTokens),
                                        std::log2(*run->concurrency / candidate.point->concurrency));
    return {{"suite", toJson(run->suite)},
            {"date", toJson(run->provenance.date)},
            {"model", toJson(run->model)},
            {"device", toJson(run->executor.device)},
            {"gpus", toJson(run->executor.gpus)},
            {"input", toJson(run->inputTokens)},
            {"output", toJson(run->outputTokens)},
            {"concurrency", toJson(run->concurrency)},
            {"same_deployment", isRunOf(*run, deployment) && (!deployment.model || run->model == deployment.model->id)},
            {"doublings_apart", doublings}};
}

void addServing(Json& object, const Candidate& candidate, const QString& model, const std::vector<int>& concurrencies)
{
    const ServingCurve& curve = *candidate.curve;
    object["deployment"] = toJson(curve.deployment());
    object["engine"] = toJson(curve.deployment().engine->id);
    object["precision"] = toJson(idOf(curve.deployment().precision));
    object["expert_parallel"] = curve.deployment().decode.expertParallel;
    object["no_estimate_because"] = toJson(describeObstacle(curve.deployment(), curve.memory(), model));
    object["largest_batch"] = toJson(curve.cliff());
    const Result* sweepRun = candidate.point && candidate.basis == Basis::Measured
                                 ? curve.nearestRun(candidate.point->concurrency)
                                 : nullptr;
    object["best"] = candidate.point ? pointToJson(candidate, *candidate.point, sweepRun) : Json();
    object["nearest_run"] = nearestRunToJson(candidate);
    for (const auto& [pool, flags] : engineFlagsOf(curve.deployment()))
        object["engine_flags"].push_back({{"pool", toJson(pool)}, {"flags", toJson(flags)}});
    object["frontier"] = object["steps"] = Json::array();
    const auto servedPointToJson = [](const Candidate& one) {
        Json json = one.point ? pointToJson(one, *one.point) : Json::object();
        json["deployment"] = one.point ? toJson(one.curve->deployment()) : Json();
        json["cost"] = bandPart(one.cost());
        return json;
    };
    std::ranges::transform(candidate.frontier, std::back_inserter(object["frontier"]), servedPointToJson);
    for (const Candidate& step : candidate.steps) {
        const QString name = softwareStepNames().at(static_cast<qsizetype>(object["steps"].size()));
        object["steps"].emplace_back(servedPointToJson(step))["with"] = toJson(name);
    }
    for (const OperatingPoint& point : curve.measured())
        object["measured"].push_back(pointToJson(candidate, point));
    for (const int concurrency : curve.hasModel() ? concurrencies : std::vector<int>())
        object["estimated"].push_back(pointToJson(candidate, *curve.at(concurrency)));
}

Json trainingRunToJson(const TrainingRun& run, Basis basis)
{
    if (!run.hours)
        return nullptr;
    const auto estimated = [&](double value) { return run.measured ? Json() : Json(value); };
    const EvidenceKind unmeasured = basis == Basis::Projected ? EvidenceKind::Projection : EvidenceKind::Estimate;
    return {{"evidence", toJson(idIn(evidenceKinds, run.measured ? EvidenceKind::OwnMeasurement : unmeasured))},
            {"hours", run.hours->value},
            {"hours_low", estimated(run.hours->low)},
            {"hours_high", estimated(run.hours->high)},
            {"startup_hours", estimated(run.startupHours)},
            {"communication_hours", estimated(run.communicationHours)},
            {"interruption_hours", estimated(run.interruptions.hours)},
            {"expected_failures", estimated(run.interruptions.failures)},
            {"checkpoint_every_hours",
             run.interruptions.checkpointEveryHours > 0 ? Json(run.interruptions.checkpointEveryHours) : Json()},
            {"tokens_per_s", estimated(run.estimate.tokensPerS.value)},
            {"mfu", estimated(run.estimate.mfu)},
            {"memory_bytes_per_gpu", estimated(run.estimate.memory.total())},
            {"layout", run.measured ? Json() : toJson(run.estimate.layout.describe())}};
}

Json computeRateToJson(const ComputeRate& rate)
{
    if (!rate.rate)
        return nullptr;
    const Result* result = rate.results.empty() ? nullptr : rate.results.front();
    return {{"evidence", toJson(idIn(evidenceKinds, result ? result->provenance.evidence : EvidenceKind::SpecSheet))},
            {"source", toJson(result ? result->provenance.source : rate.peak->source)},
            {"rate_per_gpu", rate.rate->value},
            {"peak_per_gpu", rate.peak ? Json(rate.peak->value) : Json()}};
}

/// What has to be got, and on what terms. Only a fleet has a monthly bill, unless `ofOneReplica` stands in.
void addPurchase(Json& object, const Candidate& candidate, bool ofOneReplica)
{
    const bool applies = candidate.meetsLimits() && (candidate.fleet || ofOneReplica);
    const auto month = applies ? candidate.usdPerMonth() : std::nullopt;
    object.update(
        {{"acquisition", toJson(describeAcquisition(candidate.price).replace(u' ', u'_'))},
         {"total_gpus", candidate.meetsLimits() ? Json(std::llround(candidate.totalGpus().value)) : Json()},
         {"replicas", applies && candidate.fleet ? Json(std::llround(candidate.fleet->replicas.value)) : Json()},
         {"usd_per_month", bandPart(month)},
         {"usd_per_month_low", bandPart(month, &Banded::low)},
         {"usd_per_month_high", bandPart(month, &Banded::high)},
         {"purchase_usd", toJson(candidate.capitalUsd())},
         {"kw", applies ? bandPart(candidate.kw()) : Json()},
         {"simulated", nullptr}});
    if (!candidate.simulation || !candidate.meetsLimits())
        return;
    for (const auto& [name, times] : namedTimesOf(*candidate.simulation)) {
        for (const auto& percentile : percentiles)
            object["simulated"][name.toLower().toStdString() + "_ms"][percentile.id] = times[percentile.value];
    }
}

Json contenderToJson(const Answer& answer, std::size_t index, const std::vector<int>& concurrencies)
{
    const Candidate& candidate = answer.comparison.candidates[index];
    Json object{{"device", toJson(candidate.device->id)},
                {"label", toJson(candidate.label)},
                {"gpus", candidate.gpus},
                {"gpus_chosen", candidate.gpusChosen},
                {"projection", candidate.device->status == Availability::Announced},
                {"usd_per_gpu_hour", toJson(candidate.price.usdPerGpuHour)},
                {"price_source", candidate.price.quote ? toJson(candidate.price.quote->list.id()) : Json()},
                {"cost", bandPart(candidate.cost())},
                {"cost_low", bandPart(candidate.cost(), &Banded::low)},
                {"cost_high", bandPart(candidate.cost(), &Banded::high)},
                {"tie_usd_per_gpu_hour", toJson(answer.comparison.decision.tiePrices[index])},
                {"out_because", toJson(whyOut(candidate, answer.study))},
                {"deployment", nullptr},
                {"measured", Json::array()},
                {"estimated", Json::array()}};
    addPurchase(object, candidate, false);
    if (candidate.curve)
        addServing(object, candidate, answer.study.question.model, concurrencies);
    if (candidate.training)
        object["training"] = trainingRunToJson(*candidate.training, candidate.basis);
    if (candidate.compute)
        object["compute"] = computeRateToJson(*candidate.compute);
    return object;
}

Json scoreSetToJson(const ScoreSet* set, const CategoryScores& scores, const Catalog& catalog)
{
    Json object{{"suite", nullptr}, {"release", nullptr}, {"baseline", nullptr}, {"values", Json::array()}};
    if (!set)
        return object;
    object["suite"] = toJson(set->release->suite);
    object["release"] = toJson(set->release->name);
    object["other_release"] = set->otherRelease ? toJson(set->otherRelease->name) : Json();
    object["baseline"] = toJson(set->baseline);
    object["scope"] = toJson(scopeOf(*set));
    object["warnings"] = toJson(warningsOf(*set, scores, catalog));
    object["notice"] = toJson(mlperfNotice(set->results()));
    for (const DeviceScore& value : set->values) {
        object["values"].push_back({{"device", toJson(value.device)},
                                    {"score", toJson(value.score)},
                                    {"worst_submission", toJson(value.worstSubmission)},
                                    {"per_dollar", toJson(value.perDollar)}});
    }
    return object;
}

Json scoresToJson(const CategoryScores& scores, const Catalog& catalog)
{
    Json object = scoreSetToJson(scores.chosen(), scores, catalog);
    object["reason"] = toJson(describeGaps(scores, catalog));
    object["other_releases"] = Json::array();
    object["nearest"] = Json::array();
    for (std::size_t index = 1; index < scores.sets.size(); ++index)
        object["other_releases"].push_back(scoreSetToJson(&scores.sets[index], scores, catalog));
    for (const ScoreSet& pair : scores.nearest)
        object["nearest"].push_back(scoreSetToJson(&pair, scores, catalog));
    return object;
}

Json verdictToJson(const Answer& answer)
{
    const Verdict verdict = verdictOf(answer);
    Json object = toJson(answer.comparison.decision, verdict.doubts);
    object.update({{"text", toJson(verdict.text())},
                   {"headline", toJson(verdict.headline)},
                   {"summary", toJson(verdict.summary)},
                   {"cost_unit", toJson(costUnit(answer.study))},
                   {"caveats", toJson(verdict.caveats())},
                   {"suggestions", Json::array()}});
    for (const auto& [contender, candidate] : answer.suggestions)
        object["suggestions"].push_back({{"contender", contender},
                                         {"gpus", candidate.gpus},
                                         {"cost", bandPart(candidate.cost())},
                                         {"measured", candidate.basis == Basis::Measured}});
    return object;
}

} // namespace

Json toJson(const Decision& decision, const std::vector<WordedDoubt>& doubts)
{
    static constexpr std::array outcomes{"winner", "winner", "too_close", "no_answer", "nothing_meets", "no_answer"};
    Json object{{"outcome", outcomes.at(static_cast<std::size_t>(decision.outcome))},
                {"winner", toJson(decision.winner())},
                {"leader", toJson(decision.leader())},
                {"certain", decision.isClear()},
                {"confidence", toJson(decision.confidence)},
                {"measured", decision.basis == Basis::Measured},
                {"doubts", Json::array()}};
    for (const WordedDoubt& doubt : doubts)
        object["doubts"].push_back({{"kind", toJson(doubt.kind)}, {"text", toJson(doubt.text)}});
    return object;
}

Json shortlistToJson(const Shortlist& shortlist, const Evidence& evidence)
{
    const Comparison& ranked = shortlist.comparison;
    Json document{{"ranking", Json::array()},
                  {"excluded", Json::array()},
                  {"study", toJson(shortlist.study)},
                  {"verdict", toJson(ranked.decision, wordDoubts(ranked, shortlist.study, evidence))}};
    document["verdict"].update(
        {{"text", toJson(describeShortlist(shortlist))}, {"cost_unit", toJson(costUnit(shortlist.study))}});
    for (const Candidate& one : ranked.candidates) {
        static constexpr std::array bases{"measured", "estimate", "spec_sheet", "projection"};
        const double outputShare =
            one.point ? one.gpuHoursAt(*one.point, CostBasis::Output).value / one.gpuHoursAt(*one.point).value : 0;
        Json& object = document["ranking"].emplace_back(
            Json{{"device", toJson(one.device->id)},
                 {"label", toJson(fleetLabelOf(one, ranked))},
                 {"deployment", one.curve ? toJson(one.curve->deployment()) : Json()},
                 {"usd_per_gpu_hour", *one.price.usdPerGpuHour},
                 {"price_source", one.price.quote ? toJson(one.price.quote->list.id()) : Json()},
                 {"cost", one.cost()->value},
                 {"cost_low", one.cost()->low},
                 {"cost_high", one.cost()->high},
                 {"usd_per_million_output_tokens", one.point ? Json(outputShare * one.cost()->value) : Json()},
                 {"training", one.training ? trainingRunToJson(*one.training, one.basis) : Json()},
                 {"evidence", bases.at(static_cast<std::size_t>(one.basis))}});
        addPurchase(object, one, true);
    }
    for (const ExcludedDevice& out : shortlist.excluded)
        document["excluded"].push_back({{"device", toJson(out.candidate.device->id)},
                                        {"reason", toJson(whyExcluded(out, shortlist.study))},
                                        {"break_even_usd_per_gpu_hour", bandPart(out.breakEven)}});
    return document;
}

Json answerToJson(const Answer& answer, std::vector<int> concurrencies)
{
    if (concurrencies.empty()) {
        for (int concurrency = 1; concurrency <= maxConcurrency; concurrency *= 2)
            concurrencies.push_back(concurrency);
    }
    const Comparison& comparison = answer.comparison;
    Json document{{"study", toJson(answer.study)},
                  {"verdict", verdictToJson(answer)},
                  {"contenders", Json::array()},
                  {"crossovers", Json::array()}};
    for (std::size_t index = 0; index < comparison.candidates.size(); ++index)
        document["contenders"].push_back(contenderToJson(answer, index, concurrencies));
    for (const Crossover& crossover :
         compareAtEqualBatch(comparison.candidates, comparison.contendersByCost(), Measure::Cost).crossovers) {
        document["crossovers"].push_back({{"concurrency", crossover.concurrency},
                                          {"from", crossover.from},
                                          {"to", crossover.to},
                                          {"certain", crossover.certain},
                                          {"within_measurements", crossover.measured}});
    }
    for (const auto& category : categories)
        document["scores"][category.id] = scoresToJson(answer.scoresOf(category.value), answer.catalog());
    return document;
}

} // namespace steelyard
