#include "ops/matmul/packing.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "ops/elementwise/cast.h"

namespace tarn {

WeightScales::WeightScales(const Epilogue& epilogue, const KernelQuery& query)
    : arithmetic_(query.outputs[0].dtype == DType::kF16
                      ? Name(HalfMath::kF16)
                      : Name(query.target.isa)) {
  if (!epilogue.scale) return;
  const Tensor& scale = *query.inputs[epilogue.scale_index()].constant;
  scales_.resize(scale.size());
  std::memcpy(scales_.data(), scale.data(), scale.bytes());
}

std::string WeightScales::CacheKey(absl::string_view format) const {
  const absl::string_view bytes(reinterpret_cast<const char*>(scales_.data()),
                                scales_.size() * sizeof(float));
  return absl::StrCat(format, " ", arithmetic_, " ", bytes);
}

absl::StatusOr<Tensor> PackWidened(WeightCache& cache, const Tensor& source,
                                   absl::string_view format, int64_t bytes,
                                   WeightCache::Packer pack) {
  if (!IsHalf(source.dtype())) return cache.Pack(source, format, bytes, pack);
  // These cost nothing if the packed form is there already.
  TARN_ASSIGN_OR_RETURN(
      const auto pages,
      Buffer::AllocatePages(source.size() * SizeOf(DType::kF32)));
  TARN_ASSIGN_OR_RETURN(const Tensor wide,
                        Tensor::Within(pages, 0, DType::kF32, source.dims()));
  return cache.Pack(source, format, bytes, [&](const Tensor& halves, void* to) {
    pages->PopulatePages(pages->data(), pages->size());
    // A cast of floats cannot fail.
    Cast{DType::kF32}
        .ApplyOnPhysicalTensor({{halves.view()}, {wide.view()}, ThreadPool()})
        .IgnoreError();
    pack(wide, to);
  });
}

void PageReleaser::ReleaseUpTo(int64_t bytes) {
  constexpr int64_t kBytesPerRelease = 1 << 19;
  if (bytes - released_ < kBytesPerRelease || source_.buffer() == nullptr)
    return;
  source_.buffer()->ReleasePages(source_.data() + released_, bytes - released_);
  released_ = bytes;
}

absl::Status CheckPackable(const Epilogue& epilogue, const KernelQuery& query,
                           DType factors) {
  const std::vector<Operand>& inputs = query.inputs;
  const DType dtype = factors == DType::kBF16 ? DType::kF32 : factors;
  if (inputs[0].dtype != dtype) return Decline("the type is not ", Name(dtype));
  if (factors != DType::kF32 &&
      query.target.half !=
          (factors == DType::kF16 ? HalfMath::kF16 : HalfMath::kBf16)) {
    return Decline("the plan may not compute in ", Name(factors));
  }
  if (factors == DType::kBF16 && inputs[1].dtype == DType::kI8)
    return Decline("the weights are i8");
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
  if (epilogue.slopes) {
    match.inputs.push_back(
        OperandLayout::Plain(inputs[epilogue.slopes_index()]));
  }
}

void PointAtOperands(const Epilogue& epilogue, const RunArgs& args,
                     simd::OutputRows& output) {
  output.data = args.outputs[0].data;
  output.element_bytes = SizeOf(args.outputs[0].dtype);
  output.activation = epilogue.activation;
  if (epilogue.bias) output.bias = args.inputs[epilogue.bias_index()].data;
  if (epilogue.residual)
    output.residual = args.inputs[epilogue.residual_index()].data;
  if (epilogue.slopes)
    output.slopes = args.inputs[epilogue.slopes_index()].data;
}

}  // namespace tarn
