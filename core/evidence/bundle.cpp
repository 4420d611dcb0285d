#include "core/evidence/bundle.h"

#include "core/base/files.h"
#include "core/results/packed_results.h"

#include <QFile>
#include <nlohmann/json.hpp>

namespace steelyard
{

Bundle Bundle::fromFolder(const QString& folder)
{
    const QString packed = folder + "/evidence.packed";
    Bundle bundle{.folder = folder,
                  .catalog = Catalog::fromFolder(folder + "/catalog"),
                  .published = QFile::exists(packed) ? unpackResults(readFile(packed))
                                                     : resultSetFromFolder(folder + "/evidence")};
    const QString calibration = "calibration/calibration.json";
    bundle.calibration = calibrationFromJson(JsonFields(bundle.document(calibration), calibration));
    const QString training = "calibration/training.json";
    bundle.calibration.training = trainingCalibrationFromJson(JsonFields(bundle.document(training), training));
    const QString llamaCpp = "calibration/llama-cpp.json";
    bundle.calibration.llamaCpp = llamaCppCalibrationFromJson(JsonFields(bundle.document(llamaCpp), llamaCpp));
    for (const Result& result : bundle.published.results) {
        if (result.provenance.date > bundle.date && result.isServingPoint())
            bundle.date = result.provenance.date;
    }
    return bundle;
}

Json Bundle::document(const QString& path) const
{
    return parseJson(readFile(folder + u'/' + path), folder + u'/' + path);
}

QString shippedBundleFolder()
{
    return qEnvironmentVariable("STEELYARD_BUNDLE", ":");
}

const Bundle& shippedBundle()
{
    static const Bundle bundle = Bundle::fromFolder(shippedBundleFolder());
    return bundle;
}

} // namespace steelyard
