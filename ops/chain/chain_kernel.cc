#include "ops/chain/chain_kernel.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "engine/base/denormals.h"
#include "ops/chain/chain.h"
#include "ops/chain/stage.h"

namespace tarn {
namespace {

// The stages as nodes of their own, with channels-last tensors between them.
std::vector<KernelQuery> StageQueries(const KernelQuery& query) {
  const Chain& chain = *query.op.As<Chain>();
  std::vector<KernelQuery> queries;
  Operand flowing = query.inputs[0];
  for (size_t i = 0; i < chain.stages.size(); ++i) {
    const Chain::Stage& stage = chain.stages[i];
    std::vector<Operand> inputs = {flowing};
    const auto own = query.inputs.begin() + stage.first_operand;
    inputs.insert(inputs.end(), own, own + stage.operand_count);
    flowing = {stage.dtype, stage.dims, ChannelsLastStrides(stage.dims)};
    queries.push_back(
        {stage.op, query.target, query.catalog, std::move(inputs), {flowing}});
  }
  return queries;
}

struct RunningStage {
  int64_t row_bytes() const { return width * channels * element_bytes; }

  // The rows of the stage before that `rows` of this one read.
  IndexRange Needs(IndexRange rows) const {
    if (rows.size() == 0) return {};
    const int64_t begin = std::clamp<int64_t>(y.Start(rows.begin), 0, y.input);
    return {begin,
            std::clamp(y.Start(rows.end - 1) + y.span(), begin, y.input)};
  }

  absl::string_view name;
  std::unique_ptr<BandKernel> kernel;
  WindowAxis y;
  int64_t width;
  int64_t channels;
  int64_t element_bytes;
  int first_operand;
  // If so, the stage before has no window of its own, and writes into ours.
  bool in_place;
  int64_t window_offset = 0;  // In a worker's scratch.
};

// What a worker's windows hold. It starts the worker's scratch.
struct Progress {
  int64_t image = -1;
  std::array<IndexRange, kMaxChainStages> held = {};
};

class BandByBand final : public Kernel {
 public:
  BandByBand(std::vector<RunningStage> stages, const CacheSizes& caches)
      : stages_(std::move(stages)) {
    // As many rows as leave most of the cache to the weights and the
    // neighbours.
    const int64_t budget = caches.level2 / 4;
    while (band_rows_ < stages_.back().y.output &&
           LayOutWindows(band_rows_ + kRowStep) <= budget) {
      band_rows_ += kRowStep;
    }
    kernel_offset_ = LayOutWindows(band_rows_);
  }

  ScratchSize scratch_size() const override {
    int64_t most = 0;
    for (const RunningStage& stage : stages_) {
      most = std::max(most, stage.kernel->limits().scratch_bytes);
    }
    return {.per_worker = kernel_offset_ + most};
  }

  std::vector<std::string> stages() const override {
    std::vector<std::string> names;
    names.reserve(stages_.size());
    for (const RunningStage& stage : stages_) names.emplace_back(stage.name);
    return names;
  }

  absl::Status Run(const RunArgs& args) const override {
    const ScopedFlushDenormals flush;
    const int64_t images = args.outputs[0].dims[0];
    const int64_t height = stages_.back().y.output;
    // Beyond two threads, some may be on little cores, which others relieve
    // band by band. A worker that goes on to its next band loses nothing.
    const int64_t threads = args.threads.size();
    const int64_t fewest = threads > 2 ? kBandsPerThread * threads : 1;
    const int64_t bands = std::min(
        RoundUp(std::max(CeilDiv(height, band_rows_), fewest), threads),
        CeilDiv(height, kRowStep));
    for (int worker = 0; worker < args.threads.size(); ++worker) {
      new (args.WorkerScratch<void>(worker)) Progress;
    }
    args.threads.ParallelFor(images * bands, [&](int64_t task, int worker) {
      RunBand(args, task / bands,
              Piece({0, height}, task % bands, bands, kRowStep),
              args.WorkerScratch<std::byte>(worker));
    });
    return absl::OkStatus();
  }

 private:
  // A depthwise tile's rows.
  static constexpr int64_t kRowStep = 2;

  static constexpr int64_t kBandsPerThread = 4;

