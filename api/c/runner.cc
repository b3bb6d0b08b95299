// Runners: models on inputs of any shape.

#include "engine/compiler/runner.h"

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

struct tarn_runner {
  std::optional<tarn::Runner> runner;
  std::vector<tarn::Tensor> results;
  tarn::c::TensorInfos inputs;
  tarn::c::TensorInfos outputs;
  tarn_state state;
};

namespace tarn::c {
namespace {

absl::StatusOr<std::unique_ptr<tarn_runner>> MakeRunner(
    const tarn_model* model, const tarn_bindings* bindings,
    const tarn_session_options* given) {
  TARN_RETURN_IF_ERROR(CheckNotNull(model, "the model"));
  TARN_ASSIGN_OR_RETURN(const tarn_session_options c,
                        ReadStruct(given, "tarn_session_options"));
  if (c.arena != nullptr) return Invalid("a runner makes its own arena");
  auto handle = std::make_unique<tarn_runner>();
  handle->runner.emplace(model->model,
                         bindings != nullptr ? bindings->bindings : Bindings(),
                         ReadSessionOptions(c, handle->state.cancelled));
  const PlanCache& plans = handle->runner->plans();
  TARN_RETURN_IF_ERROR(plans.state().status());
  for (const Var* input : plans.inputs()) {
    handle->inputs.Add(input->name, input->desc,
                       plans.model().metadata().input_quantization,
                       plans.model().graph().dim_names());
  }
  handle->state.Attach(handle->runner->state());
  return handle;
}

absl::StatusOr<NamedView> ReadInput(const Var& declared,
                                    const tarn_shaped_input& input) {
  TARN_ASSIGN_OR_RETURN(const Dims dims, ReadShape(input.shape, input.rank));
  const TensorView view =
      TensorView::Plain(declared.desc.dtype, dims, input.data);
  if (static_cast<size_t>(view.bytes()) != input.bytes) {
    return Invalid(ToString(view.dtype, dims), " takes ", view.bytes(),
                   " bytes, but the buffer has ", input.bytes);
  }
  TARN_RETURN_IF_ERROR(CheckArray(input.data, input.bytes, "the buffer"));
  return NamedView{declared.name, view};
}

absl::Status RunAny(tarn_runner& handle, const tarn_shaped_input* inputs,
                    size_t count) {
  const PlanCache& plans = handle.runner->plans();
  TARN_RETURN_IF_ERROR(plans.CheckInputCount(count));
  TARN_RETURN_IF_ERROR(CheckArray(inputs, count, "the list of inputs"));
  std::vector<NamedView> views;
  for (const Var* declared : plans.inputs()) {
    const absl::StatusOr<NamedView> view =
        ReadInput(*declared, inputs[views.size()]);
    TARN_RETURN_IF_ERROR(
        WithContext(view.status(), "input " + Quote(declared->name)));
    views.push_back(*view);
  }
  // An earlier result may be an input, so it lasts until now.
  TARN_ASSIGN_OR_RETURN(handle.results, handle.runner->RunNamed(views));
  for (const Tensor& result : handle.results) {
    handle.outputs.Add(plans.outputs()[handle.outputs.size()],
                       {result.dtype(), result.dims()},
                       plans.model().metadata().output_quantization);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tarn::c

tarn_status tarn_runner_create(const tarn_model* model,
                               const tarn_bindings* bindings,
                               const tarn_session_options* options,
                               tarn_runner** runner) {
  return tarn::c::Create<tarn_runner>(
      runner, [&] { return tarn::c::MakeRunner(model, bindings, options); });
}

void tarn_runner_destroy(tarn_runner* runner) { delete runner; }

tarn_status tarn_runner_run(tarn_runner* runner,
                            const tarn_shaped_input* inputs,
                            size_t input_count) {
  if (runner == nullptr)
    return tarn::c::Report(tarn::Invalid("the runner is NULL"));
  return tarn::c::RunAlone(runner->state, [&] {
    runner->outputs = {};
    return tarn::c::RunAny(*runner, inputs, input_count);
  });
}

void tarn_runner_cancel(tarn_runner* runner) {
  if (runner != nullptr) runner->state.cancelled = true;
}

const tarn_tensor_info* tarn_runner_output(const tarn_runner* runner,
                                           size_t index) {
  return runner == nullptr ? nullptr : runner->outputs.At(index);
}

const void* tarn_runner_output_data(const tarn_runner* runner, size_t index) {
  return tarn_runner_output(runner, index) == nullptr
             ? nullptr
             : runner->results[index].data();
}

tarn_state* tarn_runner_state(tarn_runner* runner) {
  return runner == nullptr ? nullptr : &runner->state;
}

const tarn_tensor_info* tarn_runner_input(const tarn_runner* runner,
                                          size_t index) {
  return runner == nullptr ? nullptr : runner->inputs.At(index);
}
