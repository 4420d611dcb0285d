#pragma once

#include "core/results/result_file.h"

namespace steelyard
{

/// The form in which the build compiles the bundled results into the program, whose every start waits for them. Each
/// row holds only the fields in which it differs from the row before. It is no stored format: only the build that wrote
/// it can read it.
QByteArray packResults(const ResultSet& set);
ResultSet unpackResults(const QByteArray& packed);

} // namespace steelyard
