#include "ops/attention/streaming.h"

#include <algorithm>
#include <array>
#include <memory>

#include "engine/base/denormals.h"
#include "engine/base/status.h"
#include "ops/attention/attention.h"
#include "ops/attention/head.h"
#include "ops/attention/rows.h"
#include "ops/matmul/gemm_tasks.h"
#include "ops/matmul/panels.h"
#include "ops/movement/copy.h"

namespace tarn {
namespace {

// Their scores stay in the first-level cache, and fill tiles of 5, 6 or 8 rows.
constexpr int64_t kKeysPerBlock = 120;
// So many queries meet a block of keys while it is in the cache.
constexpr int64_t kQueriesPerTask = 256;
constexpr int64_t kMostPanelsPerTask = 16;
constexpr int64_t kWidestPanel =
    int64_t{simd::kMaxTileVectors} * Lanes(Isa::kAvx512);
constexpr int64_t kValuePitch = 144;  // An odd number of cache lines.
constexpr int64_t kHeadsTogether = 8;

simd::ScoreRule RuleOf(const AttentionHead& head) {
  return {head.op.softcap, head.mask_type == DType::kBool};
}

// Some neighbouring panels of one head's queries, on their way through the
// keys.
class PanelTask {
 public:
  // The floats of scratch that one takes.
  static int64_t ScratchFloats(int64_t depth, int64_t features) {
    return 2 * kKeysPerBlock * kWidestPanel +
           kQueriesPerTask * (depth + features + 2) + features * kValuePitch;
  }

  static int64_t MostPanels(const Panels& panels) {
    return std::min(kMostPanelsPerTask, kQueriesPerTask / panels.widest());
  }

  PanelTask(const AttentionHead& head, const Panels& panels, float* scratch)
      : head_(head),
        panels_(panels),
        scores_(scratch),
        mask_(scores_ + kKeysPerBlock * kWidestPanel),
        values_(mask_ + kKeysPerBlock * kWidestPanel),
        unused_(values_ + head.kept.width * kValuePitch) {}

  void Run(int64_t first_panel, int64_t count) {
    std::array<Queries, kMostPanelsPerTask> storage;
    const absl::Span<Queries> all(storage.data(), count);
    for (Queries& queries : all) queries = Begin(first_panel++);
    // Blocks start at the same keys however the panels are grouped.
    const int64_t step = std::min(kKeysPerBlock, panels_.pass_depth);
    for (int64_t key = all.front().seen.begin / step * step;
         key < all.back().seen.end; key += step) {
      TransposeValues({std::max(key, all.front().seen.begin),
                       std::min(key + step, all.back().seen.end)});
      for (const Queries& queries : all) {
        const KeyRange block = {std::max(key, queries.seen.begin),
                                std::min(key + step, queries.seen.end)};
        if (block.begin < block.end) TakeBlock(queries, block);
      }
    }
    for (const Queries& queries : all) Finish(queries);
  }

 private:
  struct Queries {
    PanelColumns place;
    KeyRange seen;  // By any of them.
    const float* packed;
    simd::QueryColumns running;
  };

  // A row for each feature. Values that lie a whole token apart would share a
  // few of the cache's sets.
  void TransposeValues(KeyRange keys) {
    const simd::KeysAndValues& kept = head_.kept;
    const Dims dims = {kept.width, keys.end - keys.begin};
    first_value_ = keys.begin;
    if (ElementCount(dims) <= 0) return;
    CopyTensor(
        {DType::kF32,
         dims,
         {1, kept.value_stride},
         const_cast<float*>(kept.values) + keys.begin * kept.value_stride},
        {DType::kF32, dims, {kValuePitch, 1}, values_}, ThreadPool());
  }

  float* Take(int64_t count, float value) {
    float* taken = std::exchange(unused_, unused_ + count);
    std::fill_n(taken, count, value);
    return taken;
  }

