// What InferOutputAttrsFallible answers, and the checks that it is made of.
//
// There are three answers: an error; descriptors with `validated` false (too
// little is known, and what is known is kept); descriptors with `validated`
// true, after which the operator runs without another check.
//
// A step whose sizes are known only in the run asks again then, so inference on
// static shapes must allocate nothing.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_GRAPH_INFERENCE_H_
#define TARN_ENGINE_GRAPH_INFERENCE_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "engine/runtime/kernel.h"
#include "engine/tensor/tensor_desc.h"

namespace tarn {

using Descs = absl::Span<const TensorDesc>;

// Inference carries the values of tensors up to this many elements.
inline constexpr int64_t kMaxCarriedElements = 64;

// A list that holds a node's usual few in place. Its methods are not inline,
// since every operator would have a copy of them.
class DescList : public absl::InlinedVector<TensorDesc, 5> {
 public:
  static constexpr int kInPlace = 5;

  DescList();
  DescList(std::initializer_list<TensorDesc> descs);
  explicit DescList(Descs descs);
  DescList(const DescList&);
  DescList(DescList&&) noexcept;
  DescList& operator=(const DescList&);
  DescList& operator=(DescList&&) noexcept;
  ~DescList();

  void push_back(const TensorDesc& desc);

  // NOLINTNEXTLINE(google-explicit-constructor): public code takes it for one.
  operator std::vector<TensorDesc>() const { return {begin(), end()}; }
};

using InputIndices = absl::InlinedVector<int, 4>;

struct Inferred {
  // What holds of output sizes that wait for a value.
  enum class Bound : uint8_t {
    kNone,
    kInputSizes,     // None exceeds that of input 0 along the same axis.
    kInputElements,  // The output has as many elements as input 0.
  };

  // Validated if every shape, in and out, is static.
  static Inferred From(Descs inputs, DescList outputs);

  // Not validated, for lack of the values of the inputs at `wanted`.
  static Inferred Awaiting(InputIndices wanted, DescList outputs);

  DescList outputs;
  bool validated = false;

  // The inputs whose values decide a shape. Those already known may be listed.
  InputIndices wanted_values = {};
  Bound bound = Bound::kNone;

  // The output's elements are all copies from this many leading inputs (Gather:
  // 1; Concat: all), so partial values may pass through ApplyOnPhysicalTensor.
  int copied_inputs = 0;

  // The output is input 0 with more behind it along this axis. The hook takes
  // any strides, and leaves alone an input 0 that is already in its place.
  std::optional<int> appends_along = std::nullopt;
  // The output's shape is that of all inputs, broadcast.
  bool broadcasts = false;
  // The output lists sizes of the input, whose elements are not read.
  bool lists_sizes = false;
  // The output depends on RunArgs::random_key, so it is never a constant.
  bool is_random = false;

  // What ApplyOnPhysicalTensor needs and does, once validated.
  ScratchSize scratch_size = {};
  double flops = 0;
};

absl::Status CheckInputCount(Descs inputs, int least, int most);
inline absl::Status CheckInputCount(Descs inputs, int count) {
  return CheckInputCount(inputs, count, count);
}

// `role` names the tensor in the message: "the weights".
absl::Status CheckDType(absl::string_view role, const TensorDesc& desc,
                        absl::Span<const DType> allowed);

// These pass while the shape is too open to tell.
absl::Status CheckRank(absl::string_view role, const TensorDesc& desc,
                       int least, int most);
absl::Status CheckDims(absl::string_view role, const TensorDesc& desc,
                       DimsView expected);

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_INFERENCE_H_
