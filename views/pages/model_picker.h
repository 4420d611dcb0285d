#pragma once

namespace steelyard
{

class FieldEditor;
class Workspace;

/// Offers the catalogue's models, those that only imported results name, a config.json, and a model given by its size.
FieldEditor* makeModelPicker(Workspace& workspace, QWidget* parent);

} // namespace steelyard
