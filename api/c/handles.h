// What lies behind the handles that more than one file needs.

#ifndef TARN_API_C_HANDLES_H_
#define TARN_API_C_HANDLES_H_

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "api/c/tensor_info.h"
#include "api/tarn.h"
#include "tarn/tarn.h"

namespace tarn::c {

// A plan as C sees it. Its sessions keep it alive.
struct DescribedPlan {
  std::shared_ptr<const Plan> plan;
  TensorInfos inputs;
  TensorInfos outputs;
  QuantizationByName output_quantization;
};

// All but the arena.
SessionOptions ReadSessionOptions(const tarn_session_options& c,
                                  const std::atomic<bool>& cancelled);

// Reports on `run`, unless another is in progress. It spends a cancel.
tarn_status RunAlone(tarn_state& state, absl::FunctionRef<absl::Status()> run);

}  // namespace tarn::c

struct tarn_model {
  tarn::Model model;
  std::string source = {};  // How errors name its file, if it has one.
  tarn::c::TensorInfos inputs = {};
  tarn::c::TensorInfos outputs = {};
  std::optional<tarn_preprocessing> preprocessing = std::nullopt;
};

// With the flags of the session or the runner that it is part of.
struct tarn_state {
  void Attach(tarn::SessionState& state);

  tarn::SessionState* kept = nullptr;
  std::vector<tarn::SessionState::Slot> before_run;
  tarn::c::TensorInfos tensors;
  std::atomic<bool> running = false;
  std::atomic<bool> cancelled = false;
};

struct tarn_bindings {
  tarn::Bindings bindings;
};

struct tarn_plan {
  std::shared_ptr<const tarn::c::DescribedPlan> described;
};

#endif  // TARN_API_C_HANDLES_H_
