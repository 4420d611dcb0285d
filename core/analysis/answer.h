#pragma once

#include "core/analysis/scores.h"
#include "core/decide/comparison.h"
#include "core/evidence/evidence.h"

namespace steelyard
{

/// Another GPU count that would serve a contender better than the one that it was given.
struct CountSuggestion {
    int contender = 0;
    Candidate candidate; ///< at the contender's price

    void applyTo(Study& study) const;
};

/// What window, report and terminal present: a study's comparison and scores, with the evidence that they point into.
struct Answer {
    using Scores = std::array<CategoryScores, categories.size()>;

    /// Throws InputError for a device that the catalogue lacks.
    Answer(Study asked, EvidencePtr snapshot, const Progress& progress = {});
    /// The same without a search of the best software or a simulation, for whoever cannot wait. A study that asks for
    /// the best software is answered with the deployments that `earlier` found, or else plainly.
    static Answer withoutSearch(Study asked, EvidencePtr snapshot, const Answer* earlier);

    Study study;
    EvidencePtr evidence;
    Comparison comparison;
    std::vector<CountSuggestion> suggestions;
    /// For a serving study with plain software: the same comparison with the best.
    std::optional<Comparison> atBest;
    /// Whether a search is still owed. With the best software or a simulation, the comparison is then a stand-in.
    bool lacksSearch = false;

    bool isStandIn() const
    {
        return lacksSearch && (study.question.software == Software::Best || study.question.needsSimulation());
    }

    const Catalog& catalog() const { return evidence->catalog(); }
    const QString& label(int contender) const { return comparison.candidates[contender].label; }
    /// Worked out when first asked for, since the decision needs none.
    const Scores& scores() const { return m_scores.get(); }
    const CategoryScores& scoresOf(Category category) const { return scores().at(static_cast<std::size_t>(category)); }
    /// Whether the suggestion would cost no more than the leader does at its own best count.
    bool catchesLeader(const CountSuggestion& suggestion) const;

private:
    Answer() = default;
    void complete(const Progress& progress = {});

    std::shared_future<Scores> m_scores;
};

/// The answer itself, unless it lacks its search.
std::shared_ptr<const Answer> withItsSearch(std::shared_ptr<const Answer> answer, const Progress& progress = {});

/// The measurements that are drawn or compared, and the quotes in use, each once.
std::vector<const Result*> resultsUsed(const Comparison& comparison);
std::vector<const Result*> resultsUsed(const Answer& answer);
std::vector<const Price*> pricesUsed(const Comparison& comparison);

/// The two contenders whose crossover is shown: the study's choice, and where that is open the cheapest. It needs two.
std::pair<int, int> crossoverPair(const Study& study, const Comparison& comparison);

} // namespace steelyard
