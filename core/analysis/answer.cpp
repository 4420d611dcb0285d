#include "core/analysis/answer.h"

#include <unordered_set>

namespace steelyard
{
namespace
{

Answer::Scores scoreDevices(ScoreQuery query, const Assumptions& assumptions,
                            const std::map<QString, double>& usdPerGpuHour, const EvidencePtr& evidence)
{
    Answer::Scores all;
    for (const auto& category : categories) {
        query.category = category.value;
        query.release = assumptions.releaseFor(category.value);
        const QStringList key =
            QStringList{"scores", idIn(categories, query.category), query.baseline, query.model, query.release} +
            query.devices;
        CategoryScores& scores = all.at(static_cast<std::size_t>(category.value));
        scores = *evidence->remembered<CategoryScores>(key, [&] { return scoreCategory(evidence->releases(), query); });
        priceScores(scores, usdPerGpuHour);
    }
    return all;
}

std::future<Answer::Scores> deferredScoresOf(const Answer& answer)
{
    ScoreQuery query{.model = answer.study.question.model};
    std::map<QString, double> usdPerGpuHour;
    for (const Candidate& candidate : answer.comparison.candidates) {
        query.devices << candidate.device->gpuId();
        if (candidate.price.usdPerGpuHour)
            usdPerGpuHour.emplace(candidate.device->gpuId(), *candidate.price.usdPerGpuHour);
    }
    query.devices.removeDuplicates();
    const QString& baseline = answer.study.view.baseline;
    query.baseline = query.devices.contains(baseline) ? baseline : query.devices.value(0);
    return std::async(std::launch::deferred, scoreDevices, query, answer.study.assumptions, usdPerGpuHour,
                      answer.evidence);
}

std::vector<CountSuggestion> suggestCounts(const Answer& answer, const Progress& progress)
{
    std::vector<CountSuggestion> suggestions;
    Study open = answer.study;
    open.question.training.gpus = open.question.training.nodes = std::nullopt;
    for (int index = 0; index < std::ssize(answer.comparison.candidates); ++index) {
        const Candidate& current = answer.comparison.candidates[index];
        // The GPU count of a training job sets its time too, so another is offered only to one that is out.
        if (current.gpusChosen || current.compute || answer.study.question.contenders[index].pins != TechniquePins() ||
            (current.training && (current.meetsLimits() || current.training->measured)))
            continue;
        open.question.contenders = {answer.study.question.contenders[index]};
        open.question.contenders.front().gpus.reset();
        Candidate best = search(open, *answer.evidence, {}, progress).front().front();
        best.setPrice(current.price);
        if (best.meetsLimits() && (!current.meetsLimits() || current.gpuHours->value > best.gpuHours->value * tieRatio))
            suggestions.push_back({index, std::move(best)});
    }
    return suggestions;
}

template <typename Row>
std::vector<const Row*> eachOnce(std::vector<const Row*> rows)
{
    std::unordered_set<const Row*> seen{nullptr};
    std::erase_if(rows, [&](const Row* row) { return !seen.insert(row).second; });
    return rows;
}

} // namespace

void CountSuggestion::applyTo(Study& study) const
{
    Contender& changed = study.question.contenders.at(contender);
    changed.gpus = candidate.gpus;
    if (!candidate.curve)
        return;
    // The best software finds the rest of its deployment again by itself.
    if (candidate.curve->deployment().prefill)
        changed.gpus.reset();
    else if (study.question.software == Software::Plain && candidate.curve->deployment().decode.expertParallel > 1)
        changed.expertParallel = candidate.curve->deployment().decode.expertParallel;
}

Answer::Answer(Study asked, EvidencePtr snapshot, const Progress& progress)
    : study(std::move(asked)), evidence(std::move(snapshot))
{
    comparison = compare(study, *evidence, {.explains = true}, progress);
    complete(progress);
    if (study.question.category != Category::Inference || study.question.software == Software::Best)
        return;
    Study tuned = study;
    tuned.question.software = Software::Best;
    keepPriceList(tuned, comparison);
    atBest = compare(tuned, *evidence, {}, progress);
}

Answer Answer::withoutSearch(Study asked, EvidencePtr snapshot, const Answer* earlier)
{
    Answer answer;
    std::tie(answer.study, answer.evidence) = std::pair(std::move(asked), std::move(snapshot));
    const Question& question = answer.study.question;
    answer.lacksSearch = question.category == Category::Inference;
    if (!answer.isStandIn()) {
        answer.comparison = compare(answer.study, *answer.evidence);
        answer.complete();
        return answer;
    }
    Study plain = answer.study;
    plain.question.software = Software::Plain;
    std::vector<Candidate> candidates;
    for (const Contender& contender : question.contenders) {
        const std::size_t index = candidates.size();
        const Question* before = earlier ? &earlier->study.question : nullptr;
        const bool isUnchanged = before && before->category == question.category && before->model == question.model &&
                                 before->precision == question.precision && index < before->contenders.size() &&
                                 before->contenders[index].device == contender.device &&
                                 before->contenders[index].engine == contender.engine &&
                                 before->contenders[index].gpus == contender.gpus;
        plain.question.contenders = {contender};
        if (isUnchanged) {
            const Candidate& found = earlier->comparison.candidates[index];
            pinLayout(plain.question.contenders.front(), found.curve->deployment(), Software::Plain);
            plain.question.contenders.front().engine = found.curve->deployment().engine->id;
        }

        candidates.push_back(search(plain, *answer.evidence, {.simulates = false}).front().front());
        candidates.back().gpusChosen = !contender.gpus;
    }
    answer.comparison = compare(std::move(candidates), answer.study, *answer.evidence);
    answer.complete();
    return answer;
}

std::shared_ptr<const Answer> withItsSearch(std::shared_ptr<const Answer> answer, const Progress& progress)
{
    return answer->lacksSearch ? std::make_shared<const Answer>(answer->study, answer->evidence, progress)
                               : std::move(answer);
}

void Answer::complete(const Progress& progress)
{
    m_scores = deferredScoresOf(*this);
    if (!lacksSearch)
        suggestions = suggestCounts(*this, progress);
}

bool Answer::catchesLeader(const CountSuggestion& suggestion) const
{
    const std::vector<int>& order = comparison.decision.order;
    if (!suggestion.candidate.cost() || order.empty() || suggestion.contender == order.front())
        return false;
    const auto leaders = std::ranges::find(suggestions, order.front(), &CountSuggestion::contender);
    const Candidate& leader = leaders != suggestions.end() ? leaders->candidate : comparison.candidates[order.front()];
    return suggestion.candidate.cost()->value <= leader.cost()->value * tieRatio;
}

std::vector<const Result*> resultsUsed(const Comparison& comparison)
{
    std::vector<const Result*> results;
    for (const Candidate& candidate : comparison.candidates) {
        std::ranges::copy(candidate.frontierRuns, std::back_inserter(results));
        if (candidate.curve)
            std::ranges::transform(candidate.curve->measured(), std::back_inserter(results), &OperatingPoint::result);
        if (candidate.point)
            results.push_back(candidate.curve->nearestRun(candidate.point->concurrency));
        if (candidate.compute)
            std::ranges::copy(candidate.compute->results, std::back_inserter(results));
    }
    return eachOnce(std::move(results));
}

std::vector<const Result*> resultsUsed(const Answer& answer)
{
    std::vector<const Result*> results = resultsUsed(answer.comparison);
    for (const CategoryScores& scores : answer.scores()) {
        if (const ScoreSet* set = scores.shown())
            std::ranges::copy(set->results(), std::back_inserter(results));
    }
    return eachOnce(std::move(results));
}

std::vector<const Price*> pricesUsed(const Comparison& comparison)
{
    std::vector<const Price*> prices;
    prices.reserve(comparison.candidates.size());
    for (const Candidate& candidate : comparison.candidates)
        prices.push_back(candidate.price.quote);
    return eachOnce(std::move(prices));
}

std::pair<int, int> crossoverPair(const Study& study, const Comparison& comparison)
{
    const std::vector<int> byCost = comparison.contendersByCost();
    const auto chosen = [&](std::optional<int> place) {
        return place && *place <= std::ssize(byCost) ? *place - 1 : -1;
    };
    const auto cheapestBut = [&](int taken) { return byCost[byCost[0] == taken ? 1 : 0]; };
    const int first = chosen(study.view.firstOfPair);
    const int second = chosen(study.view.secondOfPair);
    if (first >= 0)
        return {first, second < 0 || second == first ? cheapestBut(first) : second};
    if (second >= 0)
        return {cheapestBut(second), second};
    return std::minmax(byCost[0], byCost[1]);
}

} // namespace steelyard
