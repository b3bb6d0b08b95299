#include "ops/convolution/banded.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/base/denormals.h"
#include "ops/matmul/gemm_tasks.h"

namespace tarn {
namespace {

// What a vector of output costs beside its multiplications, in their units.
constexpr double kOverheadPerOutput = 16;

// Of an inverted residual block.
constexpr int64_t kUsualExpansion = 6;

class Banded final : public Kernel {
 public:
  Banded(const Convolution& op, const KernelQuery& query,
         std::unique_ptr<BandKernel> kernel)
      : op_(op),
        largest_(op, query.inputs[0].dims, query.inputs[1].dims),
        is_bounded_(query.is_bounded),
        kernel_(std::move(kernel)) {}

  ScratchSize scratch_size() const override {
    return {.per_worker = kernel_->limits().scratch_bytes};
  }

  absl::Status Run(const RunArgs& args) const override {
    const ScopedFlushDenormals flush;
    const ConvolutionGeometry g =
        is_bounded_
            ? ConvolutionGeometry(op_, args.inputs[0].dims, args.inputs[1].dims)
            : largest_;
    const BandWindows windows = {g.z, g.y, g.x};
    const BandLimits limits = is_bounded_
                                  ? kernel_->limits().Narrowed(g.x.output)
                                  : kernel_->limits();
    const Cuts cuts = Cut(g, limits, args.threads);
    const int64_t tasks =
        cuts.batch * g.z.output * cuts.rows * cuts.columns * cuts.parts;
    args.threads.ParallelFor(tasks, [&](int64_t task, int worker) {
      const auto take = [&task](int64_t count) {
        return std::exchange(task, task / count) % count;
      };
      Band band{.operands = args.inputs,
                .scratch = args.WorkerScratch<std::byte>(worker),
                .windows = is_bounded_ ? &windows : nullptr};
      band.parts = Piece({0, limits.parts}, take(cuts.parts), cuts.parts);
      band.columns = Piece({0, g.x.output}, take(cuts.columns), cuts.columns,
                           limits.granule);
      band.rows =
          Piece({0, g.y.output}, take(cuts.rows), cuts.rows, limits.granule);
      band.plane = take(g.z.output);
      const IndexRange images = Piece({0, g.batch}, task, cuts.batch);
      band.batch_index = images.begin;
      band.images = images.size();
      band.input = ImageOf(args.inputs[0], band.batch_index);
      band.output = ImageOf(args.outputs[0], band.batch_index);
      kernel_->Run(band);
    });
    return absl::OkStatus();
  }

 private:
  // Into how many pieces the batch, and then each plane, is cut.
  struct Cuts {
    int64_t batch;
    int64_t rows = 1;
    int64_t columns = 1;
    int64_t parts = 1;
  };

  static Cuts Cut(const ConvolutionGeometry& g, const BandLimits& limits,
                  const ThreadPool& threads) {
    const int64_t batch = CeilDiv(g.batch, limits.images);
    const int64_t planes = batch * g.z.output;
    const int64_t wanted = WantedTasks(
        static_cast<double>(g.batch * g.output_pixels() * g.output_channels()) *
            (static_cast<double>(g.taps() * g.group_inputs) +
             kOverheadPerOutput),
        threads);
    if (planes >= wanted) return {batch};
    // Finer bands than the kernel asks for waste work, so there are only as
    // many more as it takes to give all threads an equal share.
    const int64_t workers = std::min<int64_t>(wanted, threads.size());
    const int64_t share = workers / std::gcd(workers, planes);
    const auto pieces = [&](int64_t size, int64_t limit) {
      return std::min(RoundUp(CeilDiv(size, limit), share),
                      CeilDiv(size, limits.granule));
    };
    if (g.y.output == 1) {
      return {.batch = batch, .columns = pieces(g.x.output, limits.columns)};
    }
    // Each thread reads all of the input or all of the weights: the smaller.
    // A grouped one chooses as the pointwise steps around it are likely to, for
    // if all agree, each thread reads what it wrote.
    const int64_t columns = g.groups == 1
                                ? g.output_channels() * g.taps()
                                : g.output_channels() / kUsualExpansion;
    const bool divides_well =
        limits.parts % share == 0 || limits.parts > 3 * share;
    if (columns > g.input_pixels() && divides_well) {
      return {.batch = batch, .parts = share};
    }
    return {.batch = batch, .rows = pieces(g.y.output, limits.rows)};
  }

  Convolution op_;
  ConvolutionGeometry largest_;
  bool is_bounded_;
  std::unique_ptr<BandKernel> kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakeBanded(const Convolution& op,
                                   const KernelQuery& query,
                                   std::unique_ptr<BandKernel> kernel) {
  return std::make_unique<Banded>(op, query, std::move(kernel));
}

}  // namespace tarn
