#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "engine/base/quote.h"

struct tarn_thread_pool {
  std::shared_ptr<tarn::ThreadPool> pool;
};

struct tarn_session {
  std::shared_ptr<const tarn::c::DescribedPlan> described;
  std::optional<tarn::Session> session;
  // A run only fills in their addresses.
  std::vector<tarn::TensorView> inputs;
  std::vector<tarn::TensorView> outputs;
  std::vector<tarn::Dims> shapes;
  tarn::c::TensorInfos results;
  tarn_state state;
};

namespace tarn::c {
namespace {

std::vector<TensorView> ViewsOf(absl::Span<const Port> ports) {
  std::vector<TensorView> views;
  views.reserve(ports.size());
  for (const Port& port : ports) {
    views.push_back(TensorView::Plain(port.dtype, port.dims, nullptr));
  }
  return views;
}

absl::StatusOr<std::unique_ptr<tarn_session>> MakeSession(
    const tarn_plan* plan, const tarn_session_options* given) {
  TARN_RETURN_IF_ERROR(CheckNotNull(plan, "the plan"));
  TARN_ASSIGN_OR_RETURN(const tarn_session_options c,
                        ReadStruct(given, "tarn_session_options"));
  TARN_RETURN_IF_ERROR(CheckArray(c.arena, c.arena_bytes, "the arena"));
  auto handle = std::make_unique<tarn_session>();
  handle->described = plan->described;
  const std::shared_ptr<const Plan>& planned = plan->described->plan;
  for (const Port& port : planned->outputs) {
    if (port.is_bounded() && c.asks_for_shapes == 0) {
      return Invalid("the shape of output ", Quote(port.name),
                     " is known only after a run; say in the session's options "
                     "that you will ask for it");
    }
    handle->results.Add(*planned, port, plan->described->output_quantization);
  }
  SessionOptions options = ReadSessionOptions(c, handle->state.cancelled);
  options.arena = {static_cast<std::byte*>(c.arena), c.arena_bytes};
  TARN_ASSIGN_OR_RETURN(handle->session, Session::Create(planned, options));
  handle->state.Attach(handle->session->state());
  handle->shapes.resize(planned->outputs.size());
  handle->inputs = ViewsOf(planned->inputs);
  handle->outputs = ViewsOf(planned->outputs);
  return handle;
}

template <class Given>
absl::Status PointAt(const Given* buffers, size_t count,
                     absl::Span<const Port> ports,
                     std::vector<TensorView>& views) {
  constexpr bool kIsInput = std::is_same_v<Given, tarn_input>;
  const absl::string_view role = kIsInput ? "input" : "output";
  if (count != views.size()) {
    return Invalid("the plan has ", views.size(), " ", role,
                   views.size() == 1 ? "" : "s", ", but got ", count);
  }
  TARN_RETURN_IF_ERROR(CheckArray(buffers, count, "the list of buffers"));
  for (size_t i = 0; i < count; ++i) {
    const auto needed = static_cast<size_t>(views[i].bytes());
    // An input of another size is most likely of another shape or type.
    if (kIsInput ? buffers[i].bytes != needed : buffers[i].bytes < needed) {
      return Invalid(role, " ", Quote(ports[i].name), ": ",
                     ToString(ports[i].dtype, views[i].dims), " takes ", needed,
                     " bytes, but the buffer has ", buffers[i].bytes);
    }
    views[i].data = const_cast<void*>(buffers[i].data);
  }
  return absl::OkStatus();
}

absl::Status RunSession(tarn_session& handle,
                        absl::Span<const tarn_input> inputs,
                        absl::Span<const tarn_output> outputs) {
  const Plan& plan = *handle.described->plan;
  TARN_RETURN_IF_ERROR(
      PointAt(inputs.data(), inputs.size(), plan.inputs, handle.inputs));
  TARN_RETURN_IF_ERROR(
      PointAt(outputs.data(), outputs.size(), plan.outputs, handle.outputs));
  return handle.session->RunBounded(handle.inputs, handle.outputs,
                                    absl::MakeSpan(handle.shapes));
}

absl::Status SetInputShape(tarn_session* session, size_t index,
                           const int64_t* shape, size_t rank) {
  TARN_RETURN_IF_ERROR(CheckNotNull(session, "the session"));
  if (session->state.running) return Invalid("the session is running");
  if (index >= session->inputs.size()) {
    return Invalid("the plan has ", session->inputs.size(),
                   " inputs, and so no input ", index);
  }
  TARN_ASSIGN_OR_RETURN(const Dims dims, ReadShape(shape, rank));
  session->inputs[index] =
      TensorView::Plain(session->inputs[index].dtype, dims, nullptr);
  return absl::OkStatus();
}

}  // namespace

SessionOptions ReadSessionOptions(const tarn_session_options& c,
                                  const std::atomic<bool>& cancelled) {
  const auto threads =
      static_cast<int>(std::clamp<int64_t>(c.threads, INT32_MIN, INT32_MAX));
  return {.threads = threads == 0 ? 1 : threads,
          .thread_pool = c.thread_pool ? c.thread_pool->pool : nullptr,
          .cancelled = &cancelled,
          .seed = c.seed};
}

}  // namespace tarn::c

