#include "ops/quantization/product/spills.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace tarn {
namespace {

// Of a panel's vectors. Past this, the list costs what the instruction saves.
constexpr double kMostSpilled = 0.2;

// 255 * 128 fits an i16, and 255 * 129 does not.
bool MaySaturate(const int8_t* pair) {
  return std::abs(pair[0] + pair[1]) > 128;
}

// Calls `visit(depth, weights)` for each step of one vector of a panel's
// columns that has such a pair.
template <class Visitor>
void ForEachSpill(int8_t* vector, int64_t lanes, int64_t width, int64_t depth,
                  Visitor visit) {
  for (int64_t k = 0; k < depth;
       k += kPairGroup, vector += kPairGroup * width) {
    // Without an early exit, so that the compiler vectorizes it.
    uint8_t found = 0;
    for (int64_t i = 0; i < lanes * kPairGroup; i += 2) {
      found |= MaySaturate(vector + i) ? 1 : 0;
    }
    if (found != 0) visit(k, vector);
  }
}

}  // namespace

int64_t CountSpills(const Panels& panels, int64_t matrices,
                    absl::FunctionRef<UnpackedMatrix(int64_t)> matrix_at) {
  std::vector<int8_t> panel;
  std::vector<int32_t> sums(panels.columns);
  int64_t count = 0;
  int64_t steps = 0;
  for (int64_t i = 0; i < matrices; ++i) {
    UnpackedMatrix matrix = matrix_at(i);
    matrix.column_sums = sums.data();
    const int64_t depth = panels.ColumnBytes(matrix);
    if (depth > INT32_MAX) return -1;
    panel.resize(panels.widest() * depth);
    for (int64_t p = 0; p < panels.count; ++p) {
      panels.Pack(matrix, p, panel.data());
      const int64_t width = panels.ColumnsOf(p).width;
      for (int64_t at = 0; at < width; at += panels.lanes) {
        ForEachSpill(panel.data() + at * kPairGroup, panels.lanes, width, depth,
                     [&](int64_t, int8_t*) { ++count; });
        steps += depth / kPairGroup;
      }
      // Most layers show in their first panel that they have too many.
      const bool is_last = i == matrices - 1 && p == panels.count - 1;
      if (static_cast<double>(count) >
          (is_last ? 1 : 2) * kMostSpilled * static_cast<double>(steps)) {
        return -1;
      }
    }
  }
  return count <= INT32_MAX ? count : -1;
}

int64_t SpillTable::bytes() const {
  if (count == 0) return 0;
  return count * lanes * kPairGroup +
         (count + vectors + 1) * int64_t{sizeof(int32_t)};
}

void SpillTable::Extract(const Panels& panels, std::byte* packed,
                         std::byte* table) const {
  const int64_t vector_bytes = lanes * kPairGroup;
  auto* const weights = reinterpret_cast<int8_t*>(table);
  auto* const depths = const_cast<int32_t*>(Depths(table));
  int32_t* starts = depths + count;
  int32_t done = 0;
  const auto extract = [&](int64_t k, int8_t* from) {
    if (done == count) return;  // Only a forged file's count is too small.
    int8_t* to = weights + done * vector_bytes;
    for (int64_t i = 0; i < vector_bytes; i += 2) {
      to[i] = 0;
      to[i + 1] =
          MaySaturate(from + i) ? std::exchange(from[i + 1], 0) : int8_t{0};
    }
    depths[done++] = static_cast<int32_t>(k);
  };
  auto* panel = reinterpret_cast<int8_t*>(packed);
  for (int64_t p = 0; p < vectors / panels.vectors * panels.count; ++p) {
    const int64_t width = panels.ColumnsOf(p % panels.count).width;
    for (int64_t at = 0; at < width; at += lanes) {
      *starts++ = done;
      ForEachSpill(panel + at * kPairGroup, lanes, width, depth, extract);
    }
    panel += width * depth;
  }
  *starts = done;
}

bool SpillTable::IsSound(const std::byte* table) const {
  if (count == 0) return true;
  const int32_t* starts = Starts(table);
  const auto is_step = [this](int32_t k) {
    return k >= 0 && k < depth && k % kPairGroup == 0;
  };
  return std::all_of(Depths(table), starts, is_step) && starts[0] == 0 &&
         starts[vectors] == count &&
         std::is_sorted(starts, starts + vectors + 1);
}

}  // namespace tarn
