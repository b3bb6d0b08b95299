#include "tools/cli/bench.h"

#include <cstdint>
#include <random>
#include <vector>

#include "absl/strings/str_format.h"
#include "engine/base/quote.h"
#include "tools/cli/bench_report.h"
#include "tools/cli/json.h"
#include "tools/cli/machine_limits.h"
#include "tools/cli/stopwatch.h"
#include "tools/cli/table.h"

namespace tarn {
namespace {

// Floats lie in [-1, 1) and bytes take any value. Wider integers are usually
// indices or masks, for which 0 and 1 are the safest.
absl::StatusOr<Tensor> SeededTensor(const Port& port, std::mt19937& random) {
  TARN_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(port.dtype, port.dims));
  VisitDType(port.dtype, [&]<class T>(T) {
    for (T& element : absl::MakeSpan(tensor.mutable_data<T>(), tensor.size())) {
      if constexpr (IsFloat(kDTypeOf<T>)) {
        element =
            static_cast<T>(static_cast<float>(random() >> 8) * 0x1p-23F - 1);
      } else {
        element = static_cast<T>(
            random() % (IsInteger(kDTypeOf<T>) && sizeof(T) == 1 ? 256 : 2));
      }
    }
  });
  return tensor;
}

absl::StatusOr<std::vector<Tensor>> GatherInputs(const Workload& workload,
                                                 const Plan& plan) {
  std::mt19937 random;
  std::vector<Tensor> inputs;
  for (const Port& port : plan.inputs) {
    const Tensor* given = workload.Input(port.name);
    TARN_ASSIGN_OR_RETURN(inputs.emplace_back(),
                          given ? *given : SeededTensor(port, random));
  }
  return inputs;
}

std::string DescribeSteps(const std::vector<StepTiming>& steps) {
  Table table("rrrrllll");
  table.AddRow(
      {"ms", "share", "GFLOP/s", "GB/s", "op", "kernel", "output", "node"});
  for (const StepTiming& timed : steps) {
    const Step& step = *timed.step;
    table.AddRow({absl::StrFormat("%.3f", timed.median_ms),
                  absl::StrFormat("%.1f%%", timed.share * 100),
                  absl::StrFormat("%.1f", timed.gflop_per_s),
                  absl::StrFormat("%.1f", timed.gb_per_s), step.op, step.kernel,
                  step.outputs.empty() ? "" : ToString(step.outputs[0].dims),
                  Escape(step.node)});
  }
  return table.Render();
}

std::string DescribeLimits(const BenchReport& report) {
  if (!report.limits) return "";
  const auto [gflop_per_s, gb_per_s] = *report.limits;
  return absl::StrFormat(
      "one core: peak %.1f GFLOP/s  memory %.1f GB/s\n"
      "at peak %.3f ms  for %.3g GFLOP\n",
      gflop_per_s, gb_per_s, report.flops / 1e6 / gflop_per_s / report.threads,
      report.flops / 1e9);
}

std::string Describe(const BenchReport& report) {
  const Timing& timing = report.timing;
  return absl::StrFormat(
      "%smedian %.3f ms  min %.3f ms  p90 %.3f ms\nload %.1f ms  arena %s  "
      "runs %d  threads %d  %s\n",
      timing.steps ? DescribeSteps(*timing.steps) : "", timing.median_ms,
      timing.min_ms, timing.p90_ms, report.load_ms,
      FormatBytes(report.arena_bytes), timing.runs, report.threads,
      report.instruction_set);
}

}  // namespace

absl::StatusOr<std::string> BenchCommand(
    const WorkloadOptions& workload_options, const BenchOptions& options) {
  TARN_ASSIGN_OR_RETURN(const Workload workload,
                        Workload::Open(workload_options));
  const Stopwatch planning;
  TARN_ASSIGN_OR_RETURN(Session session, workload.MakeSession());
  BenchReport report{
      .load_ms = (workload.load_seconds() + planning.seconds()) * 1e3,
      .arena_bytes = session.plan().ArenaBytes(workload_options.threads),
      .threads = workload_options.threads,
      .instruction_set = InstructionSet()};

  TARN_ASSIGN_OR_RETURN(
      const std::vector<Tensor> inputs,
      workload.InModel(GatherInputs(workload, session.plan())));
  TARN_ASSIGN_OR_RETURN(report.timing, workload.InModel(TimeSession(
                                           session, inputs, options.timing)));
  for (const Step& step : session.plan().steps)
    report.flops += static_cast<double>(step.flops);
  if (options.timing.profile) {
    TARN_ASSIGN_OR_RETURN(report.limits, MeasureMachineLimits());
  }
  return options.json ? ToJson(report)
                      : Describe(report) + DescribeLimits(report);
}

}  // namespace tarn
