#include "ops/detection/tflite.h"

#include <algorithm>
#include <cmath>

#include "engine/base/status.h"
#include "ops/detection/select_detections.h"
#include "ops/detection/suppress_overlaps.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/find.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/range.h"
#include "ops/indexing/scatter.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/regroup.h"
#include "ops/movement/slice.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/unsqueeze.h"

namespace tarn {
namespace {

absl::StatusOr<int64_t> CountOption(const TfliteNode& node, const char* key,
                                    std::optional<double> fallback = {}) {
  TARN_ASSIGN_OR_RETURN(const double count, node.CustomNumber(key, fallback));
  if (count >= 1 && count <= INT32_MAX) return static_cast<int64_t>(count);
  return Invalid(key, " cannot be ", count);
}

absl::StatusOr<SelectDetections> ReadSelection(const TfliteNode& node) {
  SelectDetections op;
  TARN_ASSIGN_OR_RETURN(op.max_detections, CountOption(node, "max_detections"));
  TARN_ASSIGN_OR_RETURN(op.classes_per_box,
                        CountOption(node, "max_classes_per_detection"));
  TARN_ASSIGN_OR_RETURN(const double by_class,
                        node.CustomNumber("use_regular_nms", 0));
  if (by_class != 0) {
    TARN_ASSIGN_OR_RETURN(op.max_per_class,
                          CountOption(node, "detections_per_class", 100));
  }
  TARN_ASSIGN_OR_RETURN(op.min_score, node.CustomNumber("nms_score_threshold"));
  TARN_ASSIGN_OR_RETURN(op.max_overlap, node.CustomNumber("nms_iou_threshold"));
  return op;
}

Formula Columns(GraphBuilder& builder, Var* matrix, int64_t first,
                int64_t end) {
  return {builder,
          builder.Apply(Slice{}, {matrix, builder.Ints({first}),
                                  builder.Ints({end}), builder.Ints({1})})};
}

// Anchors and encodings are centres and then sizes, each down and then across.
absl::StatusOr<Var*> DecodeBoxes(TfliteNode& node, Var* encodings,
                                 Var* anchors) {
  std::vector<float> scales;
  for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"}) {
    TARN_ASSIGN_OR_RETURN(scales.emplace_back(), node.CustomNumber(key));
  }
  GraphBuilder& builder = node.builder();
  // Key points may follow.
  Var* offsets = Columns(builder, encodings, 0, 4) /
                 builder.Constant(Tensor::Of<float>({4}, scales));
  const Formula sizes = Columns(builder, anchors, 2, 4);
  const Formula centres =
      Columns(builder, offsets, 0, 2) * sizes + Columns(builder, anchors, 0, 2);
  const Formula halves =
      Columns(builder, offsets, 2, 4).Then(Elemwise::Mode::kExp) *
      (sizes * 0.5);
  return builder.Apply(Concat{1}, {centres - halves, centres + halves});
}

absl::StatusOr<Vars> ImportDetectionPostProcess(TfliteNode& node) {
  TARN_ASSIGN_OR_RETURN(const SelectDetections op, ReadSelection(node));
  TARN_ASSIGN_OR_RETURN(const int64_t classes,
                        CountOption(node, "num_classes"));
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 3, 3));
  TARN_RETURN_IF_ERROR(node.CheckRank(1, 3, 3));
  const int64_t columns = node.shape(1)[2];
  if (!IsOpen(columns) && columns != classes && columns != classes + 1) {
    return Invalid("scores ", ToString(node.shape(1)), " are not of ", classes,
                   " classes");
  }
  GraphBuilder& builder = node.builder();
  const auto only_item = [&](int i) {
    return builder.Apply(Squeeze{}, {node.input(i), builder.Ints({0})});
  };
  TARN_ASSIGN_OR_RETURN(Var * boxes,
                        DecodeBoxes(node, only_item(0), node.input(2)));
  // A column for the background may come first.
  Var* scores = Columns(builder, only_item(1), -classes, kMaxElements);
  TARN_ASSIGN_OR_RETURN(Vars lists, builder.ApplyAll(op, {boxes, scores}));
  for (Var*& list : absl::MakeSpan(lists).first(3)) {
    list = builder.Apply(Regroup{.last = 0, .sizes = {1}}, {list});
  }
  return lists;
}

// The indices, for V5 their scores, and the count. The lists have their
// greatest length, with zeros past the count.
template <bool kGivesScores>
absl::StatusOr<Vars> ImportNonMaxSuppression(TfliteNode& node) {
  if (kGivesScores) {
    const std::optional<Tensor>& sigma = node.input(5)->desc.value;
    if (!sigma || sigma->size() != 1 || sigma->DoubleAt(0) != 0)
      return Unsupported("soft suppression is not supported");
  }
  GraphBuilder& builder = node.builder();
  const auto with_axes = [&](int i, DimsView axes) {
    return builder.Apply(Unsqueeze{}, {node.input(i), builder.Ints(axes)});
  };
  const Formula most = Formula(builder, node.ints(2)).Then(Regroup{});
  TARN_ASSIGN_OR_RETURN(
      const Vars found,
      builder.ApplyAll(SuppressOverlaps{},
                       {with_axes(0, {0}), with_axes(1, {0, 1}), most,
                        node.input(3), node.input(4)}));
  const Formula kept =
      Columns(builder, FoundPart(builder, found[0], found[1]), 2, 3)
          .Then(Regroup{});
  const Formula count = Formula(builder, found[1]).Then(Squeeze{});
  Var* places = builder.Apply(Range{}, {builder.Scalar(DType::kI64, 0), count,
                                        builder.Scalar(DType::kI64, 1)});
  const auto padded = [&](Var* list) {
    Var* zeros =
        builder.Apply(Expand{}, {builder.Scalar(list->desc.dtype, 0), most});
    return builder.Apply(Scatter{.mode = IndexMode::kElements},
                         {zeros, places, list});
  };
  Vars lists = {padded(kept.To(DType::kI32))};
  if (kGivesScores)
    lists.push_back(padded(builder.Apply(Gather{0}, {node.input(1), kept})));
  lists.push_back(count.To(DType::kI32));
  return lists;
}

constexpr TfliteMapping kDetectionMappings[] = {
    {"NON_MAX_SUPPRESSION_V4", 5, 5, ImportNonMaxSuppression<false>},
    {"NON_MAX_SUPPRESSION_V5", 6, 6, ImportNonMaxSuppression<true>,
     TfliteMapping::Complex::kRefused, "no soft suppression"},
    {"TFLite_Detection_PostProcess", 3, 3, ImportDetectionPostProcess},
};

}  // namespace

absl::Span<const TfliteMapping> DetectionTfliteMappings() {
  return kDetectionMappings;
}

}  // namespace tarn
