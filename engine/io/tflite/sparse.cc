#include "engine/io/tflite/sparse.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/base/status.h"
#include "engine/io/tflite/lists.h"
#include "engine/tensor/layout.h"

namespace tarn {
namespace {

struct Level {
  int64_t size;
  int64_t stride;  // Of one index, in the dense tensor.
  bool is_dense = true;
  // Parent p has indices[segments[p]] up to indices[segments[p + 1]].
  Dims segments = {};
  Dims indices = {};
};

absl::Status Malformed(absl::string_view why) {
  return Invalid("its sparse format is damaged: ", why);
}

template <class Table>
Dims IndicesIn(const void* table) {
  return tflite::ToInts(static_cast<const Table*>(table)->values());
}

Dims ReadIndices(tflite::SparseIndexVector type, const void* table) {
  using Type = tflite::SparseIndexVector;
  if (table == nullptr) return {};
  if (type == Type::Int32Vector) return IndicesIn<tflite::Int32Vector>(table);
  if (type == Type::Uint16Vector) return IndicesIn<tflite::Uint16Vector>(table);
  if (type == Type::Uint8Vector) return IndicesIn<tflite::Uint8Vector>(table);
  return {};
}

// The sizes and strides of the levels, in the order of the tree.
absl::StatusOr<std::vector<Level>> LayOutLevels(
    const tflite::SparsityParameters& format, DimsView shape) {
  const int64_t rank = std::ssize(shape);
  const int64_t count = rank + tflite::Length(format.block_map());
  if (count > 2 * rank || tflite::Length(format.traversal_order()) != count ||
      tflite::Length(format.dim_metadata()) != count) {
    return Malformed("its lists differ in length");
  }
  const Dims order = tflite::ToInts(format.traversal_order());
  const Dims strides = PlainStrides(shape);
  std::vector<Level> by_number;
  for (int64_t number = 0; number < count; ++number) {
    const auto* place = std::ranges::find(order, number);
    if (place == order.end()) return Malformed("its order leaves out an axis");
    if (number < rank) {
      by_number.push_back({shape[number], strides[number]});
      continue;
    }
    const int64_t axis = format.block_map()->Get(number - rank);
    const int64_t size =
        format.dim_metadata()->Get(place - order.begin())->dense_size();
    if (axis < 0 || axis >= rank || size < 1 ||
        by_number[axis].size % size != 0 || by_number[axis].size == 0) {
      return Malformed("its blocks do not tile it");
    }
    const int64_t stride = by_number[axis].stride;
    by_number[axis] = {by_number[axis].size / size, stride * size};
    by_number.push_back({size, stride});
  }
  std::vector<Level> levels;
  for (const int64_t number : order) levels.push_back(by_number[number]);
  return levels;
}

// Reads the lists of a level under so many parents, and counts its nodes.
absl::StatusOr<int64_t> ReadLevel(const tflite::DimensionMetadata& stated,
                                  int64_t parents, Level& level) {
  if (stated.format() == tflite::DimensionType::DENSE) {
    return parents * level.size;
  }
  level.is_dense = false;
  level.segments =
      ReadIndices(stated.array_segments_type(), stated.array_segments());
  level.indices =
      ReadIndices(stated.array_indices_type(), stated.array_indices());
  const int64_t nodes = std::ssize(level.indices);
  if (std::ssize(level.segments) != parents + 1 || level.segments[0] != 0 ||
      level.segments.back() != nodes || nodes > parents * level.size ||
      !std::ranges::is_sorted(level.segments)) {
    return Malformed("its segments do not divide its indices");
  }
  for (const int64_t index : level.indices) {
    if (index < 0 || index >= level.size) {
      return Malformed("an index is out of range");
    }
  }
  return nodes;
}

// The leaves are numbered as the values are stored.
void Scatter(absl::Span<const Level> levels, int64_t node, int64_t offset,
             absl::string_view values, Tensor& dense) {
  if (levels.empty()) {
    const int64_t size = SizeOf(dense.dtype());
    std::memcpy(dense.mutable_data() + offset * size, &values[node * size],
                size);
    return;
  }
  const Level& level = levels.front();
  const int64_t first =
      level.is_dense ? node * level.size : level.segments[node];
  const int64_t end =
      level.is_dense ? first + level.size : level.segments[node + 1];
  for (int64_t child = first; child < end; ++child) {
    const int64_t index = level.is_dense ? child - first : level.indices[child];
    Scatter(levels.subspan(1), child, offset + index * level.stride, values,
            dense);
  }
}

}  // namespace

absl::Status Densify(const tflite::SparsityParameters& format,
                     absl::string_view values, TfliteFile& file,
                     Tensor& dense) {
  if (dense.size() == 0) return absl::OkStatus();
  if (dense.dtype() == DType::kBool)
    return Unsupported("it is sparse, and bool");
  TARN_ASSIGN_OR_RETURN(std::vector<Level> levels,
                        LayOutLevels(format, dense.dims()));
  int64_t nodes = 1;
  for (size_t i = 0; i < levels.size(); ++i) {
    TARN_ASSIGN_OR_RETURN(
        nodes, ReadLevel(*format.dim_metadata()->Get(i), nodes, levels[i]));
    TARN_RETURN_IF_ERROR(file.SpendEntries(std::ssize(levels[i].segments) +
                                           std::ssize(levels[i].indices)));
  }
  if (nodes * SizeOf(dense.dtype()) > std::ssize(values)) {
    return Malformed("it has fewer values than places");
  }
  Scatter(levels, 0, 0, values, dense);
  return absl::OkStatus();
}

}  // namespace tarn
