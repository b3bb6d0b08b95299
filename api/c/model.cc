#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "engine/base/quote.h"

namespace tarn::c {
namespace {

absl::StatusOr<LoadOptions> ReadLoadOptions(const tarn_load_options* given) {
  TARN_ASSIGN_OR_RETURN(const tarn_load_options c,
                        ReadStruct(given, "tarn_load_options"));
  LoadOptions options = {.verify_weights = c.trust_weights == 0};
  TARN_RETURN_IF_ERROR(CheckArray(c.outputs, c.output_count, "outputs"));
  for (const char* name : absl::MakeSpan(c.outputs, c.output_count)) {
    TARN_RETURN_IF_ERROR(CheckNotNull(name, "the name of an output"));
    options.outputs.emplace_back(name);
  }
  if (c.signature != nullptr) options.signature = c.signature;
  Limits& limits = options.limits;
  for (const auto& [value, limit] :
       {std::pair(c.max_nodes, &limits.max_nodes),
        {c.max_graph_nesting, &limits.max_graph_nesting},
        {c.max_call_depth, &limits.max_call_depth},
        {c.max_folded_bytes, &limits.max_folded_bytes},
        {c.max_folded_flops, &limits.max_folded_flops},
        {c.max_plan_bytes, &limits.max_plan_bytes},
        {c.max_plan_flops, &limits.max_plan_flops},
        {c.max_loop_trips, &limits.max_loop_trips}}) {
    if (value < 0) return Invalid("a limit cannot be ", value);
    if (value > 0) *limit = value;
  }
  return options;
}

void CopyPerChannel(const std::vector<float>& values, float usual,
                    float (&to)[3]) {
  for (size_t c = 0; c < 3; ++c) {
    to[c] = values.empty() ? usual : values[std::min(c, values.size() - 1)];
  }
}

std::unique_ptr<tarn_model> Describe(Model loaded, std::string source) {
  std::unique_ptr<tarn_model> handle(
      new tarn_model{std::move(loaded), std::move(source)});
  const Model& model = handle->model;
  const Graph& graph = model.graph();
  for (const Var* input : graph.inputs()) {
    handle->inputs.Add(input->name, input->desc,
                       model.metadata().input_quantization, graph.dim_names());
  }
  for (const auto& [name, var] : graph.outputs()) {
    handle->outputs.Add(name, var->desc, model.metadata().output_quantization,
                        graph.dim_names());
  }
  if (const auto& stored = model.metadata().preprocessing) {
    tarn_preprocessing& described = handle->preprocessing.emplace(
        tarn_preprocessing TARN_PREPROCESSING_INIT);
    CopyPerChannel(stored->mean, 0, described.mean);
    CopyPerChannel(stored->deviation, 1, described.deviation);
    described.crop_fraction = stored->crop_fraction;
    described.fit = static_cast<int32_t>(stored->fit);
    described.bgr = stored->bgr ? 1 : 0;
    described.white = stored->white;
  }
  for (const std::string& warning : model.warnings()) {
    Log(TARN_LOG_WARNING, warning);
  }
  return handle;
}

tarn_status Load(
    const tarn_load_options* given, tarn_model** model, const char* path,
    absl::FunctionRef<absl::StatusOr<Model>(const LoadOptions&)> load) {
  return Create<tarn_model>(
      model, [&]() -> absl::StatusOr<std::unique_ptr<tarn_model>> {
        TARN_ASSIGN_OR_RETURN(const LoadOptions options,
                              ReadLoadOptions(given));
        TARN_ASSIGN_OR_RETURN(Model loaded, load(options));
        return Describe(std::move(loaded), Escape(path));
      });
}

}  // namespace
}  // namespace tarn::c

tarn_status tarn_model_load_file(const char* path,
                                 const tarn_load_options* options,
                                 tarn_model** model) {
  return tarn::c::Load(
      options, model, path,
      [&](const tarn::LoadOptions& read) -> absl::StatusOr<tarn::Model> {
        TARN_RETURN_IF_ERROR(tarn::c::CheckNotNull(path, "the path"));
        return tarn::LoadModel(path, read);
      });
}

tarn_status tarn_model_load_buffer(const void* data, size_t size,
                                   const tarn_load_options* options,
                                   tarn_model** model) {
  return tarn::c::Load(
      options, model, "",
      [&](const tarn::LoadOptions& read) -> absl::StatusOr<tarn::Model> {
        TARN_RETURN_IF_ERROR(tarn::c::CheckArray(data, size, "the buffer"));
        return tarn::LoadModelFromBuffer(
            {static_cast<const std::byte*>(data), size}, read);
      });
}

tarn_status tarn_model_load_descriptor(int descriptor, int64_t offset,
                                       int64_t size,
                                       const tarn_load_options* options,
                                       tarn_model** model) {
  return tarn::c::Load(options, model, "", [&](const tarn::LoadOptions& read) {
    return tarn::LoadModelFromDescriptor(descriptor, offset, size, read);
  });
}

void tarn_model_destroy(tarn_model* model) { delete model; }

size_t tarn_model_input_count(const tarn_model* model) {
  return model == nullptr ? 0 : model->inputs.size();
}

size_t tarn_model_output_count(const tarn_model* model) {
  return model == nullptr ? 0 : model->outputs.size();
}

const tarn_tensor_info* tarn_model_input(const tarn_model* model,
                                         size_t index) {
  return model == nullptr ? nullptr : model->inputs.At(index);
}

const tarn_tensor_info* tarn_model_output(const tarn_model* model,
                                          size_t index) {
  return model == nullptr ? nullptr : model->outputs.At(index);
}

size_t tarn_model_label_count(const tarn_model* model) {
  return model == nullptr ? 0 : model->model.metadata().labels.size();
}

const char* tarn_model_label(const tarn_model* model, size_t index) {
  if (index >= tarn_model_label_count(model)) return nullptr;
  return model->model.metadata().labels[index].c_str();
}

const char* tarn_model_property(const tarn_model* model, const char* key) {
  if (model == nullptr || key == nullptr) return nullptr;
  const auto& properties = model->model.metadata().properties;
  const auto found = properties.find(key);
  return found == properties.end() ? nullptr : found->second.c_str();
}

const tarn_preprocessing* tarn_model_preprocessing(const tarn_model* model) {
  if (model == nullptr || !model->preprocessing) return nullptr;
  return &*model->preprocessing;
}
