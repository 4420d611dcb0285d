#include "core/evidence/correction.h"
#include <bit>

#include "core/estimate/fit/statistics.h"
#include "core/results/run_matching.h"

#include <QHash>

namespace steelyard
{
namespace
{

/// Conditioning takes cubic time. Sweeps beyond this many still correct their own deployment, but set no trend.
constexpr std::size_t mostTrendSweeps = 520;

/// What the tilt is multiplied by: -1 at a concurrency of 2, 0 at 16 and 1 at 128. It levels off beyond, since a
/// trend says little about batches far larger than those that were run.
double tiltShare(double concurrency)
{
    return 1.6 * std::tanh(std::log2(concurrency / Correction::untiltedConcurrency) / 4.1);
}

/// Runs of several deployments scatter around one decode worker's curve, so those of each doubling are averaged.
void averageByDoubling(std::vector<SweepResiduals::Point>& points)
{
    std::map<long, std::vector<SweepResiduals::Point>> groups;
    for (const auto& point : points)
        groups[std::lround(std::log2(point.concurrency))].push_back(point);
    points.clear();
    for (const auto& [doublings, group] : groups) {
        double logBatch = 0;
        double slowness = 0;
        for (const auto& point : group) {
            logBatch += std::log(point.concurrency) / static_cast<double>(group.size());
            slowness += point.residuals[TpotFigure] / static_cast<double>(group.size());
        }
        points.push_back({std::exp(logBatch), false, {slowness, -slowness}});
    }
}

} // namespace

Correction::Correction(std::vector<SweepResiduals> sweeps, const CorrectionScales& scales, Date today)
    : m_scales(scales), m_today(today)
{
    keepStanding(std::move(sweeps));
    m_trends = std::vector<Trend>(m_sweeps.size());
    m_trendSweeps = std::min(m_sweeps.size(), mostTrendSweeps);
    for (std::size_t sweep = 0; sweep < m_sweeps.size(); ++sweep) {
        if (m_sweeps[sweep].deployment.prefill)
            averageByDoubling(m_sweeps[sweep].points);
        if (sweep < m_trendSweeps)
            observe(sweep);
    }
    allowForOutliers();
    // A level says nothing about slopes. With those first, its loadings begin with zeros, which whitening skips.
    std::ranges::stable_sort(m_observations, {}, &Observation::level);
    condition();
}

bool Correction::isOwn(std::size_t sweep, const Features& features, const Deployment& deployment) const
{
    const auto& ranWith = m_sweeps[sweep].deployment.kvPrecision;
    return m_features[sweep].recipe == features.recipe && m_features[sweep].layout == features.layout &&
           (!ranWith || !deployment.kvPrecision || samePrecision(*ranWith, *deployment.kvPrecision));
}

void Correction::keepStanding(std::vector<SweepResiduals> sweeps)
{
    constexpr double nearlyEqual = 0.35; // doublings of length
    constexpr int daysOfOneSoftware = 45;
    std::multimap<std::size_t, std::size_t> byRecipe;
    for (SweepResiduals& sweep : sweeps) {
        Features features = featuresOf(sweep.deployment, sweep.traffic);
        const Result& run = sweep.sweep->first();
        const auto [first, last] = byRecipe.equal_range(features.recipe);
        const auto standing = std::find_if(first, last, [&](const auto& entry) {
            return isOwn(entry.second, features, sweep.deployment) &&
                   squaredDoublingsApart(m_sweeps[entry.second].traffic, sweep.traffic) < squared(nearlyEqual);
        });
        if (standing != last) {
            SweepResiduals& better = m_sweeps[standing->second];
            const Result& betterRun = better.sweep->first();
            if (sweep.deployment.prefill && betterRun.suite == run.suite &&
                daysApart(betterRun.provenance.date, run.provenance.date).value_or(0) <= daysOfOneSoftware)
                std::ranges::copy(sweep.points, std::back_inserter(better.points));
            if (sweep.prefillResidual)
                m_prefillSweeps.push_back(std::move(sweep));
            continue;
        }
        // The user's own runs are of the software that the user has, whenever they were made.
        if (const Provenance& from = run.provenance; from.evidence != EvidenceKind::OwnMeasurement) {
            features.ageDays = from.date < m_today ? static_cast<double>(daysApart(from.date, m_today).value_or(0)) : 0;
            features.publisher = from.tuning.isEmpty() ? qHash(run.suite) : 0;
        }
        if (sweep.prefillResidual)
            m_prefillSweeps.push_back(sweep);
        byRecipe.emplace(features.recipe, m_sweeps.size());
        m_features.push_back(features);
        m_sweeps.push_back(std::move(sweep));
    }
}

Correction Correction::ofPrefillPools() const
{
    std::vector<SweepResiduals> workers;
    for (const SweepResiduals& sweep : m_prefillSweeps) {
        workers.push_back({sweep.sweep,
                           prefillPoolOf(sweep.deployment),
                           {sweep.traffic.inputTokens, 1},
                           {{untiltedConcurrency, false, {*sweep.prefillResidual}}}});
        workers.back().deployment.decode.workers = 1;
    }
    // A rate that a worker has shown once, it can reach. So the fastest sweep stands.
    std::ranges::stable_sort(workers, {}, [](const SweepResiduals& worker) {
        return std::pair(worker.sweep->first().provenance.evidence != EvidenceKind::OwnMeasurement,
                         worker.points.front().residuals[TpotFigure]);
    });
    return {std::move(workers), m_scales, m_today};
}

Correction::Features Correction::featuresOf(const Deployment& deployment, const Traffic& traffic) const
{
    const Device& device = *deployment.device;
    const int precision =
        static_cast<int>(deployment.precision == Precision::Fp16 ? Precision::Bf16 : deployment.precision);
    const std::size_t kernels = qHashMulti(0, device.architecture, deployment.engine->id, precision);
    const auto excess = m_kernelsExcess.find(kernels);
    const Pool& pool = deployment.decode;
    const int draftTokens = deployment.speculation ? deployment.speculation->draftTokens : 0;
    const unsigned used =
        (draftTokens > 0 ? 1U : 0U) | (pool.dataParallelAttention ? 2U : 0U) | (deployment.prefill ? 4U : 0U);
    const int stages = parallelismOf(deployment).value_or(Parallelism()).stages;
    // llama.cpp's slots only cap the batch, and its formats are many to a precision.
    const int batchLimit = deployment.prefill || deployment.engine->isLlamaCpp() ? 0 : tightBatchLimitOf(pool);
    return {.model = qHash(deployment.model->id),
            .vendor = qHash(device.vendor),
            .engine = qHash(deployment.engine->id),
            .kernels = kernels,
            .recipe = qHashMulti(kernels, deployment.model->id, device.gpuId()),
            .architecture = qHash(device.architecture),
            .layout = qHashMulti(0, pool.gpus, pool.expertParallel, stages, used, draftTokens,
                                 deployment.prefill ? 0 : pool.workers, batchLimit, ggufFormatOf(deployment)),
            .techniques = used,
            .input = std::log2(traffic.inputTokens),
            .output = std::log2(traffic.outputTokens),
            .gpus = std::log2(deployment.decode.gpus),
            .expertParallel = std::log2(deployment.decode.expertParallel),
            .kernelsExcess = excess == m_kernelsExcess.end() ? 0 : excess->second};
}

double Correction::covariance(const Features& a, const Features& b) const
{
    const CorrectionScales& scale = m_scales;
    const double techniques = squared(scale.technique) * std::popcount(a.techniques & b.techniques);
    double sum = squared(scale.family) + techniques + (a.vendor == b.vendor ? squared(scale.vendor) : 0) +
                 (a.engine == b.engine ? squared(scale.engine) : 0) +
                 (a.kernels == b.kernels ? squared(scale.kernels) + a.kernelsExcess + techniques : 0) +
                 (a.publisher != 0 && a.publisher == b.publisher ? squared(scale.publisher) : 0);
    if (a.model != b.model)
        return sum;
    const double similarLengths =
        std::exp(-(squared(a.input - b.input) + squared(a.output - b.output)) / (2 * squared(scale.lengthDoublings)));
    sum += squared(scale.model) + squared(scale.lengths) * similarLengths;
    if (a.vendor != b.vendor)
        return sum;
    // Another technique counts as one doubling of the GPUs.
    const double layoutsApart = squared(a.gpus - b.gpus) + squared(a.expertParallel - b.expertParallel) / 4 +
                                std::popcount(a.techniques ^ b.techniques);
    const double similarLayout = std::exp(-layoutsApart / (2 * squared(scale.gpuDoublings)));
    sum += squared(scale.gpuCount) * similarLayout + (a.architecture == b.architecture ? squared(scale.maturity) : 0);
    if (a.recipe != b.recipe)
        return sum;
    return sum + squared(scale.recipe) * std::exp(-std::abs(a.ageDays - b.ageDays) / scale.fadeDays) +
           squared(scale.layout) * similarLayout + (a.layout == b.layout ? squared(scale.sweep) * similarLengths : 0);
}

std::vector<double> Correction::covariancesWith(const Features& features, std::size_t sweeps) const
{
    std::vector<double> covariances(sweeps);
    for (std::size_t sweep = 0; sweep < sweeps; ++sweep)
        covariances[sweep] = covariance(features, m_features[sweep]);
    return covariances;
}

/// A least-squares line holds all that a sweep says about its level and tilt. Queued points are left out, as their
/// times are mostly waiting.
void Correction::observe(std::size_t sweep)
{
    std::vector<SweepResiduals::Point> points = m_sweeps[sweep].points;
    if (!points.front().queued)
        std::erase_if(points, [](const SweepResiduals::Point& point) { return point.queued; });
    const auto count = static_cast<double>(points.size());
    Observation mean{.sweep = sweep, .level = 1, .noise = squared(m_scales.scatter) / count};
    for (const auto& point : points) {
        mean.tilt += tiltShare(point.concurrency) / count;
        for (std::size_t figure = 0; figure < mean.value.size(); ++figure)
            mean.value[figure] += point.residuals[figure] / count;
    }
    m_observations.push_back(mean);
    if (points.back().concurrency < 1.2 * points.front().concurrency)
        return;

    Observation slope{.sweep = sweep, .tilt = 1};
    double spread = 0;
    double unexplained = 0;
    for (const auto& point : points)
        spread += squared(tiltShare(point.concurrency) - mean.tilt);
    for (const auto& point : points) {
        for (std::size_t figure = 0; figure < slope.value.size(); ++figure)
            slope.value[figure] += (tiltShare(point.concurrency) - mean.tilt) * point.residuals[figure] / spread;
        unexplained += squared(point.residuals[TpotFigure] - mean.value[TpotFigure]);
    }
    unexplained -= squared(slope.value[TpotFigure]) * spread;
    // A sweep that bends away from its line says less about the trend.
    slope.noise = std::max(squared(m_scales.scatter), unexplained / count) / spread;
    m_observations.push_back(slope);
}

/// Real residuals have heavy tails: an untuned kernel or a broken run is off severalfold. Whatever lies that far out
/// gets the variance to explain itself, and then says little about its neighbours.
void Correction::allowForOutliers()
{
    std::map<std::size_t, std::vector<double>> levels;
    for (const Observation& one : m_observations) {
        if (one.level > 0)
            levels[m_features[one.sweep].kernels].push_back(one.value[TpotFigure]);
    }
    std::map<std::size_t, double> medians;
    for (const auto& [kernels, values] : levels)
        m_kernelsExcess[kernels] = outlierVariance(medians[kernels] = quantileOf(values, 0.5));
    double ownExcess = 0;
    for (Observation& one : m_observations) {
        Features& features = m_features[one.sweep];
        features.kernelsExcess = m_kernelsExcess[features.kernels];
        ownExcess = one.level > 0 ? outlierVariance(one.value[TpotFigure] - medians[features.kernels]) : ownExcess;
        one.noise += ownExcess;
    }
}

void Correction::condition()
{
    const std::size_t size = m_observations.size();
    std::vector<double> matrix(size * size);
    std::vector<std::vector<double>> ofSweeps(m_trendSweeps); // each with those up to itself
    for (std::size_t sweep = 0; sweep < m_trendSweeps; ++sweep)
        ofSweeps[sweep] = covariancesWith(m_features[sweep], sweep + 1);
    for (std::size_t column = 0; column < size; ++column) {
        const Observation& a = m_observations[column];
        for (std::size_t row = column; row < size; ++row) {
            const Observation& b = m_observations[row];
            matrix[column * size + row] = ofSweeps[std::max(a.sweep, b.sweep)][std::min(a.sweep, b.sweep)] *
                                          (a.level * b.level + squared(m_scales.tilt) * a.tilt * b.tilt);
        }
        matrix[column * size + column] += a.noise;
    }
    std::vector<std::vector<double>> figures(LogFigures().size());
    for (const Observation& one : m_observations) {
        for (std::size_t figure = 0; figure < figures.size(); ++figure)
            figures[figure].push_back(one.value[figure]);
    }
    static_assert(TpotFigure == 0, "the likelihood is that of the first figure");
    m_process = GaussianProcess(std::move(matrix), figures);
}

std::array<std::vector<double>, 2> Correction::loadingsOf(const Features& features) const
{
    std::array<std::vector<double>, 2> loadings;
    const std::vector<double> withSweeps = covariancesWith(features, m_trendSweeps);
    for (const Observation& one : m_observations) {
        loadings[0].push_back(withSweeps[one.sweep] * one.level);
        loadings[1].push_back(withSweeps[one.sweep] * one.tilt * squared(m_scales.tilt));
    }
    return loadings;
}

LogFigures Correction::meanOf(const std::vector<double>& loadings) const
{
    LogFigures mean{};
    for (std::size_t figure = 0; figure < mean.size(); ++figure)
        mean[figure] = m_process.mean(figure, loadings);
    return mean;
}

Correction::Local Correction::at(const Deployment& deployment, const Traffic& traffic, bool withErrors) const
{
    Local local;
    local.m_correction = this;
    local.m_features = featuresOf(deployment, traffic);
    const auto [ofLevel, ofTilt] = loadingsOf(local.m_features);
    local.m_level = meanOf(ofLevel);
    local.m_tilt = meanOf(ofTilt);
    if (withErrors) {
        const std::vector<double>& level = local.m_levelLoadings = m_process.whiten(ofLevel);
        const std::vector<double>& tilt = local.m_tiltLoadings = m_process.whiten(ofTilt);
        const double prior = covariance(local.m_features, local.m_features);
        local.m_variances = {prior - dot(level, level), -2 * dot(level, tilt),
                             prior * squared(m_scales.tilt) - dot(tilt, tilt)};
    }
    if (!ofLevel.empty())
        local.m_nearest = m_sweeps[m_observations[std::ranges::max_element(ofLevel) - ofLevel.begin()].sweep].sweep;

    // The trend alone weighs as much as a sweep whose lengths are `lengthDoublings` away.
    double totalWeight = 1 / squared(m_scales.lengthDoublings);
    for (std::size_t index = 0; index < m_sweeps.size(); ++index) {
        const SweepResiduals& sweep = m_sweeps[index];
        const Deployment& ran = sweep.deployment;
        local.m_hasTunedRival =
            local.m_hasTunedRival ||
            (m_features[index].model == local.m_features.model && (deployment.prefill || deployment.speculation) &&
             (ran.prefill || !deployment.prefill) &&
             ran.speculation.has_value() == deployment.speculation.has_value() &&
             ran.precision == deployment.precision && ran.device->id == deployment.device->gpuId() &&
             sweep.sweep->isTuned());
        if (!isOwn(index, local.m_features, deployment))
            continue;
        const double apart = squaredDoublingsApart(sweep.traffic, traffic);
        Trend& there = m_trends[index];
        std::call_once(there.isKnown, [&] {
            const auto [levelThere, tiltThere] = loadingsOf(featuresOf(deployment, sweep.traffic));
            std::tie(there.level, there.tilt) = std::pair(meanOf(levelThere), meanOf(tiltThere));
        });
        local.m_own.push_back({&sweep, 1 / (apart + 1e-15), there.level, there.tilt});
        totalWeight += local.m_own.back().weight;
        if (const double closeness = std::exp(-apart / 2); closeness > local.m_closeness) {
            local.m_closeness = closeness;
            local.m_nearest = sweep.sweep;
        }
    }
    for (Local::OwnSweep& own : local.m_own)
        own.weight /= totalWeight;
    return local;
}

LogFigures Correction::Local::at(double concurrency) const
{
    LogFigures sum{};
    const double share = tiltShare(concurrency);
    for (std::size_t figure = 0; figure < sum.size(); ++figure)
        sum[figure] = m_level[figure] + m_tilt[figure] * share;
    for (const OwnSweep& own : m_own) {
        const auto& points = own.residuals->points;
        const LogFigures measured = own.residuals->at(concurrency);
        // Beyond the sweep's ends, the trend carries on from them.
        const double shareThere =
            tiltShare(std::clamp(concurrency, points.front().concurrency, points.back().concurrency));
        for (std::size_t figure = 0; figure < sum.size(); ++figure)
            sum[figure] += own.weight * (measured[figure] - own.level[figure] - own.tilt[figure] * shareThere);
    }
    return sum;
}

double Correction::Local::capacityResidual() const
{
    double sum = 0;
    for (const OwnSweep& own : m_own)
        sum += own.weight * own.residuals->capacityResidual;
    return sum;
}

double Correction::Local::deviationAt(double concurrency) const
{
    // Within a sweep's range the scatter is known from its points. It returns, and grows, with the distance from them.
    double doublingsOutside = 0;
    for (const OwnSweep& own : m_own) {
        const auto& points = own.residuals->points;
        doublingsOutside +=
            own.weight * std::abs(std::log2(concurrency / std::clamp(concurrency, points.front().concurrency,
                                                                     points.back().concurrency)));
    }
    const double share = tiltShare(concurrency);
    const double ofTrend = m_variances[0] + m_variances[1] * share + m_variances[2] * share * share;
    return std::sqrt(std::max(0.0, ofTrend) + squared(m_correction->m_scales.scatter) *
                                                  (1 - m_closeness + m_closeness * squared(doublingsOutside)));
}

double Correction::Local::covariance(double concurrency, const Local& other, double otherConcurrency) const
{
    if (m_correction != other.m_correction || m_levelLoadings.size() != other.m_levelLoadings.size())
        return 0;
    const double share = tiltShare(concurrency);
    const double otherShare = tiltShare(otherConcurrency);
    double sum = m_correction->covariance(m_features, other.m_features) *
                 (1 + squared(m_correction->m_scales.tilt) * share * otherShare);
    for (std::size_t index = 0; index < m_levelLoadings.size(); ++index)
        sum -= (m_levelLoadings[index] + share * m_tiltLoadings[index]) *
               (other.m_levelLoadings[index] + otherShare * other.m_tiltLoadings[index]);
    return sum;
}

} // namespace steelyard
