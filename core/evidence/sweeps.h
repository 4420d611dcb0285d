#pragma once

#include "core/results/result.h"

namespace steelyard
{

/// The serving points of one configuration from one source and date, by rising concurrency, each concurrency once.
struct Sweep {
    std::vector<const Result*> points;
    std::vector<const Result*> others; ///< the configuration's older runs and repeats
    /// Whether it was published a year or more before other runs of its model on its device.
    bool isOvertaken = false;

    const Result& first() const { return *points.front(); }
    bool isOfSuite(const QString& suite) const { return first().suite.compare(suite, Qt::CaseInsensitive) == 0; }
    /// Whether its publisher declares an effort to tune it.
    bool isTuned() const
    {
        return !first().provenance.tuning.isEmpty() && first().provenance.evidence != EvidenceKind::OwnMeasurement;
    }
    /// Whether it states its engine and its precision.
    bool isLabelled() const { return first().precision && !first().executor.engine.isEmpty(); }
};

/// Groups serving points by configuration, and keeps each configuration's newest sweep. Of repeats at one concurrency
/// the one with the median throughput stands. The most trusted sweep comes first.
std::vector<Sweep> newestSweeps(const std::vector<const Result*>& servingPoints);

/// Sets `isOvertaken` on these sweeps of one model and device. A date after `today` is a slip, and overtakes nothing.
void markOvertaken(std::vector<Sweep>& sweeps, Date today);

/// Of serving points with a TPOT, those that no other beats on both speed and throughput per GPU, the fastest first.
std::vector<const Result*> unbeatenOf(std::vector<const Result*> runs);
double outputTokensPerGpuOf(const Result& run);

/// The user's own come first, then those with a throughput, then fully described ones, then those at fixed concurrency,
/// then the newest.
bool isMoreTrusted(const Sweep& a, const Sweep& b);

} // namespace steelyard
