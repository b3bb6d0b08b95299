// Max pooling with indices in f32. Which tap wins a tie depends on the order of
// all axes at once, so this goes window by window, with a channel in each lane.

#include <algorithm>
#include <limits>
#include <memory>

#include "ops/pooling/kernels.h"
#include "ops/pooling/storage.h"
#include "ops/pooling/window_walk.h"
#include "ops/simd/pooling/arg_max.h"

namespace tarn::pooling {
namespace {

class IndicesKernel final : public Kernel {
 public:
  IndicesKernel(const Problem& problem, const KernelQuery& query)
      : problem_(problem),
        x_strides_(problem.roles.Arrange(query.inputs[0].strides)),
        y_strides_(problem.roles.Arrange(query.outputs[0].strides)),
        index_strides_(problem.roles.Arrange(query.outputs[1].strides)),
        numbering_(
            problem.roles.Numbering(problem.indices, query.inputs[0].dims)),
        steps_{x_strides_.channel, y_strides_.channel, index_strides_.channel,
               numbering_.channel} {}

  absl::Status Run(const RunArgs& args) const override {
    const int64_t channels = problem_.channels;
    const int64_t together = steps_.from == 1 ? channels : kPlanesAtOnce;
    const int64_t parts = CeilDiv(channels, together);
    const int64_t rows = problem_.axes[0].output * problem_.axes[1].output;
    const int64_t grain =
        CeilDiv(kPlanesAtOnce * kTapsPerTask / problem_.most_taps() + 1,
                problem_.axes[2].output * together);
    args.threads.ParallelForRanges(
        problem_.batch * parts * rows, grain,
        [&](int64_t begin, int64_t end, int /*worker*/) {
          for (int64_t i = begin; i < end; ++i) {
            const int64_t first = i / rows % parts * together;
            PoolRow(args, i / rows / parts, first,
                    std::min(together, channels - first), i % rows);
          }
        });
    return absl::OkStatus();
  }

 private:
  void PoolRow(const RunArgs& args, int64_t image, int64_t first_channel,
               int64_t channels, int64_t row) const {
    const float* x = args.inputs[0].as<float>() +
                     x_strides_.PlaneOffset(image, first_channel);
    float* y = args.outputs[0].as<float>() +
               y_strides_.PlaneOffset(image, first_channel);
    int64_t* indices = args.outputs[1].as<int64_t>() +
                       index_strides_.PlaneOffset(image, first_channel);
    ForEachWindowInRow(
        problem_, row, [&](const Spatial& out, const Window& window) {
          float* values = y + y_strides_.Offset(out);
          int64_t* winners = indices + index_strides_.Offset(out);
          if (window.is_empty()) {
            for (int64_t c = 0; c < channels; ++c) {
              values[c * steps_.values] =
                  -std::numeric_limits<float>::infinity();
              winners[c * steps_.indices] = kNoIndex;
            }
            return;
          }
          auto job = window.ForArgMax(x, x_strides_, numbering_);
          job.number += numbering_.PlaneOffset(image, first_channel);
          job.values = values;
          job.indices = winners;
          arg_max_(job, channels, steps_);
        });
  }

  Problem problem_;
  Strides x_strides_;
  Strides y_strides_;
  Strides index_strides_;
  Strides numbering_;
  simd::pooling::ChannelSteps steps_;
  simd::pooling::ArgMaxFunction arg_max_ = simd::pooling::ArgMaxLoop();
};

absl::StatusOr<KernelMatch> MatchIndices(const KernelQuery& query) {
  const Problem problem = ProblemOf(query);
  if (problem.indices == PoolIndices::kNone) {
    return Decline("no indices are wanted");
  }
  if (query.inputs[0].dtype != DType::kF32) return Decline("not f32");
  if (!SuitsArgMax(problem)) {
    return Decline("offsets within an image do not fit in 32 bits");
  }
  return MatchStorage(problem, query, /*slowness=*/5);
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareIndices(
    const KernelQuery& query, WeightCache& /*weights*/) {
  return std::make_unique<IndicesKernel>(ProblemOf(query), query);
}

}  // namespace

constexpr KernelCandidate kIndicesKernel = {"pool_indices", MatchIndices,
                                            PrepareIndices};

}  // namespace tarn::pooling
