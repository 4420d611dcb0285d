#include "core/decide/best_software.h"
#include "core/decide/fleet_sizing.h"
#include "core/results/run_matching.h"

#include "core/decide/deployment_space.h"
#include "core/evidence/evidence.h"

namespace steelyard
{
namespace
{

/// Output tokens/s against tokens/s per user, at a few batch sizes within the time limits, the smallest first.
class Sketch
{
public:
    void add(const OperatingPoint& point)
    {
        const double speed = valueOf(point.speed()).value_or(1e-9);
        m_points.push_back({speed, point.outputTokensPerS.value});
    }

    /// The most that it gives at that speed or better; zero if it is never that fast.
    double rateAt(double speed) const
    {
        double most = 0;
        for (auto point = m_points.begin(); point != m_points.end(); ++point) {
            if (point->speed < speed)
                continue;
            most = std::max(most, point->rate);
            // The time per token and the batch are nearly on a straight line.
            if (const auto next = std::next(point); next != m_points.end() && next->speed < speed) {
                const double way = (1 / speed - 1 / point->speed) / (1 / next->speed - 1 / point->speed);
                most = std::max(most, speed * std::lerp(point->rate / point->speed, next->rate / next->speed, way));
            }
        }
        return most;
    }

    double topSpeed() const { return m_points.empty() ? 0 : m_points.front().speed; }

private:
    struct Point {
        double speed;
        double rate;
    };
    std::vector<Point> m_points;
};

struct PrefillChoice {
    Pool pool;
    std::vector<double> tokensPerS; ///< the output that 0, 1, 2, … workers keep up with inside the limit on TTFT
};

struct Option {
    Deployment deployment;
    Sketch sketch;
    const std::vector<PrefillChoice>* prefill = nullptr; ///< if set, the sketch is of one decode worker
};

/// What a sketch says that a deployment costs, in GPUs for a fleet, else for a token a second.
struct Promise {
    double cost = std::numeric_limits<double>::infinity();
    const Option* option = nullptr;
    const PrefillChoice* prefill = nullptr;
    int workers = 0;
    int prefillWorkers = 0;

    Deployment deployment() const
    {
        Deployment made = option->deployment;
        if (prefill) {
            made.prefill = prefill->pool;
            std::tie(made.decode.workers, made.prefill->workers) = std::pair(workers, prefillWorkers);
        }
        return made;
    }
};

class BestSoftwareSearch
{
public:
    BestSoftwareSearch(const Study& study, const Contender& contender, const Evidence& evidence,
                       const SearchScope& scope)
        : m_study(study),
          m_contender(contender),
          m_evidence(evidence),
          m_mostGpus(scope.mostGpus),
          m_traffic(study.question.servedTraffic()),
          m_timeLimits(m_traffic.limits.atMedians())
    {
        m_timeLimits.minSpeed.reset();
    }

    void sketch(const DeploymentSpace& space)
    {
        for (const Deployment& deployment : space.whole) {
            const ServingCurve curve = curveOf(deployment, Detail::Values);
            if (curve.knots().empty())
                continue;
            Sketch& sketch = m_options.emplace_back(Option{deployment}).sketch;
            const auto fullest = curve.fullestWithin(0, m_timeLimits);
            for (const OperatingPoint& knot : curve.knots()) {
                if (fullest && knot.concurrency < fullest->concurrency && meetsLimits(knot, m_timeLimits))
                    sketch.add(knot);
            }
            if (fullest)
                sketch.add(*fullest);
            const auto slack = [&](const OperatingPoint& knot) { return slackOf(knot, m_traffic.limits.atMedians()); };
            m_nearest = std::max(m_nearest, {slack(std::ranges::max(curve.knots(), {}, slack)), m_options.size() - 1});
        }
        for (const DeploymentSpace::Workers& workers : space.workers)
            sketchPools(workers);
    }

