#include "views/widgets/study_editors.h"

#include "core/analysis/answer.h"
#include "core/study/study_fields.h"
#include "views/widgets/workspace.h"

#include <QFormLayout>
#include <QLabel>
#include <QToolButton>

namespace steelyard
{
namespace
{

FieldEditor* makeFollowingEditor(Workspace& workspace, const FieldInfo& field, const ChoiceSource& choices,
                                 const QString& undoName, const std::function<QVariant(const Study&)>& get,
                                 const std::function<void(Study&, const QVariant&)>& set, QWidget* parent = nullptr)
{
    auto* editor = new FieldEditor(choices ? FieldEditor::asChoice(field) : field, parent);
    const auto follow = [editor, &workspace, choices, get] {
        if (choices)
            editor->setChoices(choices(*workspace.answer()));
        editor->setValue(get(workspace.study()));
    };
    follow();
    QObject::connect(&workspace, &Workspace::answerChanged, editor, follow);
    QObject::connect(&workspace, &Workspace::studyReplaced, editor, &FieldEditor::discardTyping);
    const bool typed = !choices && field.kind != FieldInfo::Kind::Choice && field.kind != FieldInfo::Kind::Flag;
    QObject::connect(editor, &FieldEditor::edited, &workspace,
                     [&workspace, undoName, set, typed](const QVariant& value) {
                         workspace.edit(undoName, [&](Study& study) { set(study, value); }, typed);
                     });
    return editor;
}

FieldEditor::Choices entrantChoices(const Answer& answer)
{
    FieldEditor::Choices choices;
    for (const Candidate& candidate : answer.comparison.candidates)
        choices.emplace_back(QString::number(choices.size() + 1), candidate.label);
    return choices;
}

} // namespace

FieldEditor* makeStudyEditor(Workspace& workspace, const QString& fieldId, const ChoiceSource& choices, QWidget* parent)
{
    const Field<Study>& field = studyField(fieldId);
    return makeFollowingEditor(workspace, field, field.namesContender ? ChoiceSource(entrantChoices) : choices,
                               field.label, field.get, field.set, parent);
}

FieldEditor* makeContenderEditor(Workspace& workspace, int contender, const QString& fieldId,
                                 const ChoiceSource& choices)
{
    const Field<Contender>& field = contenderField(fieldId);
    const auto exists = [contender](const Study& study) { return contender < std::ssize(study.question.contenders); };
    return makeFollowingEditor(
        workspace, field, choices, QString("%1 of contender %2").arg(field.label).arg(contender + 1),
        [=, &field](const Study& study) {
            return exists(study) ? field.get(study.question.contenders[contender]) : QVariant();
        },
        [=, &field](Study& study, const QVariant& value) {
            if (exists(study))
                field.set(study.question.contenders[contender], value);
        });
}

QFormLayout* makeForm(QWidget* parent)
{
    auto* form = new QFormLayout(parent);
    form->setContentsMargins({});
    form->setVerticalSpacing(5);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

void addFormRow(QFormLayout* form, FieldEditor* editor)
{
    QLabel* caption = editor->makeCaption();
    if (caption->text().isEmpty()) {
        delete caption;
        form->addRow(editor);
        return;
    }
    // One width, so that the forms of a panel line up.
    caption->setFixedWidth(96);
    caption->setWordWrap(true);
    caption->setMinimumHeight(editor->sizeHint().height());
    form->addRow(caption, editor);
}

void addStudyRows(QFormLayout* form, Workspace& workspace, const QString& group)
{
    for (const FieldInfo& field : studyFields()) {
        if (field.isIn(group))
            addFormRow(form, makeStudyEditor(workspace, field.id, {}, form->parentWidget()));
    }
}

QWidget* makeFold(const QString& title, std::function<void(QFormLayout*)> fill)
{
    auto* fold = new QWidget;
    auto* button = new QToolButton(fold);
    auto* content = new QWidget(fold);
    auto* layout = new QVBoxLayout(fold);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addWidget(button);
    layout->addWidget(content);
    content->hide();
    button->setProperty("role", QString("quiet"));
    button->setText("▸ " + title);
    button->setAccessibleName(title);
    button->setCheckable(true);
    QObject::connect(button, &QToolButton::toggled, content, [=, fill = std::move(fill)](bool open) {
        if (!content->layout()) {
            fill(makeForm(content));
            QWidget* previous = button;
            for (FieldEditor* editor : content->findChildren<FieldEditor*>())
                QWidget::setTabOrder(std::exchange(previous, editor), editor);
        }
        content->setVisible(open);
        button->setText((open ? QString("▾ ") : QString("▸ ")) + title);
    });
    return fold;
}

} // namespace steelyard
