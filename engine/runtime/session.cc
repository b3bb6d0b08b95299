#include "engine/runtime/session.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/tensor/layout.h"

namespace tarn {
namespace {

using Region = Placement::Region;

absl::Status CheckBuffer(const Port& port, const TensorView& view) {
  if (view.dtype != port.dtype || view.dims != port.dims) {
    return Invalid("the plan takes ", ToString(port.dtype, port.dims), ", not ",
                   ToString(view.dtype, view.dims));
  }
  if (view.size() == 0) return absl::OkStatus();
  if (view.strides.size() != view.dims.size() ||
      !IsPlain(view.dims, view.strides)) {
    return Invalid("the buffer must be dense and row-major, but has strides ",
                   ToString(view.strides));
  }
  if (view.data == nullptr ||
      reinterpret_cast<uintptr_t>(view.data) % SizeOf(view.dtype) != 0) {
    return Invalid("the buffer is null, or not aligned to ", SizeOf(view.dtype),
                   " bytes");
  }
  if (port.bound_value &&
      std::memcmp(view.data, port.bound_value->data(), view.bytes()) != 0) {
    return Invalid(
        "its value decides a shape, and differs from the one that was planned "
        "for; make a plan for this value");
  }
  return absl::OkStatus();
}

absl::Status CheckBuffers(absl::string_view role, absl::Span<const Port> ports,
                          absl::Span<const TensorView> views) {
  if (views.size() != ports.size()) {
    return Invalid("the plan has ", ports.size(), " ", role,
                   ports.size() == 1 ? "" : "s", ", but got ", views.size());
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    if (absl::Status status = CheckBuffer(ports[i], views[i]); !status.ok()) {
      return WithContext(status, absl::StrCat(role, " ", Quote(ports[i].name)));
    }
  }
  return absl::OkStatus();
}

bool OverlapsAny(const TensorView& view, absl::Span<const TensorView> others) {
  const auto begin = reinterpret_cast<uintptr_t>(view.data);
  for (const TensorView& other : others) {
    const auto other_begin = reinterpret_cast<uintptr_t>(other.data);
    if (std::max(begin, other_begin) <
        std::min<uintptr_t>(begin + view.bytes(),
                            other_begin + other.bytes())) {
      return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<Session> Session::Create(std::shared_ptr<const Plan> plan,
                                        const SessionOptions& options) {
  if (plan == nullptr) return Invalid("a session needs a plan");
  if (plan->isa != HostIsa()) {
    return Invalid("the plan is for ", Name(plan->isa),
                   ", but this machine runs ", Name(HostIsa()));
  }
  if (!HostHas(plan->dot)) {
    return Invalid("the plan is for a processor with ", Name(plan->dot),
                   ", which this machine lacks");
  }
  Session session;
  session.plan_ = std::move(plan);
  session.threads_ = options.thread_pool;
  if (session.threads_ == nullptr) {
    TARN_ASSIGN_OR_RETURN(session.threads_,
                          ThreadPool::Create(options.threads));
  }
  TARN_RETURN_IF_ERROR(session.TakeArena(options.arena));
  session.cancelled_ = options.cancelled;

  session.steps_.reserve(session.plan_->steps.size());
  for (const Step& step : session.plan_->steps) {
    BoundStep& bound = session.steps_.emplace_back();
    session.Bind(step.inputs, bound.inputs);
    session.Bind(step.outputs, bound.outputs);
    bound.scratch_size = step.code->scratch_size();
  }
  return session;
}

int64_t Session::BytesToLend(const Plan& plan, int threads) {
  // Room to align the start, and for kernels to read past the end.
  return plan.ArenaBytes(threads) + 2 * kAlignment;
}

absl::Status Session::TakeArena(absl::Span<std::byte> lent) {
  const int64_t bytes = plan_->ArenaBytes(threads_->size());
  if (lent.data() == nullptr) {
    TARN_ASSIGN_OR_RETURN(arena_, Buffer::AllocateArena(bytes));
    return absl::OkStatus();
  }
  const int64_t needed = BytesToLend(*plan_, threads_->size());
  if (std::ssize(lent) < needed) {
    return Invalid("the arena has ", lent.size(), " bytes, but the plan needs ",
                   needed, " on ", threads_->size(), " thread",
                   threads_->size() == 1 ? "" : "s");
  }
  const auto address = reinterpret_cast<uintptr_t>(lent.data());
  arena_ = Buffer::Borrow(lent.data() + (-address % kAlignment), bytes);
  return absl::OkStatus();
}

void Session::Bind(const std::vector<Placement>& placements,
                   std::vector<TensorView>& views) {
  views.reserve(placements.size());  // `external_` points into it.
  for (const Placement& placement : placements) {
    views.push_back({placement.dtype, placement.dims, placement.strides});
    TensorView& view = views.back();
    if (placement.region == Region::kArena) {
      view.data = arena_->data() + placement.offset;
    } else if (placement.region == Region::kConstant) {
      const std::byte* constant = plan_->constants[placement.index].data();
      view.data = const_cast<std::byte*>(constant) + placement.offset;
    } else {
      external_.push_back({&placement, &view});
    }
  }
}

absl::Status Session::RunStep(size_t index) {
  const Step& step = plan_->steps[index];
  const BoundStep& bound = steps_[index];
  if (cancelled_ != nullptr && cancelled_->load(std::memory_order_relaxed)) {
    return absl::CancelledError("the run was cancelled");
  }
  return WithContext(
      step.code->Run({.inputs = bound.inputs,
                      .outputs = bound.outputs,
                      .threads = *threads_,
                      .scratch = arena_->data() + plan_->tensor_bytes,
                      .scratch_size = bound.scratch_size}),
      step.where);
}

absl::Status Session::Run(absl::Span<const TensorView> inputs,
                          absl::Span<const TensorView> outputs,
                          absl::Span<double> step_seconds) {
  TARN_RETURN_IF_ERROR(CheckBuffers("input", plan_->inputs, inputs));
  TARN_RETURN_IF_ERROR(CheckBuffers("output", plan_->outputs, outputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (OverlapsAny(outputs[i], inputs) ||
        OverlapsAny(outputs[i], outputs.first(i))) {
      return Invalid("output ", Quote(plan_->outputs[i].name),
                     " overlaps another buffer");
    }
  }
  if (!step_seconds.empty() && step_seconds.size() != steps_.size()) {
    return Invalid("the plan has ", steps_.size(), " steps to time, not ",
                   step_seconds.size());
  }

  for (const auto& [placement, view] : external_) {
    const auto& buffers =
        placement->region == Region::kInput ? inputs : outputs;
    view->data = buffers[placement->index].as<std::byte>() + placement->offset;
  }
  absl::Status status;
  threads_->Hold([&] { status = RunSteps(step_seconds); });
  return status;
}

absl::Status Session::RunSteps(absl::Span<double> step_seconds) {
  using Clock = std::chrono::steady_clock;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (step_seconds.empty()) {
      TARN_RETURN_IF_ERROR(RunStep(i));
      continue;
    }
    const Clock::time_point start = Clock::now();
    TARN_RETURN_IF_ERROR(RunStep(i));
    step_seconds[i] =
        std::chrono::duration<double>(Clock::now() - start).count();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> Session::Run(
    absl::Span<const Tensor> inputs) {
  std::vector<Tensor> aligned;
  std::vector<TensorView> input_views;
  for (const Tensor& input : inputs) {
    TARN_ASSIGN_OR_RETURN(aligned.emplace_back(), input.Aligned());
    input_views.push_back(aligned.back().view());
  }
  std::vector<Tensor> outputs;
  std::vector<TensorView> output_views;
  for (const Port& port : plan_->outputs) {
    TARN_ASSIGN_OR_RETURN(outputs.emplace_back(),
                          Tensor::Allocate(port.dtype, port.dims));
    output_views.push_back(outputs.back().view());
  }
  TARN_RETURN_IF_ERROR(Run(input_views, output_views));
  return outputs;
}

}  // namespace tarn