    /// The cheapest few that `admits` lets in, within the study's limits at that speed, the cheapest first.
    /// Those that promise more than `margin` times the least are not tried.
    std::vector<Deployment> cheapest(std::optional<double> speed, int mostTried,
                                     const std::function<bool(const Option&)>& admits = {}, double margin = 1) const
    {
        std::vector<Promise> promises;
        for (const Option& option : m_options) {
            const double rate = !admits || admits(option) ? option.sketch.rateAt(speed.value_or(0)) : 0;
            if (rate > 0)
                promises.push_back(option.prefill ? matchPools(option, rate, false)
                                                  : Promise{costOf(option.deployment.totalGpus(), rate), &option});
            // The rounding of a large fleet is smaller than a sketch's error, and must not hide the best ratio of
            // pools.
            if (rate > 0 && option.prefill && m_study.question.isOfFleets())
                promises.push_back(matchPools(option, rate, true));
        }
        std::erase_if(promises, [](const Promise& promise) { return !promise.option; });
        std::ranges::stable_sort(promises, {}, &Promise::cost);
        ServiceLimits limits = m_timeLimits;
        limits.minSpeed = speed;
        std::multimap<double, Deployment> found;
        for (const Promise& promise : promises) {
            constexpr double sketchError = 1.02;
            if (!found.empty() && (promise.cost > margin * sketchError * found.begin()->first || mostTried <= 0))
                break;
            const Deployment deployment = promise.deployment();
            if (const auto point = curveOf(deployment, Detail::Values).fullestWithin(0, limits))
                found.emplace(costOf(deployment.totalGpus(), point->outputTokensPerS.value), deployment);
            --mostTried;
        }
        std::vector<Deployment> deployments;
        for (const auto& [cost, deployment] : found) {
            if (std::ranges::count(deployments, deployment) == 0)
                deployments.push_back(deployment);
        }
        return deployments;
    }

    /// The fastest deployment within the time limits, or else the one that misses them by least; empty if none can run.
    std::optional<Deployment> nearestMiss() const
    {
        // The answer will call its speed the most that the device gives. A sketch can promise a little too much.
        for (const double share : {0.999, 0.97, 0.9}) {
            if (const std::vector<Deployment> fastest = cheapest(share * topSpeed(), 1); !fastest.empty())
                return fastest.front();
        }
        return m_options.empty() ? std::nullopt : std::optional(m_options[m_nearest.second].deployment);
    }

    double topSpeed() const
    {
        double top = 0;
        for (const Option& option : m_options)
            top = std::max(top, option.sketch.topSpeed());
        return top;
    }

    Candidate candidateOf(const Deployment& deployment, std::optional<double> speed)
    {
        auto known = std::ranges::find(m_curves, deployment, [](const auto& entry) { return entry.first; });
        if (known == m_curves.end())
            known = m_curves.emplace(known, deployment,
                                     std::make_shared<const ServingCurve>(curveOf(deployment, Detail::Everything)));
        ServiceLimits limits = m_traffic.limits;
        limits.minSpeed = speed;
        return servingCandidate(m_study, known->second, limits);
    }

private:
    ServingCurve curveOf(const Deployment& deployment, Detail detail) const
    {
        return {deployment,
                m_traffic,
                m_evidence,
                {.model = m_study.question.model, .suite = m_contender.suite, .detail = detail}};
    }

    /// Fleets of equally many GPUs cost the same, and then the one with cheaper tokens has more to spare.
    double costOf(int gpus, double tokensPerS) const
    {
        const double perToken = gpus / tokensPerS;
        const double cost =
            m_study.question.isOfFleets() ? gpus * replicasFor(m_study, tokensPerS) + 1e-6 * perToken : perToken;
        // One that is too large comes after all others.
        return gpus > m_mostGpus ? 1e9 * gpus + cost : cost;
    }

    PrefillChoice prefillChoiceOf(const Pool& pool, const PrefillPool& model) const
    {
        const double mostMs = std::min(m_timeLimits.maxTtftMs.value_or(1e18), m_timeLimits.maxLatencyMs.value_or(1e18));
        PrefillChoice choice{pool, {0}};
        for (int workers = 1; workers <= m_contender.pins.prefillWorkers.value_or(gpusOfRack / pool.gpus); ++workers) {
            double load = PrefillPool::fullLoad;
            if (model.handoverMs(load, workers) > mostMs) {
                load = 0;
                for (int halvings = 1; halvings <= 10; ++halvings) {
                    const double step = std::ldexp(PrefillPool::fullLoad, -halvings);
                    load += model.handoverMs(load + step, workers) <= mostMs ? step : 0;
                }
            }
            choice.tokensPerS.push_back(load * workers * model.requestsPerSPerWorker() * m_traffic.outputTokens);
        }
        return choice;
    }

