// Global average pooling on XNNPACK's sums, with three things done around them:
//
// - An f32 sum drifts. So XNNPACK adds up short parts of a plane, which also
//   gives threads their work, and the parts are joined in double.
// - An f32 sum may overflow where the mean would not. So the few results that
//   are not finite are computed again.
// - XNNPACK reads past the end of its input. So the last pixels of a caller's
//   buffer are held back from it, and added afterwards.

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "ops/pooling/kernels.h"
#include "ops/pooling/storage.h"
#include "ops/xnnpack/summer.h"

namespace tarn::pooling {
namespace {

// Elements that are worth handing to another thread.
constexpr int64_t kElementsPerTask = 1 << 15;

// XNNPACK's row of zeros is as long as a pixel.
constexpr int64_t kMaxChannels = 1 << 20;

class GlobalAverageKernel final : public Kernel {
 public:
  GlobalAverageKernel(Isa isa, const Storage& storage, int64_t pixels,
                      bool may_overread)
      : summer_(isa, storage.channels, storage.input_pitch),
        storage_(storage),
        pixels_(pixels),
        parts_(CeilDiv(pixels, summer_.max_pixels())),
        safe_pixels_(storage.groups * pixels) {
    if (summer_.overreads() && !may_overread) {
      safe_pixels_ -= CeilDiv(xnnpack::kOverreadFloats, storage.input_pitch);
    }
  }

  ScratchSize scratch_size() const override {
    const int64_t sums = storage_.groups * parts_ * storage_.channels;
    return {.shared = parts_ == 1 ? 0 : sums * int64_t{sizeof(float)}};
  }

  absl::Status Run(const RunArgs& args) const override {
    const float* x = args.inputs[0].as<float>();
    float* y = args.outputs[0].as<float>();
    const int64_t channels = storage_.channels;
    const int64_t part_size = std::min(pixels_, summer_.max_pixels());
    const int64_t grain = CeilDiv(kElementsPerTask, part_size * channels);
    if (parts_ == 1) {
      args.threads.ParallelForRanges(storage_.groups, grain,
                                     [&](int64_t begin, int64_t end, int) {
                                       AverageWholeGroups(x, begin, end, y);
                                     });
    } else {
      float* sums = args.SharedScratch<float>();
      args.threads.ParallelForRanges(storage_.groups * parts_, grain,
                                     [&](int64_t begin, int64_t end, int) {
                                       SumParts(x, begin, end, sums);
                                     });
      args.threads.ParallelForRanges(
          storage_.groups, CeilDiv(kElementsPerTask, parts_ * channels),
          [&](int64_t begin, int64_t end, int) {
            for (int64_t i = begin; i < end; ++i) JoinParts(sums, i, y);
          });
    }
    MendOverflows(x, y);
    return absl::OkStatus();
  }

 private:
  // Pixels count over all groups.
  void AddPixels(const float* x, int64_t begin, int64_t end,
                 float* sums) const {
    const int64_t pitch = storage_.input_pitch;
    const int64_t safe_end = std::clamp(safe_pixels_, begin, end);
    if (begin < safe_end)
      summer_.Add(x + begin * pitch, safe_end - begin, sums);
    for (int64_t i = safe_end; i < end; ++i) {
      for (int64_t c = 0; c < storage_.channels; ++c) {
        sums[c] += x[i * pitch + c];
      }
    }
  }

  // Calls `visit(values, count)` for the results of these groups.
  template <class Visitor>
  void ForEachRun(float* y, int64_t begin, int64_t end, Visitor visit) const {
    const int64_t pitch = storage_.output_pitch;
    if (pitch == storage_.channels) {
      return visit(y + begin * pitch, (end - begin) * pitch);
    }
    for (int64_t i = begin; i < end; ++i)
      visit(y + i * pitch, storage_.channels);
  }

