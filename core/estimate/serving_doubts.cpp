#include "core/estimate/serving_doubts.h"

#include "core/estimate/calibration.h"

#include <numbers>

namespace steelyard
{
namespace
{

constexpr double usualWidening = 0.15;

/// The physics are trusted to a factor of two beyond the measured extremes.
double doublingsBeyond(double value, double least, double most)
{
    return std::max({0.0, std::log2(least / value) - 1, std::log2(value / most) - 1});
}

void addNovelties(std::vector<Doubt>& doubts, const Deployment& deployment, const MemoryPlan& plan,
                  const Calibration& calibration)
{
    const Model& model = *deployment.model;
    const Device& device = *deployment.device;
    const auto addIf = [&](bool applies, Doubt::Kind kind, double widening = usualWidening) {
        if (applies)
            doubts.push_back({kind, widening});
    };
    // Kernels that nobody has tuned often run at half the speed that the physics allow.
    constexpr double untuned = std::numbers::ln2;
    const Precision precision = deployment.precision;
    const bool onAmd = device.vendor == u"AMD";
    const bool vendorIsFitted = calibration.serving.contains("vendor/" + device.vendor.toLower());
    addIf(2 * model.parameters() < calibration.limits.leastParameters, Doubt::NewModelSize);
    addIf(std::ranges::count(model.recurrent, Recurrence::StateSpace, &RecurrentLayers::recurrence) > 0,
          Doubt::NewAttention);
    addIf(weightFormatOf(deployment)->ggufFileType.has_value(), Doubt::NewGguf, untuned);
    addIf(model.assumedShape, Doubt::NewShape);
    addIf(precision == Precision::Int8 || (precision == Precision::Int4 && !model.experts), Doubt::NewIntegerWeights);
    addIf(onAmd && precision == Precision::Int4, Doubt::NewInt4OnAmd, untuned);

    addIf(plan.layout.stages > 1, Doubt::NewPipeline, 2 * usualWidening);
    addIf(plan.layout.tensor > calibration.limits.mostGpus, Doubt::NewTensorSize);

    addIf(vendorIsFitted && !isArchitectureFitted(device, calibration), Doubt::NewArchitecture);
    addIf(!vendorIsFitted, Doubt::NewVendor, untuned);
    addIf(!model.warnings.isEmpty() && !model.assumedShape, Doubt::AssumedModel);
    addIf(device.lacks(precision), Doubt::UnpackedWeights, 0);
    for (const Technique technique : techniquesOf(deployment)) {
        if (!isKnownToRun(*deployment.engine, technique, device))
            doubts.push_back({.kind = Doubt::UnknownTechnique,
                              .widening = usualWidening,
                              .figure = static_cast<double>(technique),
                              .engine = deployment.engine});
    }
    if (deployment.speculation && !deployment.speculation->acceptedLength && !acceptanceOf(model).isPublishedFor(model))
        doubts.push_back(
            {.kind = Doubt::AssumedAcceptance, .widening = usualWidening, .figure = tokensPerStep(deployment)});
}

/// Its own runs cover GGUF's formats, split layers and most kinds of model, but no CPU.
void addNoveltiesOfLlamaCpp(std::vector<Doubt>& doubts, const Deployment& deployment, const MemoryPlan& plan,
                            const Calibration& calibration)
{
    const Model& model = *deployment.model;
    doubts.push_back({.kind = Doubt::LlamaCppEstimate,
                      .figure = deployment.decode.maxBatch ? 0.0 : std::min(*plan.maxSequences, plan.largestBatch)});
    if (!calibration.llamaCpp.layers.contains("vendor/" + deployment.device->vendor.toLower()))
        doubts.push_back({Doubt::NewVendor, std::numbers::ln2});
    constexpr double leastFittedParameters = 3.9e9;
    if (2 * model.parameters() < leastFittedParameters)
        doubts.push_back({Doubt::NewModelSize, usualWidening});
    if (model.assumedShape || !model.warnings.isEmpty())
        doubts.push_back({model.assumedShape ? Doubt::NewShape : Doubt::AssumedModel, usualWidening});
}

/// What the estimate assumes beyond the engine's defaults. A run shows that a tight fit works, but not how to get it.
void addEngineSettings(std::vector<Doubt>& doubts, const Deployment& deployment, const MemoryPlan& plan, bool hasRun)
{
    const Engine* engine = deployment.engine;
    if (plan.raisedLimit || (plan.isTight && !hasRun)) {
        doubts.push_back({.kind = Doubt::TightFit,
                          .widening = plan.raisedLimit && !hasRun ? usualWidening : 0,
                          .figure = plan.raisedLimit ? plan.memoryShare : 0,
                          .engine = engine});
    }
    const Checkpoint* served = servedCheckpoint(deployment);
    if (plan.kvPrecision == Precision::Fp8 && !(served && served->kvPrecision == Precision::Fp8))
        doubts.push_back({.kind = Doubt::Fp8Cache, .engine = engine});
    const WeightFormat& format = *weightFormatOf(deployment);
    if (!served && !hasRun && format.bitsPerWeight < 8 && !format.ggufFileType && !engine->isLlamaCpp())
        doubts.push_back({Doubt::AssumedRecipe});
    if (deployment.memoryPercent)
        doubts.push_back({.kind = Doubt::MemorySetting, .figure = plan.memoryShare, .engine = engine});
    else if (deployment.device->unifiedMemory)
        doubts.push_back({Doubt::UnifiedMemory});
}

} // namespace

bool isArchitectureFitted(const Device& device, const Calibration& calibration)
{
    return calibration.serving.contains("architecture/" + device.architecture);
}

std::vector<Doubt> doubtsOfEstimate(const Deployment& deployment, const Traffic& traffic, const MemoryPlan& plan,
                                    const Calibration& calibration, bool hasRun, double closeness)
{
    std::vector<Doubt> doubts;
    if (deployment.device->status == Availability::Announced)
        doubts.push_back({Doubt::Projection, 2 * usualWidening});
    const MeasuredLimits& limits = calibration.limits;
    const double beyond = std::hypot(doublingsBeyond(traffic.inputTokens, limits.leastInput, limits.mostInput),
                                     doublingsBeyond(traffic.outputTokens, limits.leastOutput, limits.mostOutput));
    if (beyond > 0 && closeness < 0.95)
        doubts.push_back({Doubt::NewLengths, usualWidening * beyond * (1 - closeness)});
    if (!hasRun)
        (deployment.engine->isLlamaCpp() ? addNoveltiesOfLlamaCpp : addNovelties)(doubts, deployment, plan,
                                                                                  calibration);
    addEngineSettings(doubts, deployment, plan, hasRun);
    if (const auto context = deployment.model->maxContext;
        context && traffic.inputTokens + traffic.outputTokens > *context)
        doubts.push_back({.kind = Doubt::BeyondContext, .figure = 1.0 * *context});
    // On the only replays with long cached prompts, of 100,000 tokens, real throughput was 2.3 times lower.
    const double longCached = 0.75 * std::min(1.0, traffic.inputTokens / 100'000);
    if (traffic.prefixHitPercent > 0)
        doubts.push_back({Doubt::PrefixCache, (usualWidening + longCached) * traffic.prefixHitPercent / 100});
    return doubts;
}

} // namespace steelyard
