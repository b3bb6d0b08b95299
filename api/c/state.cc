// What a session or a runner keeps between runs.

#include <cstring>

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn::c {
namespace {

// Reports on `use`, unless a run is in progress.
tarn_status UseState(tarn_state* state,
                     absl::FunctionRef<absl::Status(SessionState&)> use) {
  if (state == nullptr) return Report(CheckNotNull(state, "the state"));
  if (state->running.exchange(true))
    return Report(Invalid("the session is running"));
  const absl::Status status = use(*state->kept);
  state->running = false;
  return Report(status);
}

absl::Status CheckStateBytes(const char* name, const TensorView& view,
                             size_t bytes) {
  if (static_cast<size_t>(view.bytes()) == bytes)
    return CheckArray(view.data, bytes, "the buffer");
  return Invalid("state ", Quote(name), ": ", ToString(view.dtype, view.dims),
                 " takes ", view.bytes(), " bytes, but the buffer has ", bytes);
}

}  // namespace

tarn_status RunAlone(tarn_state& state, absl::FunctionRef<absl::Status()> run) {
  if (state.running.exchange(true)) {
    return Report(
        Invalid("the session is already running; give each thread its own"));
  }
  state.before_run = state.kept->slots();
  absl::Status status = run();
  // Each cancel is spent on one run, and shows even if the last step had begun.
  if (state.cancelled.exchange(false) && status.ok()) {
    status = absl::CancelledError("the run was cancelled");
    state.kept->Restore(state.before_run);
  }
  state.running = false;
  return Report(status);
}

}  // namespace tarn::c

void tarn_state::Attach(tarn::SessionState& state) {
  kept = &state;
  before_run = state.slots();
  for (const tarn::StateSpec& spec : state.specs())
    tensors.Add(spec.input, {spec.dtype, spec.shape}, {});
}

tarn_status tarn_state_reset(tarn_state* state) {
  return tarn::c::UseState(state, [](tarn::SessionState& kept) {
    kept.Reset();
    return absl::OkStatus();
  });
}

int64_t tarn_state_length(const tarn_state* state) {
  return state == nullptr ? 0 : state->kept->length();
}

tarn_status tarn_state_truncate(tarn_state* state, int64_t length) {
  return tarn::c::UseState(
      state, [&](tarn::SessionState& kept) { return kept.Truncate(length); });
}

const tarn_tensor_info* tarn_state_tensor(tarn_state* state, size_t index) {
  if (state == nullptr || index >= state->tensors.size()) return nullptr;
  const tarn_tensor_info* info = state->tensors.At(index);
  state->tensors.SetShape(index, &state->kept->slots()[index].dims, *info);
  return info;
}

tarn_status tarn_state_get(tarn_state* state, const char* name, void* data,
                           size_t bytes) {
  return tarn::c::UseState(state, [&](tarn::SessionState& kept) {
    TARN_RETURN_IF_ERROR(tarn::c::CheckNotNull(name, "the name"));
    TARN_ASSIGN_OR_RETURN(const tarn::Tensor value, kept.Get(name));
    TARN_RETURN_IF_ERROR(tarn::c::CheckStateBytes(
        name, tarn::TensorView::Plain(value.dtype(), value.dims(), data),
        bytes));
    if (bytes > 0) std::memcpy(data, value.data(), bytes);
    return absl::OkStatus();
  });
}

tarn_status tarn_state_set(tarn_state* state, const char* name,
                           const tarn_shaped_input* value) {
  return tarn::c::UseState(state, [&](tarn::SessionState& kept) {
    TARN_RETURN_IF_ERROR(tarn::c::CheckNotNull(name, "the name"));
    TARN_RETURN_IF_ERROR(tarn::c::CheckNotNull(value, "the value"));
    TARN_ASSIGN_OR_RETURN(const size_t index, kept.Find(name));
    TARN_ASSIGN_OR_RETURN(const tarn::Dims dims,
                          tarn::c::ReadShape(value->shape, value->rank));
    const auto view =
        tarn::TensorView::Plain(kept.specs()[index].dtype, dims, value->data);
    TARN_RETURN_IF_ERROR(tarn::c::CheckStateBytes(name, view, value->bytes));
    TARN_ASSIGN_OR_RETURN(const tarn::Tensor aligned,
                          tarn::Tensor::Borrow(view).Aligned());
    return kept.Set(name, aligned.view());
  });
}