  Queries Begin(int64_t panel) {
    const PanelColumns place = panels_.ColumnsOf(panel);
    const int64_t depth = head_.kept.depth;
    std::array<float, kWidestPanel> scales;
    scales.fill(static_cast<float>(head_.op.ScaleFor(depth)));
    float* packed = std::exchange(unused_, unused_ + depth * place.width);
    panels_.kernel->pack(panels_.kernel->isa,
                         {.data = head_.Query(place.first),
                          .depth = depth,
                          .depth_stride = 1,
                          .column_stride = head_.query_stride,
                          .column_scales = scales.data()},
                         {0, place.count, place.width}, packed);
    return {
        place,
        {head_.VisibleTo(place.first).begin,
         head_.VisibleTo(place.first + place.count - 1).end},
        packed,
        {place.width, Take(place.width, simd::kFirstPeak), Take(place.width, 0),
         Take(head_.kept.width * place.width, 0), head_.kept.width}};
  }

  void TakeBlock(const Queries& queries, KeyRange keys) {
    const simd::KeysAndValues& kept = head_.kept;
    const auto [first, count, width] = queries.place;
    simd::ScoreBlock block = {scores_, keys.end - keys.begin};
    panels_.MultiplyPanel({.rows = block.keys,
                           .depth = kept.depth,
                           .a = kept.keys + keys.begin * kept.key_stride,
                           .a_stride = kept.key_stride,
                           .b = queries.packed,
                           .output = {scores_, width}},
                          width);
    if (const std::byte* mask = head_.Mask(first, keys.begin)) {
      const Dims dims = {block.keys, count};
      CopyTensor({head_.mask_type,
                  dims,
                  {head_.mask_key_stride, head_.mask_query_stride},
                  const_cast<std::byte*>(mask)},
                 {head_.mask_type, dims, {width, 1}, mask_}, ThreadPool());
      block.mask = reinterpret_cast<const std::byte*>(mask_);
    }
    std::array<int32_t, kWidestPanel> begins;
    std::array<int32_t, kWidestPanel> ends;
    if (head_.VisibleTo(first + count - 1).begin > keys.begin ||
        head_.VisibleTo(first).end < keys.end) {
      for (int64_t i = 0; i < width; ++i) {
        const auto [begin, end] = head_.VisibleTo(first + i);
        begins[i] = static_cast<int32_t>(
            std::clamp(begin, keys.begin, keys.end) - keys.begin);
        ends[i] = static_cast<int32_t>(std::clamp(end, keys.begin, keys.end) -
                                       keys.begin);
      }
      block.begins = begins.data();
      block.ends = ends.data();
    }
    simd::WeighScores(RuleOf(head_), block, queries.running);
    float* sums = queries.running.sums;
    panels_.MultiplyPanel({.rows = kept.width,
                           .depth = block.keys,
                           .a = values_ + (keys.begin - first_value_),
                           .a_stride = kValuePitch,
                           .b = scores_,
                           .output = {.data = sums,
                                      .stride = width,
                                      .residual = sums,
                                      .residual_stride = width}},
                          width);
  }

  void Finish(const Queries& queries) const {
    const auto [first, count, width] = queries.place;
    simd::NormalizeSums(queries.running);
    const Dims dims = {count, head_.kept.width};
    CopyTensor(
        {DType::kF32, dims, {1, width}, queries.running.sums},
        {DType::kF32, dims, {head_.output_stride, 1}, head_.Output(first)},
        ThreadPool());
    for (int64_t i = 0; i < count; ++i)
      head_.Settle(first + i, queries.running.totals[i]);
  }

  const AttentionHead& head_;
  const Panels& panels_;
  float* scores_;
  float* mask_;
  float* values_;
  float* unused_;
  int64_t first_value_ = 0;  // The key that `values_` starts with.
};

class StreamingAttention final : public Kernel {
 public:
  explicit StreamingAttention(const KernelQuery& query)
      : op_(*query.op.As<Attention>()),
        target_(query.target),
        scratch_floats_(TakesPanels(query.inputs[0].dims)
                            ? PanelTask::ScratchFloats(query.inputs[0].dims[3],
                                                       query.inputs[2].dims[3])
                            : 0) {}

  ScratchSize scratch_size() const override {
    return {.per_worker = scratch_floats_ * SizeOf(DType::kF32)};
  }

  absl::Status Run(const RunArgs& args) const override {
    const ScopedFlushDenormals flush;
    TakesPanels(args.inputs[0].dims) ? RunPanels(args) : RunOneByOne(args);
    return absl::OkStatus();
  }