  void AverageWholeGroups(const float* x, int64_t begin, int64_t end,
                          float* y) const {
    ForEachRun(y, begin, end,
               [](float* sums, int64_t count) { std::fill_n(sums, count, 0); });
    if (storage_.input_pitch == 1 && storage_.output_pitch == 1) {
      summer_.AddPlanes(x + begin * pixels_, pixels_, end - begin, y + begin);
    } else {
      for (int64_t i = begin; i < end; ++i) {
        AddPixels(x, i * pixels_, (i + 1) * pixels_,
                  y + i * storage_.output_pitch);
      }
    }
    // A true division: 41 times 1 / 41 is not 1.
    const auto divisor = static_cast<float>(pixels_);
    ForEachRun(y, begin, end, [divisor](float* sums, int64_t count) {
      for (int64_t i = 0; i < count; ++i) sums[i] /= divisor;
    });
  }

  void SumParts(const float* x, int64_t begin, int64_t end, float* sums) const {
    const int64_t channels = storage_.channels;
    const int64_t part_size = summer_.max_pixels();
    std::fill(sums + begin * channels, sums + end * channels, 0);
    for (int64_t part = begin; part < end; ++part) {
      const int64_t group_start = part / parts_ * pixels_;
      const int64_t first = group_start + part % parts_ * part_size;
      AddPixels(x, first, std::min(first + part_size, group_start + pixels_),
                sums + part * channels);
    }
  }

  void JoinParts(const float* sums, int64_t group, float* y) const {
    constexpr int64_t kBlock = 64;
    const int64_t channels = storage_.channels;
    sums += group * parts_ * channels;
    y += group * storage_.output_pitch;
    for (int64_t first = 0; first < channels; first += kBlock) {
      const int64_t count = std::min(kBlock, channels - first);
      std::array<double, kBlock> totals;
      std::copy_n(sums + first, count, totals.begin());
      for (int64_t part = 1; part < parts_; ++part) {
        const float* more = sums + part * channels + first;
        for (int64_t c = 0; c < count; ++c) totals[c] += more[c];
      }
      for (int64_t c = 0; c < count; ++c) {
        y[first + c] =
            static_cast<float>(totals[c] / static_cast<double>(pixels_));
      }
    }
  }

  void MendOverflows(const float* x, float* y) const {
    // Without an early exit, so that the compiler vectorizes it.
    int found = 0;
    ForEachRun(y, 0, storage_.groups, [&](const float* means, int64_t count) {
      for (int64_t i = 0; i < count; ++i)
        found |= std::isfinite(means[i]) ? 0 : 1;
    });
    for (int64_t group = 0; found != 0 && group < storage_.groups; ++group) {
      const float* pixels = x + group * pixels_ * storage_.input_pitch;
      for (int64_t c = 0; c < storage_.channels; ++c) {
        float& mean = y[group * storage_.output_pitch + c];
        if (std::isfinite(mean)) continue;
        double sum = 0;
        for (int64_t i = 0; i < pixels_; ++i) {
          sum += pixels[i * storage_.input_pitch + c];
        }
        mean = static_cast<float>(sum / static_cast<double>(pixels_));
      }
    }
  }

  xnnpack::Summer summer_;
  Storage storage_;
  int64_t pixels_;       // In each group.
  int64_t parts_;        // In each group.
  int64_t safe_pixels_;  // How many, over all groups, XNNPACK may be given.
};

absl::StatusOr<KernelMatch> Match(const KernelQuery& query) {
  const Problem problem = ProblemOf(query);
  if (!problem.IsGlobalAverage()) return Decline("not a global average");
  if (query.inputs[0].dtype != DType::kF32) return Decline("not f32");
  if (ExpectedStorage(problem, query).channels > kMaxChannels) {
    return Decline("more than ", kMaxChannels, " channels");
  }
  return MatchStorage(problem, query, /*slowness=*/1);
}

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const KernelQuery& query,
                                                WeightCache& /*weights*/) {
  const Problem problem = ProblemOf(query);
  return std::make_unique<GlobalAverageKernel>(
      query.target.isa, StorageOf(problem, query), problem.input_plane_size(),
      query.inputs[0].in_arena);
}

}  // namespace

constexpr KernelCandidate kGlobalAverageKernel = {"global_average_xnnpack",
                                                  Match, Prepare};

}  // namespace tarn::pooling
