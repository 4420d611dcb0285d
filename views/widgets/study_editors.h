#pragma once

#include "views/widgets/field_editor.h"

class QFormLayout;

namespace steelyard
{

class Workspace;
struct Answer;

using ChoiceSource = std::function<FieldEditor::Choices(const Answer&)>;

/// An editor that edits and follows one field of the workspace's study. With `choices` it offers those.
FieldEditor* makeStudyEditor(Workspace& workspace, const QString& fieldId, const ChoiceSource& choices = {},
                             QWidget* parent = nullptr);
/// The same for a field of one contender.
FieldEditor* makeContenderEditor(Workspace& workspace, int contender, const QString& fieldId,
                                 const ChoiceSource& choices = {});

/// Captions on the left, editors on the right.
QFormLayout* makeForm(QWidget* parent);
void addFormRow(QFormLayout* form, FieldEditor* editor);
void addStudyRows(QFormLayout* form, Workspace& workspace, const QString& group);

/// A button that folds a form away. `fill` runs when it first opens.
QWidget* makeFold(const QString& title, std::function<void(QFormLayout*)> fill);

} // namespace steelyard