    void sketchPools(const DeploymentSpace::Workers& workers)
    {
        // With so many prefill workers that they never limit it, a deployment shows what its decode worker can do.
        constexpr int amplePrefillWorkers = 100'000;
        const auto holdsARequest = [&](const Deployment& worker) { return planMemory(worker, m_traffic).fits(); };
        const auto anyDecode = std::ranges::find_if(workers.decode, holdsARequest);
        if (anyDecode == workers.decode.end())
            return;
        std::vector<PrefillChoice>& choices = m_prefillChoices.emplace_back();
        std::optional<std::pair<double, Pool>> quickest;
        for (const Pool& pool : workers.prefill) {
            Deployment deployment = *anyDecode;
            (deployment.prefill = pool)->workers = amplePrefillWorkers;
            const ServingCurve curve = curveOf(deployment, Detail::Pools);
            if (!curve.hasModel())
                continue;
            choices.push_back(prefillChoiceOf(pool, curve.model().prefillPool()));
            if (const double ms = curve.model().prefillPool().handoverMs(0, 1); !quickest || ms < quickest->first)
                quickest = {ms, *deployment.prefill};
        }
        for (Deployment deployment : quickest ? workers.decode : std::vector<Deployment>()) {
            std::tie(deployment.decode.workers, deployment.prefill) = std::pair(1, quickest->second);
            const ServingCurve curve = curveOf(deployment, Detail::Pools);
            if (!curve.hasModel())
                continue;
            Sketch& sketch = m_options.emplace_back(Option{deployment, {}, &choices}).sketch;
            const double largest = curve.model().largestBatch();
            const int steps = static_cast<int>(std::ceil(3 * std::log2(largest)));
            for (int step = 0; step <= steps; ++step) {
                OperatingPoint point = curve.model().atDecoding(std::min(largest, std::exp2(step / 3.0)));
                sketch.add(point);
                // The first point beyond a limit stays, so that the sketch promises no less than can be had.
                point.latencyMs = point.ttftMs->value + (m_traffic.outputTokens - 1) * point.tpotMs->value;
                if (point.latencyMs > m_timeLimits.maxLatencyMs.value_or(*point.latencyMs))
                    break;
            }
        }
    }

    /// The numbers of decode and prefill workers that waste least of either, within a rack.
    Promise matchPools(const Option& option, double ratePerWorker, bool byTokens) const
    {
        const TechniquePins& pins = m_contender.pins;
        const int decodeGpus = option.deployment.decode.gpus;
        Promise best;
        double least = best.cost;
        for (const PrefillChoice& choice : *option.prefill) {
            const int mostPrefill = static_cast<int>(choice.tokensPerS.size()) - 1;
            int enough = 1;
            for (int workers = pins.workers.value_or(1); workers <= pins.workers.value_or(gpusOfRack / decodeGpus);
                 ++workers) {
                const int room = std::min(mostPrefill, std::max((gpusOfRack - workers * decodeGpus) / choice.pool.gpus,
                                                                pins.workers || m_contender.gpus ? 1 : 0));
                while (enough < mostPrefill && choice.tokensPerS[enough] < workers * ratePerWorker)
                    ++enough;
                for (const int tried : {enough - 1, enough}) {
                    const int prefillWorkers = pins.prefillWorkers.value_or(std::min(tried, room));
                    const double rate = std::min(workers * ratePerWorker, choice.tokensPerS[prefillWorkers]);
                    const int gpus = workers * decodeGpus + prefillWorkers * choice.pool.gpus;
                    const double cost = rate <= 0 ? least : byTokens ? gpus / rate : costOf(gpus, rate);
                    // Of multiples of one ratio, the smallest stays.
                    if (cost < least * (1 - 1e-9)) {
                        least = cost;
                        best = {costOf(gpus, rate), &option, &choice, workers, prefillWorkers};
                    }
                }
            }
        }
        return best;
    }

