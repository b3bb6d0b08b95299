// What indices pick from a plain tensor, in any IndexMode: a sequence of
// equally long runs of elements, each at some offset.

#ifndef TARN_OPS_INDEXING_SELECTION_H_
#define TARN_OPS_INDEXING_SELECTION_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "engine/tensor/tensor_desc.h"
#include "ops/indexing/index_mode.h"

namespace tarn {

// Checks the operands, and gives the shape of what is picked, if its rank is
// known.
absl::StatusOr<std::optional<Dims>> SelectedShape(IndexMode mode, int64_t axis,
                                                  const TensorDesc& x,
                                                  const TensorDesc& indices);

class Selection {
 public:
  // Fails on an index out of range. `indices` must outlive the result.
  static absl::StatusOr<Selection> Of(IndexMode mode, int64_t axis,
                                      DimsView dims, const TensorView& indices);

  int64_t runs() const { return runs_; }
  int64_t run_length() const { return run_length_; }

  // Hands `body` the offsets of the runs [begin, end) in batches, each with the
  // number of its first run.
  void ForEachBatch(int64_t begin, int64_t end,
                    absl::FunctionRef<void(int64_t, DimsView)> body) const;

 private:
  Selection(IndexMode mode, int axis, DimsView dims, const TensorView& indices);

  // Finds the offsets of the runs from `first` on, as far as they share all
  // that does not come from the indices, and returns how many.
  int64_t FindOffsets(int64_t first, absl::Span<int64_t> offsets) const;

  IndexMode mode_;
  int axis_;
  Dims dims_;
  Dims strides_;
  const TensorView* indices_;
  int tuple_ = 1;  // Indices for each run.
  int64_t runs_ = 0;
  int64_t run_length_ = 1;
  int64_t line_ = 0;  // The most runs that FindOffsets can give at once.
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_SELECTION_H_
