// What all the pooling operators have in common.
//
// A pool reads a tensor of 1, 2 or 3 spatial axes, one channel axis and perhaps
// a batch axis, in f32, f64, f16, bf16, i8 or u8. It treats each plane, which
// is one channel of one image, on its own. docs/pooling.md has the rules.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_POOLING_OPTIONS_H_
#define TARN_OPS_POOLING_OPTIONS_H_

#include <cstdint>

namespace tarn {

// The logical order of the axes. An output keeps its input's.
enum class PoolFormat : uint8_t {
  kChannelsFirst,  // [N,]C,spatial...
  kChannelsLast,   // [N,]spatial...,C
};
inline constexpr const char* kPoolFormatNames[] = {"channels_first",
                                                   "channels_last"};

// Whether a max pool has a second output, i64, that says where each maximum
// lies, and how that numbers the input's elements.
enum class PoolIndices : uint8_t {
  kNone,
  kPlane,              // Within the plane, as PyTorch does.
  kTensor,             // Over the whole tensor, as ONNX does.
  kTensorColumnMajor,  // The same, with the spatial axes in reverse order.
};
inline constexpr const char* kPoolIndicesNames[] = {"none", "plane", "tensor",
                                                    "tensor_column_major"};

// The index of a window that has no tap inside the input.
inline constexpr int64_t kNoIndex = -1;

// As a spatial rank: there is a batch axis, and the input's rank says the rest.
inline constexpr int64_t kSpatialRankOfInput = -1;

}  // namespace tarn

#endif  // TARN_OPS_POOLING_OPTIONS_H_
