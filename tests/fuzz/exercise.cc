#include "tests/fuzz/exercise.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/tarn.h"
#include "engine/base/checksum.h"
#include "engine/base/target.h"
#include "engine/compiler/bounds.h"
#include "tests/fuzz/dice.h"

namespace tarn::test {
namespace {

[[noreturn]] void Report(const char* finding, const absl::Status& status) {
  std::fprintf(stderr, "%s: %s\n", finding, status.ToString().c_str());
  std::abort();
}

bool Passed(const absl::Status& status) {
  if (absl::IsInternal(status)) Report("internal error", status);
  return status.ok();
}

void ChooseInstructionSet(Dice& dice) {
  static const int best = static_cast<int>(HostIsa());
  const int least = std::min(best, static_cast<int>(Isa::kSse4));
  SetHostIsa(static_cast<Isa>(least + dice.Below(best - least + 1)));
}

int64_t OpenSize(Dice& dice) {
  return dice.OneIn(4) ? dice.SizeFor(1) : 1 + dice.Below(4);
}

// Closes or bounds every dimension, and mostly gives the values that a shape
// may depend on.
Bindings ChooseBindings(const Graph& graph, Dice& dice) {
  Bindings bindings;
  for (const std::string& name : graph.dim_names()) {
    bindings.dims[name] = OpenSize(dice);
  }
  const bool bounds = dice.OneIn(3);
  for (const Var* input : graph.inputs()) {
    Dims dims = input->desc.shape.value_or(Dims(dice.Below(5), kOpenDim));
    for (int64_t& dim : dims) {
      if (dim == kOpenDim) dim = OpenSize(dice);
      if (IsOpen(dim)) {
        dim = bindings.dims[graph.dim_names()[DimNameIndex(dim)]];
      }
    }
    bindings.shapes[input->name] = dims;
    for (size_t axis = 0; bounds && input->desc.shape && axis < dims.size();
         ++axis) {
      if (IsOpen((*input->desc.shape)[axis]))
        bindings.max_dims[NameOfInputBound(graph, input, axis)] = dims[axis];
    }
    if (bounds || !CheckShape(dims).ok() ||
        ElementCount(dims) > kMaxCarriedElements) {
      continue;
    }
    const DType dtype = input->desc.dtype;
    const std::string bytes = dice.Elements(dtype, ElementCount(dims));
    bindings.values[input->name] =
        Tensor::Copy(dtype, dims, bytes.data(), std::ssize(bytes)).value();
  }
  if (bounds) bindings.dims.clear();
  return bindings;
}

// Allocations of just the ports' sizes: a Tensor's padding would hide overruns.
class ExactBuffers {
 public:
  explicit ExactBuffers(absl::Span<const Port> ports) {
    for (const Port& port : ports) {
      buffers_.emplace_back(
          new char[ElementCount(port.dims) * SizeOf(port.dtype)]);
      views_.push_back(
          TensorView::Plain(port.dtype, port.dims, buffers_.back().get()));
    }
  }

  absl::Span<const TensorView> views() const { return views_; }

 private:
  std::vector<std::unique_ptr<char[]>> buffers_;
  std::vector<TensorView> views_;
};

void Fill(const Port& port, const TensorView& view, Dice& dice) {
  if (port.bound_value) {
    std::copy_n(port.bound_value->data(), view.bytes(), view.as<std::byte>());
  } else {
    dice.Elements(view.dtype, view.size()).copy(view.as<char>(), view.bytes());
  }
}

// Open dimensions that the plan takes to be equal shrink alike.
std::vector<Port> Shrunk(const Plan& plan, Dice& dice) {
  std::vector<Port> ports = plan.inputs;
  std::map<int64_t, int64_t> sizes;
  for (Port& port : ports) {
    for (size_t axis = 0; port.is_bounded() && axis < port.dims.size();
         ++axis) {
      const int64_t code = plan.shapes[port.shape].open[axis];
      if (!IsOpen(code)) continue;
      int64_t& dim = port.dims[axis];
      dim = sizes.try_emplace(code, std::max<int64_t>(dim - dice.Below(4), 0))
                .first->second;
    }
  }
  return ports;
}

void Run(const std::shared_ptr<const Plan>& plan, Dice& dice) {
  absl::StatusOr<Session> session = Session::Create(plan);
  if (!Passed(session.status())) return;
  const ExactBuffers outputs(plan->outputs);
  std::vector<Dims> shapes(plan->outputs.size());
  // A bad index ends a run early, so other data gets a chance. So do other
  // sizes.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const ExactBuffers inputs(Shrunk(*plan, dice));
    for (size_t i = 0; i < plan->inputs.size(); ++i) {
      Fill(plan->inputs[i], inputs.views()[i], dice);
    }
    if (Passed(session->RunBounded(inputs.views(), outputs.views(),
                                   absl::MakeSpan(shapes))) &&
        plan->shapes.empty()) {
      return;
    }
  }
}

// By the plan's own account. A chain, which forms only around a tensor that is
// larger than the cache, is all vector loops, and may do more.
bool IsQuick(const Plan& plan) {
  double work = 0;
  for (const Step& step : plan.steps) {
    work += static_cast<double>(std::max(step.flops, step.bytes)) /
            (step.op == "Chain" ? 32 : 1);
  }
  for (const auto* ports : {&plan.inputs, &plan.outputs}) {
    for (const Port& port : *ports) {
      work += static_cast<double>(ElementCount(port.dims));
    }
  }
  return work <= kFuzzLimits.max_plan_flops && plan.ArenaBytes(1) <= 16 << 20;
}

absl::StatusOr<Model> Load(const void* data, size_t size,
                           const LoadOptions& options) {
  return LoadModelFromBuffer({static_cast<const std::byte*>(data), size},
                             options);
}

// Whatever can be saved must load again, unless it has outgrown a limit.
void SaveAndLoad(const Model& model, const Bindings& bindings, Dice& dice) {
  SaveOptions options = {.pack = dice.OneIn(2), .fp16_weights = dice.OneIn(4)};
  if (options.pack) options.bindings.shapes = bindings.shapes;
  const absl::StatusOr<std::string> file = SerializeModel(model, options);
  if (!Passed(file.status())) return;
  const absl::Status status =
      Load(file->data(), file->size(), {.limits = kFuzzLimits}).status();
  if (!status.ok() && !absl::IsResourceExhausted(status)) {
    Report("a saved model does not load", status);
  }
}

}  // namespace

void ExerciseModel(absl::Span<const uint8_t> file) {
  Dice dice(Checksum(file.data(), std::ssize(file)));
  ChooseInstructionSet(dice);
  LoadOptions options = {.limits = kFuzzLimits,
                         .verify_weights = dice.OneIn(4)};
  // Planning must be quick for any size that the usual limits let through.
  const bool plans_large = dice.OneIn(3);
  if (plans_large) {
    options.limits.max_plan_bytes = Limits().max_plan_bytes;
    options.limits.max_plan_flops = Limits().max_plan_flops;
  }
  const absl::StatusOr<Model> model = Load(file.data(), file.size(), options);
  if (!Passed(model.status())) return;

  const Bindings bindings = ChooseBindings(model->graph(), dice);
  if (dice.OneIn(8)) {
    const absl::StatusOr<Graph> bound = model->InferShapes(bindings);
    if (Passed(bound.status())) ToString(*bound);
  }
  if (dice.OneIn(8)) SaveAndLoad(*model, bindings, dice);
  const auto plan = model->MakePlan(bindings);
  if (!Passed(plan.status())) return;
  if (!plans_large || IsQuick(**plan)) Run(*plan, dice);
}

}  // namespace tarn::test