 private:
  // With fewer queries, most lanes of a panel would be idle.
  bool TakesPanels(const Dims& queries) const {
    return queries[2] > std::max(2, target_.lanes() / 4) && queries[3] > 0;
  }

  static int64_t TasksFor(const RunArgs& args) {
    return WantedTasks(
        static_cast<double>(args.inputs[0].size() + args.outputs[0].size()) *
            static_cast<double>(args.inputs[1].dims[2]),
        args.threads);
  }

  void RunPanels(const RunArgs& args) const {
    const Dims& q = args.inputs[0].dims;
    const Panels panels = F32Panels(target_, q[2]);
    const int64_t heads = q[0] * q[1];
    const int64_t wanted = TasksFor(args);
    const int64_t parts = std::clamp(
        CeilDiv(wanted, heads),
        CeilDiv(panels.count, PanelTask::MostPanels(panels)), panels.count);
    args.threads.ParallelForRanges(
        heads * parts, wanted == 1 ? heads * parts : 1,
        [&](int64_t task, int64_t end, int worker) {
          for (; task < end; ++task) {
            const AttentionHead head(op_, args, task / parts / q[1],
                                     task / parts % q[1]);
            const int64_t first = panels.count * (task % parts) / parts;
            PanelTask(head, panels, args.WorkerScratch<float>(worker))
                .Run(first, panels.count * (task % parts + 1) / parts - first);
          }
        });
  }

  void RunOneByOne(const RunArgs& args) const {
    const Dims& q = args.inputs[0].dims;
    const int64_t group = q[1] / args.inputs[1].dims[1];
    const int64_t heads = q[0] * q[1];
    args.threads.ParallelForRanges(
        heads, TasksFor(args) == 1 ? heads : 1,
        [&](int64_t head, int64_t end, int) {
          while (head < end) {
            const int64_t count =
                std::min({end - head, group - head % group, kHeadsTogether});
            for (int64_t query = 0; query < q[2]; ++query)
              AttendTogether(args, head / q[1], head % q[1], count, query);
            head += count;
          }
        });
  }

  // One query of `count` heads that share their keys.
  void AttendTogether(const RunArgs& args, int64_t item, int64_t first_head,
                      int64_t count, int64_t query) const {
    absl::InlinedVector<AttentionHead, kHeadsTogether> heads;
    std::array<simd::LoneQuery, kHeadsTogether> queries;
    for (int64_t i = 0; i < count; ++i) {
      const AttentionHead& head =
          heads.emplace_back(op_, args, item, first_head + i);
      queries[i] = {head.Query(query), head.Mask(query), head.Output(query)};
    }
    const AttentionHead& any = heads.front();
    const auto [begin, end] = any.VisibleTo(query);
    simd::AttendOneByOne(
        any.kept, RuleOf(any), static_cast<float>(op_.ScaleFor(any.kept.depth)),
        any.mask_key_stride, begin, end, queries.data(), count);
    for (int64_t i = 0; i < count; ++i)
      heads[i].Settle(query, queries[i].total);
  }

  Attention op_;
  Target target_;
  int64_t scratch_floats_;
};

absl::StatusOr<KernelMatch> MatchStreaming(const KernelQuery& query) {
  const Attention& op = *query.op.As<Attention>();
  if (op.scores != Attention::Scores::kNone)
    return Decline("the scores are an output");
  KernelMatch match = KernelMatch::AllPlain(query);
  for (int i = 0; i < op.position_index(); ++i)
    match.inputs[i] = WithContiguousRows(query.inputs[i]);
  // The heads side by side, as the next product wants them.
  match.outputs[0] = {StridesInOrder(query.outputs[0].dims, {0, 2, 1, 3})};
  match.cost =
      static_cast<double>(query.inputs[0].size() + query.outputs[0].size()) *
      static_cast<double>(query.inputs[1].dims[2]) / (2 * query.target.lanes());
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareStreaming(
    const KernelQuery& query, WeightCache& /*weights*/) {
  return std::make_unique<StreamingAttention>(query);
}

}  // namespace

constexpr KernelCandidate kStreamingAttention = {.name = "streaming",
                                                 .match = MatchStreaming,
                                                 .prepare = PrepareStreaming,
                                                 .takes_bounded = true,
                                                 .takes_any_bounds = true};

}  // namespace tarn
