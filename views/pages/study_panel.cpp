#include "views/pages/study_panel.h"

#include "core/analysis/answer.h"
#include "core/study/study_fields.h"
#include "views/pages/contender_card.h"
#include "views/pages/device_search.h"
#include "views/pages/model_picker.h"
#include "views/pages/preset_button.h"
#include "views/widgets/study_editors.h"
#include "views/widgets/theme.h"
#include "views/widgets/workspace.h"

#include <QFormLayout>
#include <QLabel>
#include <QSlider>

namespace steelyard
{
namespace
{

FieldEditor::Choices priceListChoices(const Answer& answer)
{
    const auto& candidates = answer.comparison.candidates;
    std::vector<std::pair<qsizetype, const PriceList*>> lists;
    for (const PriceList& list : answer.evidence->priceLists()) {
        const auto covered = std::ranges::count_if(
            candidates, [&](const Candidate& candidate) { return list.quote(candidate.device->gpuId()); });
        if (covered > 0)
            lists.emplace_back(covered, &list);
    }
    std::ranges::stable_sort(lists, std::greater(), [](const auto& counted) { return counted.first; });
    FieldEditor::Choices choices;
    for (const auto& [covered, list] : lists) {
        const QString share =
            covered < std::ssize(candidates) ? QString(" (%1 of %2)").arg(covered).arg(candidates.size()) : QString();
        choices.emplace_back(list->source.id(), list->source.label() + share);
    }
    return choices;
}

QSlider* makeSpeedSlider(Workspace& workspace)
{
    constexpr int fastestTokensPerS = 200;
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName("speedSlider");
    slider->setAccessibleName("Speed per user, tokens/s");
    slider->setRange(0, fastestTokensPerS);
    const auto follow = [slider, &workspace] {
        const QSignalBlocker quiet(slider);
        slider->setValue(qRound(workspace.study().question.traffic.limits.minSpeed.value_or(0)));
    };
    follow();
    QObject::connect(&workspace, &Workspace::answerChanged, slider, follow);
    QObject::connect(slider, &QSlider::valueChanged, &workspace, [&workspace](int value) {
        const auto speed = value > 0 ? std::optional<double>(value) : std::nullopt;
        workspace.edit(
            studyField("min_speed").label, [&](Study& study) { study.question.traffic.limits.minSpeed = speed; }, true);
    });
    return slider;
}

/// Widgets made after their neighbours would otherwise come last in the tab order.
void orderTabsFromTop(const QLayout& layout, QWidget*& previous)
{
    for (int index = 0; index < layout.count(); ++index) {
        QLayoutItem* item = layout.itemAt(index);
        QWidget* widget = item->widget();
        if (const QLayout* inner = widget ? widget->layout() : item->layout()) {
            orderTabsFromTop(*inner, previous);
        } else if (widget && (widget->focusPolicy() & Qt::TabFocus) != 0) {
            if (previous)
                QWidget::setTabOrder(previous, widget);
            previous = widget;
        }
    }
}

} // namespace

StudyPanel::StudyPanel(Workspace& workspace, QWidget* parent)
    : QScrollArea(parent),
      m_workspace(workspace),
      m_column(new QVBoxLayout(new QWidget)),
      m_jobColumn(new QVBoxLayout),
      m_cardColumn(new QVBoxLayout),
      m_search(new DeviceSearch(workspace))
{
    setAccessibleName("Study");
    setWidget(m_column->parentWidget());
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(296);
    m_column->setContentsMargins(12, 2, 10, 10);
    m_column->setSpacing(5);
    // Each part is born in its final parent, because a move restyles all of its children.
    addWorkload();
    addContenders();
    addPrices();
    m_column->addStretch();
    connect(&workspace, &Workspace::answerChanged, this, &StudyPanel::follow);
    follow();
}

void StudyPanel::focusDeviceSearch()
{
    ensureWidgetVisible(m_search);
    m_search->setFocus();
}

void StudyPanel::addHeading(const QString& text, QWidget* button)
{
    auto* row = new QHBoxLayout;
    row->setContentsMargins(0, 8, 0, 0);
    row->addWidget(makeLabel(text, TextRole::Heading), 1);
    if (button)
        row->addWidget(button);
    m_column->addLayout(row);
}

void StudyPanel::addWorkload()
{
    addHeading("Workload", makePresetButton(m_workspace));
    QFormLayout* job = makeForm(nullptr);
    m_column->addLayout(job);
    addStudyRows(job, m_workspace, "workload");
    m_modelRow = new QWidget(widget());
    addFormRow(makeForm(m_modelRow), makeModelPicker(m_workspace, m_modelRow));
    m_column->addWidget(m_modelRow);
    m_column->addLayout(m_jobColumn);
}

QWidget* StudyPanel::makeJobInputs(const QString& group)
{
    auto* inputs = new QWidget(widget());
    QFormLayout* form = makeForm(inputs);
    addStudyRows(form, m_workspace, group);
    if (group == jobGroup(Category::Inference))
        form->addRow(QString(), makeSpeedSlider(m_workspace));
    const QString more = group + "_more";
    if (std::ranges::count(studyFields(), more, &FieldInfo::group) > 0)
        form->addRow(
            makeFold("More settings", [this, more](QFormLayout* rest) { addStudyRows(rest, m_workspace, more); }));
    return inputs;
}

void StudyPanel::addContenders()
{
    addHeading("Contenders");
    QLabel* refusal = makeLabel({}, TextRole::Error);
    refusal->setObjectName("deviceRefusal");
    m_column->addLayout(m_cardColumn);
    m_column->addWidget(m_search);
    m_column->addWidget(refusal);
    refusal->hide();
    connect(m_search, &DeviceSearch::refused, refusal, [refusal](const QString& cause) { showText(refusal, cause); });
}

void StudyPanel::addPrices()
{
    addHeading("Prices");
    FieldEditor* source = makeStudyEditor(m_workspace, "price_source", priceListChoices, widget());
    const auto nameDefault = [this, source] {
        const PriceList* list = m_workspace.answer()->comparison.priceList;
        const bool automatic = m_workspace.study().assumptions.priceSource.isEmpty() && list;
        source->setPlaceholder(automatic ? "Auto: " + providerLabel(list->source.provider)
                                         : QString("Auto: the list that covers most"));
    };
    nameDefault();
    connect(&m_workspace, &Workspace::answerChanged, source, nameDefault);
    m_column->addWidget(source);
    QFormLayout* terms = makeForm(nullptr);
    m_column->addLayout(terms);
    addStudyRows(terms, m_workspace, "acquire");
    m_column->addWidget(makeFold("Cost basis and utilisation",
                                 [this](QFormLayout* form) { addStudyRows(form, m_workspace, "pricing"); }));
}

void StudyPanel::follow()
{
    const Study& study = m_workspace.study();
    const QString group = jobGroup(study.question.category);
    const bool grows = !m_jobInputs.contains(group) || m_cards.size() < study.question.contenders.size();
    if (!m_jobInputs.contains(group))
        m_jobColumn->addWidget(m_jobInputs[group] = makeJobInputs(group));
    for (const auto& [name, inputs] : m_jobInputs)
        inputs->setVisible(name == group);
    m_modelRow->setVisible(study.question.category != Category::Compute);

    while (m_cards.size() < study.question.contenders.size())
        m_cardColumn->addWidget(
            m_cards.emplace_back(new ContenderCard(m_workspace, static_cast<int>(m_cards.size()), widget())));
    for (; m_cards.size() > study.question.contenders.size(); m_cards.pop_back()) {
        m_cards.back()->hide();
        m_cards.back()->deleteLater();
    }
    if (QWidget* previous = nullptr; grows)
        orderTabsFromTop(*m_column, previous);
}

} // namespace steelyard