tarn_status tarn_thread_pool_create(int32_t threads, tarn_thread_pool** pool) {
  return tarn::c::Create<tarn_thread_pool>(
      pool, [&]() -> absl::StatusOr<std::unique_ptr<tarn_thread_pool>> {
        auto handle = std::make_unique<tarn_thread_pool>();
        TARN_ASSIGN_OR_RETURN(handle->pool, tarn::ThreadPool::Create(threads));
        return handle;
      });
}

void tarn_thread_pool_destroy(tarn_thread_pool* pool) { delete pool; }

tarn_status tarn_session_create(const tarn_plan* plan,
                                const tarn_session_options* options,
                                tarn_session** session) {
  return tarn::c::Create<tarn_session>(
      session, [&] { return tarn::c::MakeSession(plan, options); });
}

void tarn_session_destroy(tarn_session* session) { delete session; }

tarn_status tarn_session_run(tarn_session* session, const tarn_input* inputs,
                             size_t input_count, const tarn_output* outputs,
                             size_t output_count) {
  if (session == nullptr)
    return tarn::c::Report(tarn::Invalid("the session is NULL"));
  return tarn::c::RunAlone(session->state, [&] {
    absl::Status status = tarn::c::RunSession(*session, {inputs, input_count},
                                              {outputs, output_count});
    for (size_t i = 0; i < session->shapes.size(); ++i) {
      session->results.SetShape(i, status.ok() ? &session->shapes[i] : nullptr,
                                *session->described->outputs.At(i));
    }
    return status;
  });
}

tarn_status tarn_session_set_input_shape(tarn_session* session, size_t index,
                                         const int64_t* shape, size_t rank) {
  return tarn::c::Report(tarn::c::SetInputShape(session, index, shape, rank));
}

const char* tarn_session_exceeded_bound(const tarn_session* session,
                                        int64_t* needed) {
  if (session == nullptr) return nullptr;
  const std::optional<tarn::ExceededBound>& exceeded =
      session->session->exceeded_bound();
  if (!exceeded) return nullptr;
  if (needed != nullptr) *needed = exceeded->needed;
  return exceeded->name.c_str();
}

void tarn_session_cancel(tarn_session* session) {
  if (session != nullptr) session->state.cancelled = true;
}

const tarn_tensor_info* tarn_session_output(const tarn_session* session,
                                            size_t index) {
  return session == nullptr ? nullptr : session->results.At(index);
}

tarn_state* tarn_session_state(tarn_session* session) {
  return session == nullptr ? nullptr : &session->state;
}
