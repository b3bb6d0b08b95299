#include "ops/matmul/packing.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "ops/movement/copy.h"
#include "ops/simd/isa.h"

namespace tarn {

void PackPanel(const UnpackedMatrix& matrix, const simd::Panels& panels,
               int64_t panel, float* to) {
  const int64_t first = panels.Start(panel);
  const int64_t width = panels.Start(panel + 1) - first;
  const int64_t filled = std::min(width, panels.columns - first);
  const Dims dims = {matrix.taps, matrix.depth, filled};
  CopyTensor({DType::kF32,
              dims,
              {matrix.tap_stride, matrix.depth_stride, matrix.column_stride},
              const_cast<float*>(matrix.data) + first * matrix.column_stride},
             {DType::kF32, dims, {matrix.depth * width, width, 1}, to},
             ThreadPool());
  if (filled < width || matrix.column_scales != nullptr) {
    simd::FinishPanel(to, matrix.taps * matrix.depth, width, filled,
                      matrix.column_scales == nullptr
                          ? nullptr
                          : matrix.column_scales + first);
  }
}

void PackPanels(const UnpackedMatrix& matrix, const simd::Panels& panels,
                float* to) {
  for (int64_t panel = 0; panel < panels.count; ++panel) {
    PackPanel(matrix, panels, panel,
              to + panels.Start(panel) * matrix.taps * matrix.depth);
  }
}

WeightScales::WeightScales(const Epilogue& epilogue,
                           absl::Span<const Operand> inputs) {
  if (!epilogue.scale) return;
  const Tensor& scale = *inputs[epilogue.scale_index()].constant;
  scales_.resize(scale.size());
  std::memcpy(scales_.data(), scale.data(), scale.bytes());
}

std::string WeightScales::CacheKey(absl::string_view format) const {
  const absl::string_view bytes(reinterpret_cast<const char*>(scales_.data()),
                                scales_.size() * sizeof(float));
  return absl::StrCat(format, " ", simd::CurrentIsa().name, " ", bytes);
}

absl::Status CheckPackable(const Epilogue& epilogue,
                           absl::Span<const Operand> inputs) {
  if (inputs[0].dtype != DType::kF32) return Decline("the type is not f32");
  if (inputs[0].size() == 0 || inputs[1].size() == 0) {
    return Decline("an input is empty");
  }
  if (epilogue.scale && inputs[epilogue.scale_index()].constant == nullptr) {
    return Decline("the scale is not constant");
  }
  return absl::OkStatus();
}

void AddEpilogueLayouts(const Epilogue& epilogue,
                        absl::Span<const Operand> inputs, int axis,
                        KernelMatch& match) {
  if (epilogue.scale) {
    match.inputs.push_back(
        OperandLayout::Consumed(inputs[epilogue.scale_index()]));
  }
  if (epilogue.bias) {
    match.inputs.push_back(OperandLayout::Plain(inputs[epilogue.bias_index()]));
  }
  if (epilogue.residual) {
    match.inputs.push_back(
        OperandLayout::Rows(inputs[epilogue.residual_index()], axis));
  }
}

void PointAtOperands(const Epilogue& epilogue, const RunArgs& args,
                     simd::OutputRows& output) {
  output.data = args.outputs[0].as<float>();
  output.activation = epilogue.activation;
  if (epilogue.bias) {
    output.bias = args.inputs[epilogue.bias_index()].as<float>();
  }
  if (epilogue.residual) {
    output.residual = args.inputs[epilogue.residual_index()].as<float>();
  }
}

}  // namespace tarn
