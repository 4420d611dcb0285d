#pragma once

#include "core/estimate/calibration.h"
#include "core/evidence/gaussian_process.h"
#include "core/evidence/residuals.h"

#include <mutex>

namespace steelyard
{

/// Corrects the physical estimate by the measurements of one model family. docs/estimator.md derives it.
///
/// The logarithm of measured over physical is a Gaussian process. Each deployment at given lengths has a level, and a
/// tilt against the logarithm of concurrency. Two of them covary by the sum of what they have in common: the model,
/// the vendor, the engine, the kernels, similar lengths, a similar layout. Conditioning on every sweep gives the
/// trend, its error, and the error that two deployments share. What the trend leaves unexplained in a deployment's
/// own sweeps is then added back, weighted by 1 / distance² in lengths, so that the curve passes through them.
class Correction
{
public:
    /// Where the tilt adds nothing to the level.
    static constexpr double untiltedConcurrency = 16;

    /// What decides how alike two cases are. Names are hashed, and sizes are in doublings.
    struct Features {
        std::size_t model = 0;
        std::size_t vendor = 0;
        std::size_t engine = 0;
        std::size_t kernels = 0;
        std::size_t recipe = 0;
        std::size_t architecture = 0;
        std::size_t layout = 0;    ///< of one (decode) worker, with its techniques
        std::size_t publisher = 0; ///< zero for tuned runs, for the user's own, and for what is estimated
        unsigned techniques = 0;   ///< a bit each for speculation, data-parallel attention and two pools
        double input = 0;
        double output = 0;
        double gpus = 0;
        double expertParallel = 0;
        double ageDays = 0;
        /// Added variance for kernels that run very far from the physics, so that they do not drag the others along.
        double kernelsExcess = 0;
    };

    /// The correction for one deployment and traffic. It points into the `Correction`.
    class Local
    {
    public:
        /// What to add to the logarithms of the physical figures.
        LogFigures at(double concurrency) const;
        double capacityResidual() const;
        /// The standard deviation of the logarithm of TPOT or throughput.
        double deviationAt(double concurrency) const;
        /// Zero unless both come from one `Correction`.
        double covariance(double concurrency, const Local& other, double otherConcurrency) const;

        /// The deployment's own sweeps, at any lengths, each with its weight in the curve.
        struct OwnSweep {
            const SweepResiduals* residuals;
            double weight;
            LogFigures level; ///< the trend at its lengths
            LogFigures tilt;
        };
        const std::vector<OwnSweep>& ownSweeps() const { return m_own; }
        /// 1 at the lengths of one of those, falling to 0 a few doublings away.
        double closeness() const { return m_closeness; }
        /// Whether a tuned recipe was published for this model, device and precision that has this case's
        /// speculation, and its two pools if it has them. Always false without either.
        bool hasTunedRival() const { return m_hasTunedRival; }
        /// The sweep that has most in common with this case; null if the family has none.
        const Sweep* nearestSweep() const { return m_nearest; }

    private:
        friend class Correction;
        const Correction* m_correction = nullptr;
        Features m_features;
        LogFigures m_level{};
        LogFigures m_tilt{};
        // The covariances of level and tilt with the observations, whitened; and what remains of their variances.
        std::vector<double> m_levelLoadings;
        std::vector<double> m_tiltLoadings;
        std::array<double, 3> m_variances{};
        std::vector<OwnSweep> m_own;
        double m_closeness = 0;
        bool m_hasTunedRival = false;
        const Sweep* m_nearest = nullptr;
    };

    /// `sweeps` come the most trusted first. Of those with one deployment and nearly equal lengths, the first counts;
    /// with two pools, those that differ only in their workers' numbers become one sweep of a decode worker.
    Correction(std::vector<SweepResiduals> sweeps, const CorrectionScales& scales, Date today);

    /// Without `withErrors`, which takes most of the time, the deviations and covariances of the result mean nothing.
    Local at(const Deployment& deployment, const Traffic& traffic, bool withErrors = true) const;
    /// The same process over the rates of these sweeps' prefill workers. Its TPOT figure is their slowness.
    Correction ofPrefillPools() const;
    const std::vector<SweepResiduals>& sweeps() const { return m_sweeps; }
    /// Of the TPOT residuals under these scales, up to a constant; the scales are fitted by maximising it.
    double logLikelihood() const { return m_process.logLikelihood(); }

private:
    /// A sweep's mean residual, or its slope: `level` × the level + `tilt` × the tilt, with noise.
    struct Observation {
        std::size_t sweep = 0;
        double level = 0;
        double tilt = 0;
        double noise = 0;
        LogFigures value{};
    };

    /// The trend of a sweep's deployment at that sweep's lengths. Every curve of the deployment needs it.
    struct Trend {
        std::once_flag isKnown;
        LogFigures level{};
        LogFigures tilt{};
    };

    Features featuresOf(const Deployment& deployment, const Traffic& traffic) const;
    double covariance(const Features& a, const Features& b) const;
    /// With each of the first so many sweeps.
    std::vector<double> covariancesWith(const Features& features, std::size_t sweeps) const;
    /// Whether the sweep is of that (decode) worker, at whatever lengths.
    bool isOwn(std::size_t sweep, const Features& features, const Deployment& deployment) const;
    void keepStanding(std::vector<SweepResiduals> sweeps);
    void observe(std::size_t sweep);
    void allowForOutliers();
    void condition();
    /// The covariances of a case's level and of its tilt with each observation.
    std::array<std::vector<double>, 2> loadingsOf(const Features& features) const;
    LogFigures meanOf(const std::vector<double>& loadings) const;

    CorrectionScales m_scales;
    std::vector<SweepResiduals> m_sweeps;
    std::vector<SweepResiduals> m_prefillSweeps; ///< all that have a residual of their prefill pool
    std::vector<Features> m_features;            ///< of each sweep
    mutable std::vector<Trend> m_trends;         ///< of each sweep, worked out when first needed
    std::size_t m_trendSweeps = 0;               ///< the first ones set the trend
    Date m_today;
    std::map<std::size_t, double> m_kernelsExcess;
    std::vector<Observation> m_observations;
    GaussianProcess m_process;
};

} // namespace steelyard
