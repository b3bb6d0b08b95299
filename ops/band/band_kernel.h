// A band is a rectangle of one output image, for some of its channels. Every
// convolution algorithm computes bands, as do small pools and arithmetic. How
// bands are ordered, and where their rows are kept, is for others: a kernel
// spreads one convolution over the threads, and a chain passes each band
// through several operators while it is in the cache.

#ifndef TARN_OPS_BAND_BAND_KERNEL_H_
#define TARN_OPS_BAND_BAND_KERNEL_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/compiler/kernel_candidate.h"
#include "ops/simd/convolution/image.h"
#include "ops/window/window.h"

namespace tarn {

using simd::Image;
using simd::IndexRange;

// Image `index` of [N, C, ...].
Image ImageOf(const TensorView& view, int64_t index);

// The `index`th of `count` nearly equal pieces, cut at multiples of `granule`.
IndexRange Piece(IndexRange whole, int64_t index, int64_t count,
                 int64_t granule = 1);

// Along z, y and x.
using BandWindows = std::array<WindowAxis, 3>;

struct Band {
  // The operator's inputs. `input` stands in for the first.
  absl::Span<const TensorView> operands;
  int64_t batch_index = 0;
  Image input;
  Image output;
  int64_t images = 1;  // The same band of this many, if the limits allow.

  int64_t plane = 0;
  IndexRange rows;
  IndexRange columns;  // The whole width, unless `rows` is a single granule.
  IndexRange parts;    // Of the channels, in the kernel's own units.
  std::byte* scratch = nullptr;
  // Set if the image may be smaller than the kernel was prepared for.
  const BandWindows* windows = nullptr;
};

struct BandLimits {
  // The same limits, for an image that is only so wide.
  BandLimits Narrowed(int64_t width) const;

  int64_t rows;
  int64_t columns;
  int64_t granule = 1;  // Bands start at multiples of this, on both axes.
  int64_t parts = 1;
  int64_t images = 1;
  int64_t scratch_bytes = 0;
  // How many rows a band may have if it has fewer columns.
  enum class IfNarrower : uint8_t { kMoreRows, kSameRows, kOneRow };
  IfNarrower if_narrower = IfNarrower::kMoreRows;
};

class BandKernel {
 public:
  virtual ~BandKernel() = default;

  const BandLimits& limits() const { return limits_; }

  // Computes a band of any size, by cutting it to the limits.
  void Run(const Band& band) const;

 protected:
  BandLimits limits_ = {};

 private:
  virtual void RunWithinLimits(const Band& band) const = 0;
};

struct BandMatch {
  // One for each input. The first is channels-last, unless any layout will do.
  std::vector<OperandLayout> inputs;
  WindowAxis y;           // Which input rows each output row needs.
  bool in_place = false;  // Whether the output may be the input.
};

// How a kernel candidate serves as a stage of a chain. It is asked only about
// nodes that the candidate has matched, and that give one [N, C, H, W].
struct BandForm {
  std::optional<BandMatch> (*match)(const KernelQuery& query);
  absl::StatusOr<std::unique_ptr<BandKernel>> (*prepare)(
      const KernelQuery& query, WeightCache& weights);
};

}  // namespace tarn

#endif  // TARN_OPS_BAND_BAND_KERNEL_H_
