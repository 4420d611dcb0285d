#include "views/pages/scores_page.h"

#include "core/analysis/answer.h"
#include "core/results/mlperf_notice.h"
#include "views/charts/chart_view.h"
#include "views/sections/scores_section.h"
#include "views/widgets/data_table.h"
#include "views/widgets/study_editors.h"
#include "views/widgets/theme.h"
#include "views/widgets/workspace.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace steelyard
{
namespace
{

FieldEditor::Choices baselineChoices(const Answer& answer)
{
    FieldEditor::Choices choices;
    for (const Candidate& candidate : answer.comparison.candidates) {
        const std::pair choice(candidate.device->gpuId(), answer.catalog().deviceName(candidate.device->gpuId()));
        if (std::ranges::find(choices, choice) == choices.end())
            choices.push_back(choice);
    }
    return choices;
}

} // namespace

ScoresPage::ScoresPage(Workspace& workspace)
    : AnswerPage(workspace),
      m_resultsTitle(makeLabel({}, TextRole::Heading)),
      m_results(makeTable()),
      m_notice(makeLabel({}, TextRole::Muted))
{
    setObjectName("scoresPage");
    m_results->setObjectName("scoreResults");
    FieldEditor* baseline = makeStudyEditor(workspace, "baseline", baselineChoices);
    baseline->setMinimumWidth(170);
    auto* controls = new QHBoxLayout;
    controls->addWidget(baseline->makeCaption());
    controls->addWidget(baseline);
    controls->addWidget(makeStudyEditor(workspace, "per_dollar"));
    QLabel* legend = makeLabel("Bars show the best submissions, whiskers the worst. The categories are never blended.",
                               TextRole::Muted);
    legend->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    controls->addWidget(legend, 1);

    auto* panels = new QHBoxLayout;
    for (const auto& category : categories)
        panels->addWidget(makePanel(category.value), 1);
    column()->addLayout(controls);
    column()->addLayout(panels);
    column()->addWidget(m_resultsTitle);
    column()->addWidget(m_results);
    column()->addWidget(m_notice);
    column()->addStretch();
}

QWidget* ScoresPage::makePanel(Category category)
{
    const Panel& panel = m_panels.emplace_back(Panel{new ChartView, makeLabel({}, TextRole::Warning), makeTable()});
    const QString id = idIn(categories, category);
    panel.chart->setObjectName(id + "Chart");
    panel.note->setObjectName(id + "Note");
    panel.note->setContentsMargins(6, 0, 6, 0);
    panel.releases->setMostVisibleRows(5);
    connect(panel.chart, &ChartView::detailsRequested, this, [this, category] { drillDown(category); });
    auto* results = new QPushButton("Show results");
    results->setObjectName(id + "Results");
    results->setAccessibleName(QString("Show the results behind the %1 score").arg(id));
    connect(results, &QPushButton::clicked, this, [this, category] { drillDown(category); });

    FieldEditor* release = makeStudyEditor(workspace(), id + "_release", [category](const Answer& answer) {
        FieldEditor::Choices choices;
        for (const ScoreSet& set : answer.scoresOf(category).sets)
            choices.emplace_back(set.label(), set.label());
        std::ranges::sort(choices);
        return choices;
    });
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(release, 1);
    buttons->addWidget(results);

    QFrame* card = makeCard();
    card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = new QVBoxLayout(card);
    layout->setContentsMargins(6, 3, 6, 6);
    layout->addWidget(panel.chart);
    layout->addWidget(panel.note);
    layout->addWidget(panel.releases);
    layout->addStretch();
    layout->addLayout(buttons);
    return card;
}

void ScoresPage::present(const AnswerPtr& answer)
{
    for (const CategoryScores& scores : answer->scores()) {
        const Panel& panel = m_panels.at(static_cast<std::size_t>(scores.query.category));
        panel.chart->setFixedHeight(150 + 28 * static_cast<int>(answer->study.question.devices().size()));
        ChartSpec chart = scoreChart(answer, scores);
        recolour(chart, answer->study);
        panel.chart->setChart(std::move(chart));
        showText(panel.note, scores.shown() ? scoreNote(scores, answer->catalog()) : QString());
        panel.releases->setTable(releaseListTable(answer, scores));
        panel.releases->setVisible(panel.releases->table().rows.size() > 1);
    }
    presentResults(answer);
}

void ScoresPage::presentResults(const AnswerPtr& answer)
{
    const ScoreSet* set = answer->scoresOf(m_drilled).shown();
    Table table = set ? scoreResultsTable(answer, *set, true) : Table();
    recolour(table, answer->study);
    m_results->setTable(std::move(table));
    m_results->setVisible(set != nullptr);
    showText(m_resultsTitle, m_results->table().title);
    std::vector<const Result*> shown;
    for (const CategoryScores& scores : answer->scores())
        std::ranges::copy(scores.listedResults(), std::back_inserter(shown));
    showText(m_notice, mlperfNotice(shown));
}

void ScoresPage::drillDown(Category category)
{
    m_drilled = category;
    presentResults(workspace().answer());
    QMetaObject::invokeMethod(this, [this] { ensureWidgetVisible(m_results); }, Qt::QueuedConnection);
}

} // namespace steelyard
