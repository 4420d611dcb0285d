#include "core/evidence/sweeps.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace steelyard
{
namespace
{

auto configurationOf(const Result& result)
{
    const Executor& executor = result.executor;
    return std::tuple(executor.gpus, executor.expertParallel.value_or(1), executor.pipelineParallel.value_or(1),
                      executor.tensorParallel.value_or(executor.gpus.value_or(1) /
                                                       std::max(1, executor.pipelineParallel.value_or(1))),
                      executor.dataParallelAttention, executor.disaggregated, executor.speculative, result.precision,
                      QStringView(result.weightFormat), result.kvPrecision, result.load, result.provenance.evidence,
                      result.metric(metric::outputTokensPerS) > 0, QStringView(executor.engine),
                      QStringView(result.suite), QStringView(result.release), QStringView(executor.device),
                      QStringView(result.model), QStringView(result.provenance.tuning), executor.workers.value_or(1),
                      executor.prefillWorkers, executor.prefillGpus, executor.prefillExpertParallel.value_or(1),
                      executor.prefillDataParallelAttention, executor.draftTokens,
                      executor.disaggregated ? std::nullopt : executor.maxBatch);
}

/// Real mean lengths wander by a few percent between the runs of one sweep.
bool sameLengths(const Result& a, const Result& b)
{
    constexpr double wander = 0.08;
    return std::abs(*a.inputTokens / *b.inputTokens - 1) <= wander &&
           std::abs(*a.outputTokens / *b.outputTokens - 1) <= wander;
}

Sweep newestOf(const std::vector<const Result*>& allRuns)
{
    std::vector<const Result*> runs = allRuns;
    // A long sweep runs past midnight, and failed jobs are rerun the next day.
    constexpr int daysOfOneSweep = 2;
    const Date newest =
        std::ranges::max(runs, {}, [](const Result* run) { return run->provenance.date; })->provenance.date;
    std::erase_if(runs, [&](const Result* run) {
        return newest.isKnown() &&
               daysApart(run->provenance.date, newest).value_or(daysOfOneSweep + 1) > daysOfOneSweep;
    });
    std::ranges::stable_sort(runs, [](const Result* a, const Result* b) {
        return a->concurrency != b->concurrency
                   ? a->concurrency < b->concurrency
                   : a->metric(metric::outputTokensPerS) < b->metric(metric::outputTokensPerS);
    });
    Sweep sweep;
    for (auto first = runs.begin(); first != runs.end();) {
        const auto end = std::find_if(first, runs.end(),
                                      [&](const Result* run) { return run->concurrency != (*first)->concurrency; });
        sweep.points.push_back(*(first + (end - first - 1) / 2));
        first = end;
    }
    std::ranges::copy_if(allRuns, std::back_inserter(sweep.others), [&](const Result* run) {
        const auto standing = std::ranges::lower_bound(sweep.points, run->concurrency, {}, &Result::concurrency);
        return standing == sweep.points.end() || *standing != run;
    });
    return sweep;
}

} // namespace

std::vector<Sweep> newestSweeps(const std::vector<const Result*>& servingPoints)
{
    using Runs = std::vector<const Result*>;
    std::map<decltype(configurationOf(Result())), std::vector<Runs>> configurations;
    for (const Result* run : servingPoints) {
        std::vector<Runs>& byLengths = configurations[configurationOf(*run)];
        const auto alike =
            std::ranges::find_if(byLengths, [&](const Runs& runs) { return sameLengths(*run, *runs[0]); });
        (alike == byLengths.end() ? byLengths.emplace_back() : *alike).push_back(run);
    }
    std::vector<Sweep> sweeps;
    for (auto& [configuration, byLengths] : configurations) {
        for (const Runs& runs : byLengths)
            sweeps.push_back(newestOf(runs));
    }
    std::ranges::stable_sort(sweeps, isMoreTrusted);
    return sweeps;
}

void markOvertaken(std::vector<Sweep>& sweeps, Date today)
{
    // Engines gain most in a model's first year. On 8 H200, SGLang ran DeepSeek-R1 at 23 tokens/s per user in March
    // 2025 (dstack) and at about 100 in May 2026 (InferenceX).
    constexpr int daysInYear = 365;
    const auto publishedOn = [](const Sweep& sweep) {
        const Provenance& from = sweep.first().provenance;
        return from.evidence == EvidenceKind::OwnMeasurement ? Date() : from.date;
    };
    Date newest;
    for (const Sweep& sweep : sweeps)
        newest = publishedOn(sweep) <= today ? std::max(newest, publishedOn(sweep)) : newest;
    for (Sweep& sweep : sweeps)
        sweep.isOvertaken = publishedOn(sweep) < newest && daysApart(publishedOn(sweep), newest) >= daysInYear;
}

double outputTokensPerGpuOf(const Result& run)
{
    return *run.metric(metric::outputTokensPerS) / *run.executor.gpus;
}

std::vector<const Result*> unbeatenOf(std::vector<const Result*> runs)
{
    std::ranges::stable_sort(runs, {}, &Result::tpotMs);
    double most = 0;
    std::erase_if(runs, [&](const Result* run) {
        return outputTokensPerGpuOf(*run) <= std::exchange(most, std::max(most, outputTokensPerGpuOf(*run)));
    });
    return runs;
}

bool isMoreTrusted(const Sweep& a, const Sweep& b)
{
    const auto trust = [](const Sweep& sweep) {
        const Result& run = sweep.first();
        return std::tuple(run.provenance.evidence == EvidenceKind::OwnMeasurement,
                          run.metric(metric::outputTokensPerS) > 0, sweep.isLabelled(), run.load != Load::Batch,
                          run.provenance.date, sweep.points.size());
    };
    return trust(a) > trust(b);
}

} // namespace steelyard
