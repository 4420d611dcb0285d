#include "core/import/serving_run.h"

#include "core/base/input_error.h"
#include "core/base/text.h"
#include "core/import/serving_results.h"

#include <QLocale>

#include <cmath>
#include <limits>

namespace steelyard
{
namespace
{

/// Engines run about this many requests together at the most. More than that, sent at once, wait in a queue, and their
/// number is no concurrency.
constexpr double largestBatch = 1024;

void deriveFromTotals(Result& result, const ServingRun& run)
{
    if (run.completed > 0) {
        if (run.inputTokens)
            result.inputTokens = *run.inputTokens / *run.completed;
        if (run.outputTokens)
            result.outputTokens = *run.outputTokens / *run.completed;
    }
    if (!(run.durationS > 0))
        return;
    if (run.completed && !result.metric(metric::requestsPerS))
        setMetric(result, metric::requestsPerS, *run.completed / *run.durationS);
    if (run.inputTokens && run.outputTokens && !result.metric(metric::totalTokensPerS))
        setMetric(result, metric::totalTokensPerS, (*run.inputTokens + *run.outputTokens) / *run.durationS);

    const auto stated = result.metric(metric::outputTokensPerS);
    if (!stated || !(run.outputTokens > 0))
        return;
    // Consoles round both the duration and the rate to hundredths.
    const double implied = *run.outputTokens / *run.durationS;
    if (std::abs(*stated - implied) > implied * (0.02 + 0.01 / *run.durationS) + 0.01) {
        result.invalidate(QString("The stated throughput disagrees with the tokens and the duration, which give %1.")
                              .arg(formatMetric(metric::outputTokensPerS, implied)));
    }
}

/// Returns what the workload must say besides.
QString classifyLoad(Result& result, const ServingRun& run)
{
    const std::optional<double> requests = run.requested ? run.requested : run.completed;
    const std::optional<int> limit = run.concurrencyLimit > 0 ? run.concurrencyLimit : std::nullopt;
    const bool limitBinds = limit && !(requests > 0 && requests <= *limit);
    result.concurrency = limit;
    if (run.ramps) {
        result.load = Load::OpenLoop;
        result.scoreMetric.clear();
        result.notes << "The request rate rose during the run, so its means enter no score.";
        return "a rising request rate";
    }
    if (!run.arrivalRate)
        return {};
    if (std::isfinite(*run.arrivalRate)) {
        // Requests that arrive at twice the rate at which they end keep the limit filled.
        const auto served = result.metric(metric::requestsPerS);
        const bool keepsLimitFilled = limitBinds && served && *served < *run.arrivalRate / 2 && requests > 2.0 * *limit;
        result.load = keepsLimitFilled ? Load::ClosedLoop : Load::OpenLoop;
        const QString rate = formatSignificant(*run.arrivalRate, 3) + " requests/s";
        setDetail(result, "arrival rate", rate);
        return keepsLimitFilled ? QString() : rate;
    }
    if (limitBinds) {
        result.load = Load::ClosedLoop;
    } else if (!limit && requests >= 1) {
        return classifyBurst(result, *requests);
    } else if (requests >= 1) {
        result.load = Load::Batch;
        result.concurrency = static_cast<int>(*requests);
    }
    return {};
}

} // namespace

QString classifyBurst(Result& result, double requests)
{
    const bool queues = requests > largestBatch;
    result.load = queues ? Load::OpenLoop : Load::Batch;
    result.concurrency = queues ? std::nullopt : std::optional(static_cast<int>(requests));
    return queues ? formatNumber(requests) + " requests queued at once" : QString();
}

std::optional<double> arrivalRateIn(const Record& record, std::string_view name)
{
    if (!record.has(name))
        return std::nullopt;
    const QString text = record.text(name);
    if (text.isEmpty() || text.startsWith(u"inf", Qt::CaseInsensitive))
        return std::numeric_limits<double>::infinity();
    return parseNumber(text);
}

void setLatencies(Result& result, const QString& name, const Record& statistics, double toMs)
{
    setMetric(result, name + "_mean_ms", statistics.number("mean"), toMs);
    setMetric(result, name + "_median_ms", statistics.firstNumber({"median", "p50"}), toMs);
    setMetric(result, name + "_p99_ms",
              (statistics.has("p99") ? statistics : statistics.object("percentiles")).number("p99"), toMs);
}

double millisecondsIn(const QString& unit)
{
    static const std::map<QString, double> factors{{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"sec", 1e3}};
    const auto factor = factors.find(unit.toLower().remove("/token"));
    if (factor == factors.end())
        throw InputError(QString("\"%1\" is no unit of time").arg(unit.left(20)));
    return factor->second;
}

void deriveMeanTpot(Result& result)
{
    const auto latencyMs = result.metric(metric::latencyMeanMs);
    const auto ttftMs = result.metric(metric::ttftMeanMs);
    if (latencyMs && ttftMs && result.outputTokens > 1)
        setMetric(result, metric::tpotMeanMs, (*latencyMs - *ttftMs) / (*result.outputTokens - 1));
}

void judgeFailures(Result& result, std::optional<double> completed, std::optional<double> failed)
{
    if (completed == 0) {
        result.invalidate("The run failed: no request was completed.");
    } else if (result.outputTokens == 0 || result.metric(metric::outputTokensPerS) == 0) {
        result.invalidate("The run failed: no token was generated.");
    } else if (completed && failed > 0) {
        const double all = *completed + *failed;
        judgeFailedShare(result, *failed / all,
                         QString("%1 of %2 requests failed.").arg(formatNumber(*failed), formatNumber(all)));
    }
}

void judgeFailedShare(Result& result, double share, const QString& note)
{
    constexpr double mostThatMayFail = 0.05 + 1e-9;
    if (share > mostThatMayFail)
        result.invalidate(note);
    else
        result.notes << note;
}

void addServingRun(Result result, const ServingRun& run, ImportContext& context)
{
    deriveFromTotals(result, run);
    const bool failuresFollow = !run.failed && run.requested && run.completed;
    judgeFailures(result, run.completed, failuresFollow ? *run.requested - *run.completed : run.failed);
    if (run.completed)
        setDetail(result, "requests", QString::number(*run.completed, 'f', QLocale::FloatingPointShortest));
    const QString suffix = classifyLoad(result, run);
    addOwnResult(std::move(result), context, suffix);
}

void addOwnResult(Result result, ImportContext& context, const QString& suffix)
{
    result.model = context.modelId(result.model);
    result.workload = describeMeasuredWorkload(result, context.catalog());
    if (!suffix.isEmpty())
        result.workload += ", " + suffix;
    context.add(std::move(result));
}

void setAcceptedLength(Executor& executor, std::optional<double> tokensPerStep)
{
    executor.speculative = tokensPerStep > 1;
    executor.acceptedLength = executor.speculative ? tokensPerStep : std::nullopt;
}

} // namespace steelyard
