#include "views/pages/model_picker.h"

#include "core/analysis/answer.h"
#include "core/catalog/weight_format.h"
#include "core/fetch/download.h"
#include "core/fetch/hub_model.h"
#include "core/study/study_fields.h"
#include "views/widgets/background_task.h"
#include "views/widgets/field_editor.h"
#include "views/widgets/theme.h"
#include "views/widgets/workspace.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QLabel>
#include <QProgressBar>
#include <QProgressDialog>
#include <QRegularExpression>

namespace steelyard
{
namespace
{

// No model's ID holds a line break.
const QString filesChoice = QStringLiteral("\nfiles");
const QString hubChoice = QStringLiteral("\nhub");
const QString sizeChoice = QStringLiteral("\nsize");

/// The word with which its name begins: "Qwen" for Qwen3.5 27B. `Model::family` would file Qwen3 under Llama.
QString familyNameOf(const Model& model)
{
    static const QRegularExpression firstWord("^[A-Za-z]+(-[a-z]+)?");
    const bool isOwn = model.assumedShape || model.id.contains(u':');
    const QString word = isOwn ? QString() : firstWord.match(model.name).captured();
    return word.isEmpty() ? QString("Your own") : word;
}

FieldEditor::Choices modelChoices(const Answer& answer)
{
    const auto inAlphabet = [](const QString& a, const QString& b) { return a.compare(b, Qt::CaseInsensitive) < 0; };
    std::map<QString, FieldEditor::Choices, decltype(inAlphabet)> families;
    for (const Model& model : answer.catalog().models())
        families[familyNameOf(model)].emplace_back(model.id, model.name);
    FieldEditor::Choices unsized;
    for (const QString& name : answer.evidence->measuredModels()) {
        if (!answer.catalog().model(name))
            unsized.emplace_back(name, name + " (measurements only)");
    }

    FieldEditor::Choices choices{{filesChoice, "From a config.json or a GGUF file…"},
                                 {hubChoice, "From Hugging Face…"},
                                 {sizeChoice, "By its size…"}};
    const auto addGroup = [&](const QString& heading, const FieldEditor::Choices& models) {
        if (!models.empty())
            choices.emplace_back(QString(), heading);
        choices.insert(choices.end(), models.begin(), models.end());
    };
    for (const auto& [family, models] : families)
        addGroup(family, models);
    addGroup("Of unknown shape", unsized);
    return choices;
}

/// What `resolveOrFetchModel` takes; empty if the user cancels.
QString askForModel(const QString& how, QWidget* parent)
{
    if (how == filesChoice)
        return QFileDialog::getOpenFileName(parent, "A checkpoint's config.json, or a GGUF file", {},
                                            "Models (*.json *.gguf *.safetensors);;All files (*)");
    if (how == hubChoice) {
        const QString name =
            QInputDialog::getText(
                parent, "Model from Hugging Face",
                QString("Steelyard downloads the model's config and the headers of its weights\nfrom %1, "
                        "unless the local cache has them.\n\nRepository, such as Qwen/Qwen3-32B:")
                    .arg(describeAddress(QUrl(hubEndpoint()))))
                .trimmed();
        return name.isEmpty() || namesHubModel(name) ? name : "hf:" + name;
    }
    return QInputDialog::getText(parent, "Model by its size",
                                 "Parameters, such as 70b, or 1t-a32b for a mixture with 32 billion active:")
        .trimmed();
}

/// A model is served as it ships, or as its name states. Most ship in 16 bits, which says little about how they are
/// served, so for those a precision stays unless it came with the model before.
Precision precisionFor(const Model& model, const QString& nameAsked, const Workspace& workspace)
{
    const Question& before = workspace.study().question;
    const Model* previous = workspace.catalog().model(before.model);
    const Precision shipped = shippedWeights(model, nameAsked).precision;
    const bool cameWithPrevious = previous && shippedWeights(*previous).precision == before.precision;
    return !isSixteenBit(shipped) || cameWithPrevious || model.id.contains(u':') ? shipped : before.precision;
}

void pickModel(const Model& model, const QString& nameAsked, Workspace& workspace, QWidget* parent)
{
    const Model* known = workspace.catalog().model(model.id);
    const Precision precision = precisionFor(model, nameAsked, workspace);
    if (known && *known == model) {
        workspace.edit("Model", [&](Study& study) {
            study.question.model = model.id;
            study.question.precision = precision;
        });
        return;
    }
    workspace.useModel(model, precision);
    if (!model.warnings.isEmpty())
        showProblem(parent, "Model read with warnings", model.warnings.join(u'\n'));
}

/// Shows each address while it is contacted, until the task ends or the user cancels it.
void showDownload(BackgroundTask& task, QWidget* parent)
{
    auto* dialog = new QProgressDialog({}, "Cancel", 0, 0, parent->window());
    dialog->setWindowTitle("Model from Hugging Face");
    QLabel* label = makeLabel("Looking for the model…");
    label->setWordWrap(false);
    dialog->setLabel(label);
    auto* bar = new QProgressBar;
    bar->setTextVisible(false);
    dialog->setBar(bar);
    dialog->setFixedWidth(dialog->fontMetrics().height() * 42);
    // The bar is set directly, because QProgressDialog::setValue() runs the event loop of a modal dialog.
    QObject::connect(
        &task, &BackgroundTask::progressed, dialog, [=](qint64 done, qint64 total, const QString& address) {
            label->setText(label->fontMetrics().elidedText("Fetching " + address, Qt::ElideMiddle, label->width()));
            bar->setMaximum(static_cast<int>(total));
            bar->setValue(static_cast<int>(done));
        });
    QObject::connect(dialog, &QProgressDialog::canceled, &task, &BackgroundTask::cancel);
    QObject::connect(dialog, &QDialog::rejected, &task, &BackgroundTask::cancel);
    QObject::connect(&task, &BackgroundTask::stopped, dialog, &QObject::deleteLater);
    dialog->setWindowModality(Qt::WindowModal);
    dialog->show();
}

} // namespace

FieldEditor* makeModelPicker(Workspace& workspace, QWidget* parent)
{
    auto* editor = new FieldEditor(FieldEditor::asChoice(studyField("model")), parent);
    editor->makeSearchable();
    const auto follow = [editor, &workspace] {
        editor->setChoices(modelChoices(*workspace.answer()));
        editor->setValue(workspace.study().question.model);
    };
    follow();
    QObject::connect(&workspace, &Workspace::answerChanged, editor, follow);

    auto* reading = new BackgroundTask(editor);
    QObject::connect(reading, &BackgroundTask::failed, editor,
                     [editor](const QString& message) { showProblem(editor, "Model", message); });
    QObject::connect(editor, &FieldEditor::edited, editor, [=, &workspace](const QVariant& value) {
        const QString choice = value.toString();
        const AnswerPtr answer = workspace.answer();
        reading->cancel();
        if (const Model* model = answer->catalog().model(choice)) {
            pickModel(*model, {}, workspace, editor);
            return;
        }
        if (answer->evidence->measuredModels().contains(choice)) {
            workspace.edit("Model", [&](Study& study) { study.question.model = choice; });
            return;
        }
        const QString text = choice.startsWith(u'\n') ? askForModel(choice, editor) : choice;
        follow();
        if (text.isEmpty())
            return;
        if (namesHubModel(text))
            showDownload(*reading, editor);
        reading->start([=, &workspace](const Progress& progress) -> BackgroundTask::Delivery {
            return [=, &workspace, model = resolveOrFetchModel(answer->catalog(), text, progress)] {
                pickModel(model, text, workspace, editor);
            };
        });
    });
    return editor;
}

} // namespace steelyard
