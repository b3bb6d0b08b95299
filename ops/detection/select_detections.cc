#include "ops/detection/select_detections.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "engine/base/status.h"
#include "ops/detection/suppression.h"

namespace tarn {
namespace {

// Keeps every index in 32 bits, and exact as a float.
constexpr int64_t kMaxCount = 1 << 24;

// The scratch holds candidates, of boxes or of a box's classes, then those
// that are kept, and then Suppress's own.
struct DetectionSizes {
  DetectionSizes(const SelectDetections& op, DimsView scores)
      : boxes(scores[0]),
        classes(scores[1]),
        candidates(std::max(boxes, classes)),
        kept_at_once(
            std::min({boxes, op.max_detections,
                      op.max_per_class > 0 ? op.max_per_class : boxes})) {}

  int64_t boxes;
  int64_t classes;
  int64_t candidates;
  int64_t kept_at_once;
};

class Selector {
 public:
  Selector(const SelectDetections& op, const RunArgs& args)
      : op_(op),
        args_(args),
        sizes_(op, args.inputs[1].dims),
        boxes_(args.inputs[0].as<Box>()),
        scores_(args.inputs[1].as<float>()),
        candidates_(args.SharedScratch<Detection>()),
        kept_(candidates_ + sizes_.candidates) {}

  // Both give the count.
  int64_t AcrossClasses() const {
    const int64_t count = Keep(0, kept_, [&](int64_t box) {
      float best = NAN;
      for (int64_t c = 0; c < sizes_.classes; ++c) {
        if (Score(box, c) > best || std::isnan(best)) best = Score(box, c);
      }
      return best;
    });
    for (int64_t i = 0; i < count; ++i) {
      WriteBestClasses(kept_[i].box, i * op_.classes_per_box);
    }
    return count;
  }

  int64_t ClassByClass() const {
    int64_t count = 0;
    for (int32_t c = 0; c < sizes_.classes; ++c) {
      const int64_t added =
          Keep(c, kept_ + count, [&](int64_t box) { return Score(box, c); });
      if (added == 0) continue;
      std::sort(kept_, kept_ + count + added,
                std::mem_fn(&Detection::Precedes));
      count = std::min(count + added, op_.max_detections);
    }
    for (int64_t i = 0; i < count; ++i) Write(kept_[i], i);
    return count;
  }

 private:
  float Score(int64_t box, int64_t label) const {
    return scores_[box * sizes_.classes + label];
  }

  template <class ScoreOfBox>
  int64_t Keep(int32_t label, Detection* kept, ScoreOfBox score_of) const {
    size_t count = 0;
    for (int32_t box = 0; box < sizes_.boxes; ++box) {
      const float score = score_of(box);
      if (score >= op_.min_score) candidates_[count++] = {score, label, box};
    }
    return Suppress(
        boxes_, {candidates_, count}, op_.max_overlap,
        {kept, static_cast<size_t>(sizes_.kept_at_once)},
        reinterpret_cast<float*>(candidates_ + sizes_.candidates +
                                 op_.max_detections + sizes_.kept_at_once));
  }

  void WriteBestClasses(int32_t box, int64_t first_row) const {
    int64_t count = 0;
    for (int32_t c = 0; c < sizes_.classes; ++c) {
      if (!std::isnan(Score(box, c)))
        candidates_[count++] = {Score(box, c), c, box};
    }
    const int64_t rows = std::min(count, op_.classes_per_box);
    std::partial_sort(candidates_, candidates_ + rows, candidates_ + count,
                      std::mem_fn(&Detection::Precedes));
    for (int64_t i = 0; i < rows; ++i) Write(candidates_[i], first_row + i);
  }

  void Write(const Detection& detection, int64_t row) const {
    args_.outputs[0].as<Box>()[row] = boxes_[detection.box];
    args_.outputs[1].as<float>()[row] = static_cast<float>(detection.label);
    args_.outputs[2].as<float>()[row] = detection.score;
  }

  const SelectDetections& op_;
  const RunArgs& args_;
  DetectionSizes sizes_;
  const Box* boxes_;
  const float* scores_;
  Detection* candidates_;
  Detection* kept_;
};

}  // namespace

absl::StatusOr<Inferred> SelectDetections::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  if (std::min(max_detections, classes_per_box) < 1 || max_per_class < 0 ||
      max_detections > kMaxCount / classes_per_box) {
    return Invalid("it cannot keep ", max_detections, " detections of ",
                   classes_per_box, " classes, and ", max_per_class,
                   " for each class");
  }
  const TensorDesc& scores = inputs[1];
  TARN_RETURN_IF_ERROR(CheckDType("the boxes", inputs[0], {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckDType("the scores", scores, {DType::kF32}));
  TARN_RETURN_IF_ERROR(CheckRank("the scores", scores, 2, 2));
  TARN_RETURN_IF_ERROR(
      CheckDims("the boxes", inputs[0],
                {scores.shape ? scores.shape->front() : kOpenDim, 4}));

  const int64_t rows = max_detections * classes_per_box;
  Inferred inferred = Inferred::From(inputs, {{DType::kF32, Dims{rows, 4}},
                                              {DType::kF32, Dims{rows}},
                                              {DType::kF32, Dims{rows}},
                                              {DType::kF32, Dims{1}}});
  if (!inferred.validated) return inferred;
  const DetectionSizes sizes(*this, *scores.shape);
  if (sizes.candidates > kMaxCount) {
    return Unsupported("the scores are too many: ", ToString(scores));
  }
  inferred.scratch_size.shared =
      (sizes.candidates + max_detections + sizes.kept_at_once) *
          int64_t{sizeof(Detection)} +
      SuppressionScratchBytes(sizes.kept_at_once);
  // At worst every box is compared with every kept one.
  inferred.flops = static_cast<double>(sizes.boxes) *
                   static_cast<double>(max_per_class > 0 ? sizes.classes : 1) *
                   static_cast<double>(sizes.kept_at_once);
  return inferred;
}

absl::Status SelectDetections::ApplyOnPhysicalTensor(
    const RunArgs& args) const {
  for (const TensorView& list : args.outputs)
    std::memset(list.data, 0, list.bytes());
  const Selector selector(*this, args);
  *args.outputs[3].as<float>() = static_cast<float>(
      max_per_class > 0 ? selector.ClassByClass() : selector.AcrossClasses());
  return absl::OkStatus();
}

}  // namespace tarn
