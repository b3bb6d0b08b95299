#include "ops/indexing/gather.h"

#include <cstddef>
#include <cstring>
#include <utility>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "ops/indexing/selection.h"
#include "ops/movement/copying.h"

namespace tarn {
namespace {

// Less than this is gathered sooner than another thread starts on it.
constexpr int64_t kBytesPerTask = 16 << 10;

// Inlined with a constant `bytes`, each memcpy is one move.
inline void CopyRuns(const std::byte* from, DimsView offsets, int64_t element,
                     int64_t bytes, std::byte* to) {
  for (const int64_t offset : offsets) {
    std::memcpy(to, from + offset * element, bytes);
    to += bytes;
  }
}

}  // namespace

absl::StatusOr<Inferred> Gather::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_ASSIGN_OR_RETURN(auto shape,
                        SelectedShape(mode, axis, inputs[0], inputs[1]));
  return CopiedFromFirst(inputs, std::move(shape));
}

absl::Status Gather::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  TARN_ASSIGN_OR_RETURN(const Selection selection,
                        Selection::Of(mode, axis, x.dims, args.inputs[1]));
  const int64_t element = SizeOf(x.dtype);
  const int64_t bytes = selection.run_length() * element;
  const auto copy = [&](int64_t run, DimsView offsets) {
    const std::byte* from = x.as<std::byte>();
    std::byte* to = args.outputs[0].as<std::byte>() + run * bytes;
    if (bytes == 4) return CopyRuns(from, offsets, element, 4, to);
    if (bytes == 8) return CopyRuns(from, offsets, element, 8, to);
    CopyRuns(from, offsets, element, bytes, to);
  };
  args.threads.ParallelForRanges(
      selection.runs(), CeilDiv(kBytesPerTask, bytes),
      [&](int64_t begin, int64_t end, int /*worker*/) {
        selection.ForEachBatch(begin, end, copy);
      });
  return absl::OkStatus();
}

}  // namespace tarn
