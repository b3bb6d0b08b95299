// Runs a Resize in any axis order, as passes over planes.
//
// A pass resizes one axis, or two that are neighbours in memory: the rows and
// columns of planes whose pixels are all that lies inside them. Each input row
// is resampled once, into a small ring, and each output row is a blend of rows
// in the ring. So an image, plain or channels-last, takes one pass, and the
// output is written once, in order.

#ifndef TARN_OPS_RESAMPLING_RESIZER_H_
#define TARN_OPS_RESAMPLING_RESIZER_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "engine/runtime/kernel.h"
#include "ops/resampling/resize.h"
#include "ops/resampling/resize_axis.h"

namespace tarn {

class Resizer {
 public:
  // Input and output have elements, and their axes lie in `order`. Allocates
  // nothing.
  Resizer(const Resize& op, DType dtype, const ResizeAxes& axes,
          DimsView order);

  ScratchSize scratch_size() const { return scratch_size_; }

  // Whether there is one pass, whose pixels are the innermost axis. If so, the
  // operands may be slices along that axis; if not, they must be dense.
  bool takes_slices() const { return takes_slices_; }

  // For a dense result that no cache will hold until it is read.
  void WritePastCaches() { streams_ = true; }

  void Run(const RunArgs& args) const;

 private:
  struct Pass {
    int64_t planes = 1;
    ResizeAxis rows = {};
    ResizeAxis columns = {};
    int64_t channels = 1;
  };

  // Dense, but for the distance between pixels.
  struct Image {
    DType dtype;
    std::byte* data;
    int64_t pitch;
  };

  void RunPass(const Pass& pass, Image from, Image to,
               const RunArgs& args) const;
  void FillOutside(const RunArgs& args) const;

  Resize op_;
  ResizeAxes axes_;
  bool blends_bytes_;  // Then all results but the last are f32.
  int innermost_ = 0;
  absl::InlinedVector<Pass, kMaxRank> passes_;
  bool takes_slices_ = false;
  bool streams_ = false;
  int64_t between_bytes_ = 0;  // For the result of any pass but the last.
  ScratchSize scratch_size_;
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_RESIZER_H_