    const Study& m_study;
    const Contender& m_contender;
    const Evidence& m_evidence;
    int m_mostGpus;
    Traffic m_traffic;
    ServiceLimits m_timeLimits;
    std::vector<Option> m_options;
    std::deque<std::vector<PrefillChoice>> m_prefillChoices;
    std::pair<double, std::size_t> m_nearest{-std::numeric_limits<double>::infinity(),
                                             0}; ///< the most slack, and its option
    std::vector<std::pair<Deployment, std::shared_ptr<const ServingCurve>>> m_curves;
};

std::vector<const Result*> unbeatenRuns(const Study& study, const Contender& contender, const Deployment& like,
                                        const Evidence& evidence)
{
    const Traffic traffic = study.question.servedTraffic();
    ServiceLimits timeLimits = traffic.limits.atMedians();
    timeLimits.minSpeed.reset();
    std::vector<const Result*> runs;
    for (const Sweep& sweep : evidence.sweeps(like.device->gpuId(), study.question.model)) {
        const Result& first = sweep.first();
        const auto ran = deploymentOf(first, evidence.catalog(), &like);
        if (!ran || !first.isServingPoint() || !hasLengthsOf(first, traffic) ||
            !samePrecision(ran->precision, like.precision) ||
            (contender.gpus && !contender.pins.asksForPools() && ran->prefill) ||
            !isRunOf(first, withPinsOf(contender, *ran)) ||
            (!contender.engine.isEmpty() && ran->engine->id.compare(like.engine->id, Qt::CaseInsensitive) != 0) ||
            (!contender.suite.isEmpty() && !sweep.isOfSuite(contender.suite)))
            continue;
        std::ranges::copy_if(sweep.points, std::back_inserter(runs), [&](const Result* run) {
            return run->tpotMs() > 0 && meetsLimits(measuredPoint(*run, traffic), timeLimits);
        });
    }
    return unbeatenOf(std::move(runs));
}

void explain(Candidate& best, BestSoftwareSearch& search, const std::vector<Deployment>& plain)
{
    const Candidate chosen = best;
    const std::optional<double> speed = best.curve->traffic().limits.minSpeed;
    const auto isPlain = [&](const Option& option) { return std::ranges::count(plain, option.deployment) > 0; };
    const auto hasOnePool = [](const Option& option) { return !option.deployment.prefill; };
    const auto isUnspeculative = [&](const Option& option) {
        return hasOnePool(option) && !option.deployment.speculation;
    };
    for (const auto& admits : std::array<std::function<bool(const Option&)>, 3>{isPlain, isUnspeculative, hasOnePool}) {
        const std::vector<Deployment> found = search.cheapest(speed, 3, admits);
        best.steps.push_back(found.empty() ? Candidate{.device = best.device}
                                           : search.candidateOf(found.front(), speed));
    }
    best.steps.push_back(chosen);
    // The other steps are not simulated, and would seem cheaper than they are.
    if (chosen.simulation)
        best.steps.clear();

    // From the top speed down, at a few speeds to a doubling.
    constexpr double slowestSpeed = 10;
    constexpr int speeds = 12;
    const double top = 0.999 * search.topSpeed();
    for (int step = 0; step < speeds && top > 0; ++step) {
        const double at = top * std::pow(std::min(slowestSpeed / top, 0.25), step / (speeds - 1.0));
        if (const std::vector<Deployment> found = search.cheapest(at, 1); !found.empty())
            best.frontier.push_back(search.candidateOf(found.front(), at));
    }
    best.frontier.push_back(chosen);
    std::erase_if(best.frontier, [](const Candidate& one) { return !one.point || !one.point->tpotMs; });
    std::ranges::sort(best.frontier, {}, [](const Candidate& one) { return one.point->tpotMs->value; });
    double least = std::numeric_limits<double>::infinity();
    std::erase_if(best.frontier, [&](const Candidate& one) {
        const double hours = one.gpuHoursAt(*one.point).value;
        return hours >= std::exchange(least, std::min(least, hours));
    });
    std::ranges::reverse(best.frontier);
}

} // namespace

std::vector<Candidate> searchBestSoftware(const Study& study, const Contender& contender,
                                          const std::vector<Deployment>& plain, const Evidence& evidence,
                                          const SearchScope& scope)
{
    constexpr int mostTried = 16;
    constexpr int mostWays = 6;
    const bool simulates = scope.simulates && study.question.needsSimulation();
    BestSoftwareSearch search(study, contender, evidence, scope);
    search.sketch(deploymentSpaceOf(contender, plain, study.question.model, evidence));
    const std::optional<double> speed = study.question.traffic.limits.minSpeed;
    std::vector<Deployment> found =
        search.cheapest(speed, study.question.isOfFleets() ? 2 * mostTried : mostTried, {}, simulates ? 2 : 1);
    found.resize(std::min<std::size_t>(found.size(), simulates ? mostTried : scope.anyLayout ? mostWays : 1));
    if (const auto nearest = found.empty() ? search.nearestMiss() : std::nullopt)
        found.push_back(*nearest);
    std::vector<Candidate> ways;
    ways.reserve(found.size());
    for (const Deployment& deployment : found)
        ways.push_back(search.candidateOf(deployment, speed));
    settleWays(ways, study, scope);
    if (scope.explains && !ways.empty()) {
        explain(ways.front(), search, plain);
        ways.front().frontierRuns = unbeatenRuns(study, contender, ways.front().curve->deployment(), evidence);
    }
    return ways;
}

} // namespace steelyard
