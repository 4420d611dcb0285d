#pragma once

#include "core/catalog/catalog.h"
#include "core/estimate/calibration.h"
#include "core/results/result_file.h"

namespace steelyard
{

/// All that ships with a release and that answers rest on, as one dated value.
struct Bundle {
    QString folder;
    Date date; ///< of its newest serving run: estimates are for the software of that day
    Catalog catalog;
    ResultSet published;
    Calibration calibration;

    /// Reads catalog/, calibration/ and evidence/ of the folder, or the last as the build has packed it.
    /// Throws InputError.
    static Bundle fromFolder(const QString& folder);
    /// A file that few answers need, such as "market/claims.json".
    Json document(const QString& path) const;
};

/// $STEELYARD_BUNDLE if that is set, else the folder that is compiled into the program.
QString shippedBundleFolder();
/// Read once, by the thread that asks first. The program's entry points pass it on.
const Bundle& shippedBundle();

} // namespace steelyard
