#include "tools/cli/workload/timing.h"

#include <algorithm>
#include <cmath>

#include "engine/base/status.h"
#include "tools/cli/workload/stopwatch.h"

namespace tarn {
namespace {

// Enough for a steady median; every profiled run keeps a sample of every step.
constexpr int kMaxProfiledRuns = 200;

// The value below which `fraction` of the samples lie, interpolated linearly.
// There must be a sample.
double Quantile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  const double position = fraction * (samples.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(samples[below],
                   samples[std::min(below + 1, samples.size() - 1)],
                   position - below);
}

std::vector<TensorView> ViewsOf(absl::Span<const Tensor> tensors) {
  std::vector<TensorView> views;
  for (const Tensor& tensor : tensors) views.push_back(tensor.view());
  return views;
}

// The share of its largest work that a step did in the last run. That follows
// the operand that shrank the most.
double ShareOfBound(const Session& session, const Step& step) {
  double share = 1;
  for (const auto* operands : {&step.inputs, &step.outputs}) {
    for (const Placement& operand : *operands) {
      const auto largest = static_cast<double>(ElementCount(operand.dims));
      if (largest == 0) continue;
      share = std::min(share, ElementCount(session.ShapeOf(operand)) / largest);
    }
  }
  return share;
}

// Every run finds the caches as long as the first did.
absl::Status RunAndCutBack(Session& session,
                           absl::Span<const TensorView> inputs,
                           absl::Span<const TensorView> outputs,
                           std::vector<Dims>& shapes,
                           absl::Span<double> step_seconds = {}) {
  const int64_t length = session.state().length();
  TARN_RETURN_IF_ERROR(session.RunBounded(
      inputs, outputs, absl::MakeSpan(shapes), step_seconds));
  return session.state().length() > length ? session.state().Truncate(length)
                                           : absl::OkStatus();
}

absl::StatusOr<std::vector<StepTiming>> Profile(
    Session& session, absl::Span<const TensorView> inputs,
    absl::Span<const TensorView> outputs, int runs) {
  const std::vector<Step>& steps = session.plan().steps;
  std::vector<Dims> shapes(outputs.size());
  std::vector<double> seconds(steps.size());
  std::vector<std::vector<double>> samples(steps.size());
  for (int run = 0; run < runs; ++run) {
    TARN_RETURN_IF_ERROR(RunAndCutBack(session, inputs, outputs, shapes,
                                       absl::MakeSpan(seconds)));
    for (size_t i = 0; i < steps.size(); ++i) samples[i].push_back(seconds[i]);
  }

  double total = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    total += seconds[i] = Quantile(samples[i], 0.5);
  }
  // A step can be shorter than a tick of the clock.
  const auto ratio = [](double a, double b) { return b > 0 ? a / b : 0; };
  std::vector<StepTiming> timings;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const double billionths = ShareOfBound(session, step) * 1e-9;
    timings.push_back(
        {.step = &step,
         .output_dims =
             step.outputs.empty() ? Dims() : session.ShapeOf(step.outputs[0]),
         .median_ms = seconds[i] * 1e3,
         .share = ratio(seconds[i], total),
         .gflop_per_s = ratio(step.flops * billionths, seconds[i]),
         .gb_per_s = ratio(step.bytes * billionths, seconds[i])});
  }
  return timings;
}

}  // namespace

absl::StatusOr<Timing> TimeSession(Session& session,
                                   absl::Span<const Tensor> inputs,
                                   const TimingOptions& options) {
  std::vector<Tensor> outputs;
  for (const Port& port : session.plan().outputs) {
    TARN_ASSIGN_OR_RETURN(outputs.emplace_back(),
                          Tensor::Allocate(port.dtype, port.dims));
  }
  const std::vector<TensorView> input_views = ViewsOf(inputs);
  const std::vector<TensorView> output_views = ViewsOf(outputs);
  std::vector<Dims> shapes(outputs.size());

  for (int run = 0; run < options.warmup; ++run) {
    TARN_RETURN_IF_ERROR(
        RunAndCutBack(session, input_views, output_views, shapes));
  }
  std::vector<double> milliseconds(options.runs);
  for (double& sample : milliseconds) {
    const Stopwatch stopwatch;
    TARN_RETURN_IF_ERROR(
        RunAndCutBack(session, input_views, output_views, shapes));
    sample = stopwatch.seconds() * 1e3;
  }

  Timing timing{.runs = options.runs,
                .median_ms = Quantile(milliseconds, 0.5),
                .min_ms = Quantile(milliseconds, 0),
                .p90_ms = Quantile(milliseconds, 0.9)};
  for (const Step& step : session.plan().steps)
    timing.flops += step.flops * ShareOfBound(session, step);
  if (options.profile) {
    TARN_ASSIGN_OR_RETURN(timing.steps,
                          Profile(session, input_views, output_views,
                                  std::min(options.runs, kMaxProfiledRuns)));
  }
  return timing;
}

}  // namespace tarn
