#pragma once

#include "core/results/result.h"

namespace steelyard
{

/// The one list of a result's stored fields, so that reading and writing cannot drift apart. It leaves out those
/// that are no single value: metrics, notes, details and the training setup.
template <typename ResultType, typename Visitor>
void visitResultFields(ResultType& result, const Visitor& visit)
{
    visit("category", result.category, categories);
    visit("suite", result.suite);
    visit("release", result.release);
    visit("workload", result.workload);
    visit("score_metric", result.scoreMetric);
    visit("model", result.model);
    visit("precision", result.precision, precisions);
    visit("weight_format", result.weightFormat);
    visit("kv_precision", result.kvPrecision, precisions);
    visit("input_tokens", result.inputTokens);
    visit("output_tokens", result.outputTokens);
    visit("concurrency", result.concurrency);
    visit("load", result.load, loads);
    visit("valid", result.valid);

    auto& executor = result.executor;
    visit("device", executor.device);
    visit("device_name", executor.deviceName);
    visit("gpus", executor.gpus);
    visit("nodes", executor.nodes);
    visit("system", executor.system);
    visit("engine", executor.engine);
    visit("engine_version", executor.engineVersion);
    visit("driver", executor.driver);
    visit("runtime", executor.runtime);
    visit("tensor_parallel", executor.tensorParallel);
    visit("expert_parallel", executor.expertParallel);
    visit("pipeline_parallel", executor.pipelineParallel);
    visit("data_parallel_attention", executor.dataParallelAttention);
    visit("disaggregated", executor.disaggregated);
    visit("speculative", executor.speculative);
    visit("workers", executor.workers);
    visit("max_batch", executor.maxBatch);
    visit("prefill_workers", executor.prefillWorkers);
    visit("prefill_gpus_per_worker", executor.prefillGpus);
    visit("prefill_expert_parallel", executor.prefillExpertParallel);
    visit("prefill_data_parallel_attention", executor.prefillDataParallelAttention);
    visit("draft_tokens", executor.draftTokens);
    visit("accepted_length", executor.acceptedLength);

    auto& provenance = result.provenance;
    visit("evidence", provenance.evidence, evidenceKinds);
    visit("source", provenance.source);
    visit("url", provenance.url);
    visit("submitter", provenance.submitter);
    visit("date", provenance.date);
    visit("tuning", provenance.tuning);
    visit("result_id", provenance.resultId);
    visit("division", provenance.division);
    visit("availability", provenance.availability);
    visit("file", provenance.file);
}

} // namespace steelyard