  // Places the windows for bands of `rows` output rows, and gives their end.
  int64_t LayOutWindows(int64_t rows) {
    int64_t offset = RoundUp(sizeof(Progress), kAlignment);
    for (size_t i = stages_.size() - 1; i-- > 0;) {
      if (stages_[i + 1].in_place) continue;
      const WindowAxis& reader = stages_[i + 1].y;
      rows =
          std::min(reader.Extent(std::min(rows, reader.output)), reader.input);
      stages_[i].window_offset = offset;
      offset += RoundUp(rows * stages_[i].row_bytes(), kAlignment);
    }
    return offset;
  }

  // Makes the window start at `needed`, keeping the rows that it has already.
  // Gives the rows that it lacks.
  static IndexRange Slide(const RunningStage& stage, std::byte* window,
                          IndexRange& held, IndexRange needed) {
    if (needed.size() == 0) return {};
    int64_t kept = 0;
    if (held.begin <= needed.begin && needed.begin < held.end) {
      kept = std::min(held.end, needed.end) - needed.begin;
      std::memmove(window,
                   window + (needed.begin - held.begin) * stage.row_bytes(),
                   kept * stage.row_bytes());
    }
    held = needed;
    return {needed.begin + kept, needed.end};
  }

  void RunBand(const RunArgs& args, int64_t image, IndexRange rows,
               std::byte* scratch) const {
    Progress& progress = *reinterpret_cast<Progress*>(scratch);
    if (progress.image != image) progress = {image};

    // From the last stage back: what each has to compute, and where to.
    const size_t last = stages_.size() - 1;
    std::array<IndexRange, kMaxChainStages> work;
    std::array<Image, kMaxChainStages> outputs;
    work[last] = rows;
    outputs[last] = ImageOf(args.outputs[0], image);
    for (size_t i = last; i-- > 0;) {
      if (stages_[i + 1].in_place) {
        work[i] = work[i + 1];
        outputs[i] = outputs[i + 1];
        continue;
      }
      const RunningStage& stage = stages_[i];
      std::byte* window = scratch + stage.window_offset;
      work[i] = Slide(stage, window, progress.held[i],
                      stages_[i + 1].Needs(work[i + 1]));
      outputs[i] = {.data = window,
                    .element_bytes = stage.element_bytes,
                    .first_row = progress.held[i].begin,
                    .row_stride = stage.width * stage.channels,
                    .pixel_stride = stage.channels};
    }

    for (size_t i = 0; i <= last; ++i) {
      const RunningStage& stage = stages_[i];
      stage.kernel->Run(
          {.operands = args.inputs.subspan(stage.first_operand - 1),
           .batch_index = image,
           .input = i == 0 ? ImageOf(args.inputs[0], image) : outputs[i - 1],
           .output = outputs[i],
           .rows = work[i],
           .columns = {0, stage.width},
           .parts = {0, stage.kernel->limits().parts},
           .scratch = scratch + kernel_offset_});
    }
  }

  std::vector<RunningStage> stages_;
  int64_t band_rows_ = kRowStep;
  int64_t kernel_offset_ = 0;  // Of the stages' own scratch.
};

absl::StatusOr<KernelMatch> Match(const KernelQuery& query) {
  if (query.op.As<Chain>()->stages.size() > kMaxChainStages) {
    return Decline("it has too many stages");
  }
  KernelMatch match{.outputs = {OperandLayout::Rows(query.outputs[0], 1)}};
  for (const KernelQuery& stage_query : StageQueries(query)) {
    const std::optional<StageMatch> stage = MatchStage(stage_query);
    if (!stage) return Decline("a stage cannot run in bands");
    match.inputs.insert(
        match.inputs.end(),
        stage->match.inputs.begin() + (match.inputs.empty() ? 0 : 1),
        stage->match.inputs.end());
  }
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const KernelQuery& query,
                                                WeightCache& weights) {
  const Chain& chain = *query.op.As<Chain>();
  std::vector<RunningStage> stages;
  for (const KernelQuery& stage_query : StageQueries(query)) {
    const std::optional<StageMatch> stage = MatchStage(stage_query);
    if (!stage) return absl::InternalError("a stage no longer matches");
    TARN_ASSIGN_OR_RETURN(auto kernel, stage->candidate->band_form->prepare(
                                           stage_query, weights));
    const Operand& output = stage_query.outputs[0];
    stages.push_back({stage->candidate->name, std::move(kernel), stage->match.y,
                      output.dims[3], output.dims[1], SizeOf(output.dtype),
                      chain.stages[stages.size()].first_operand,
                      stage->match.in_place});
  }
  return std::make_unique<BandByBand>(std::move(stages), query.target.caches);
}

}  // namespace

constexpr KernelCandidate kBandByBand = {"band_by_band", Match, Prepare};

}  // namespace tarn
