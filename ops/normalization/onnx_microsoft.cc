// ONNX Runtime's layer normalizations, with the sums in front of them.

#include "ops/composite/onnx_microsoft.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/range.h"
#include "ops/movement/expand.h"
#include "ops/movement/shape.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/onnx.h"
#include "ops/quantization/onnx_microsoft_operands.h"
#include "ops/quantization/quantize.h"
#include "ops/reduction/reduce.h"

namespace tarn {
namespace {

// `beta` may be null.
Var* NormalizeLastAxis(OnnxNode& node, const Formula& x, Var* gamma, Var* beta,
                       bool subtracts_mean = true) {
  const LayerNorm op = {.epsilon = node.Float("epsilon", 1e-12F),
                        .subtracts_mean = subtracts_mean};
  const Formula scaled = x.Then(op) * gamma;
  return beta == nullptr ? scaled : scaled + beta;
}

// (input, skip, gamma, [beta], [bias]). The simplified form has no beta.
template <bool kSimplified>
absl::StatusOr<Vars> ImportSkipNormalization(OnnxNode& node) {
  Formula sum(node.builder(), node.input(0));
  // The bias comes first: it is that of the product which made the input.
  if (Var* bias = node.input(kSimplified ? 3 : 4)) sum = sum + bias;
  sum = sum + node.input(1);
  Var* y = NormalizeLastAxis(node, sum, node.input(2),
                             kSimplified ? nullptr : node.input(3),
                             /*subtracts_mean=*/!kSimplified);
  return Vars{y, nullptr, nullptr, sum};
}

absl::StatusOr<Vars> ImportSimplifiedNormalization(OnnxNode& node) {
  return ImportInner(node, {NormalizationOnnxMappings(), "RMSNormalization"},
                     node.inputs());
}

// How many ones each row of `mask` has, or zeros if that is null.
Var* CountTokens(GraphBuilder& builder, Var* ids, Var* mask) {
  if (mask == nullptr) {
    return builder.Apply(Expand{}, {builder.Scalar(DType::kI32, 0),
                                    builder.Apply(Shape{.end = 1}, {ids})});
  }
  return Formula(builder, mask)
      .With(Elemwise::Mode::kEqual, 1.0)
      .To(DType::kI32)
      .Then(Reduce{Reduce::Mode::kSum, {1}, /*keep_dims=*/false});
}

// The inputs that EmbedLayerNormalization shares with its quantized form.
enum EmbeddingInput : uint8_t {
  kTokenIds,
  kSegmentIds,
  kWordTable,
  kPositionTable,
  kSegmentTable,
  kGamma,
  kBeta,
  kTokenMask,
};

// The rows at `indices` of a table, or all of an input if that is null. In the
// quantized form only those rows become floats.
absl::StatusOr<Var*> ReadEmbeddingInput(OnnxNode& node, EmbeddingInput index,
                                        absl::string_view name, bool quantized,
                                        Var* indices) {
  TARN_RETURN_IF_ERROR(RequireInput(node, index, name));
  Var* x = node.input(index);
  if (indices != nullptr) {
    TARN_RETURN_IF_ERROR(CheckRank(name, x->desc, 2, 2));
    x = node.builder().Apply(Gather{}, {x, indices});
  }
  if (!quantized) return x;
  // The five scales follow the mask, and the five zero points follow those.
  TARN_ASSIGN_OR_RETURN(Var * scale,
                        PerTensorInput(node, index + 6, "a scale"));
  TARN_ASSIGN_OR_RETURN(Var * zero_point,
                        PerTensorInput(node, index + 11, "a zero point"));
  return node.builder().Apply(Dequantize{}, {x, scale, zero_point});
}

absl::StatusOr<Vars> ImportEmbedNormalization(OnnxNode& node) {
  const bool quantized = node.op_type() == "QEmbedLayerNormalization";
  Var* ids = node.input(kTokenIds);
  TARN_RETURN_IF_ERROR(CheckRank("input_ids", ids->desc, 2, 2));
  Var* segment_ids = node.input(kSegmentIds);
  if ((segment_ids == nullptr) != (node.input(kSegmentTable) == nullptr)) {
    return Invalid("segment_ids and segment_embedding must be given together");
  }
  // It says only whether the second output is of use.
  const int64_t index_type = node.Int("mask_index_type", 1);
  if (index_type != 0 && index_type != 1) {
    return Unsupported("mask_index_type must be 0 or 1, not ", index_type);
  }

  GraphBuilder& builder = node.builder();
  Var* position_ids = quantized ? nullptr : node.input(kTokenMask + 1);
  if (position_ids == nullptr) {
    Var* length = builder.Apply(Shape{.start = 1}, {ids});
    position_ids =
        builder.Apply(Range{}, {builder.Ints({0}), length, builder.Ints({1})});
  }
  const auto read = [&](EmbeddingInput index, absl::string_view name,
                        Var* indices = nullptr) {
    return ReadEmbeddingInput(node, index, name, quantized, indices);
  };
  TARN_ASSIGN_OR_RETURN(Var * words, read(kWordTable, "word_embedding", ids));
  TARN_ASSIGN_OR_RETURN(
      Var * positions,
      read(kPositionTable, "position_embedding", position_ids));
  Formula sum = Formula(builder, words) + positions;
  if (segment_ids != nullptr) {
    TARN_ASSIGN_OR_RETURN(
        Var * segments, read(kSegmentTable, "segment_embedding", segment_ids));
    sum = sum + segments;
  }
  TARN_ASSIGN_OR_RETURN(Var * gamma, read(kGamma, "gamma"));
  TARN_ASSIGN_OR_RETURN(Var * beta, read(kBeta, "beta"));
  return Vars{NormalizeLastAxis(node, sum, gamma, beta),
              CountTokens(builder, ids, node.input(kTokenMask)), sum};
}

constexpr absl::string_view kNoStatistics =
    "no f64; does not give `mean` or `inv_std_var`";

constexpr OnnxMapping kMicrosoftNormalizationMappings[] = {
    Microsoft("EmbedLayerNormalization", 1, 9, ImportEmbedNormalization,
              "no f64"),
    Microsoft("QEmbedLayerNormalization", 1, 18, ImportEmbedNormalization),
    Microsoft("SkipLayerNormalization", 3, 5, ImportSkipNormalization<false>,
              kNoStatistics),
    Microsoft("SkipSimplifiedLayerNormalization", 3, 4,
              ImportSkipNormalization<true>, kNoStatistics),
    // ONNX Runtime puts this one into the standard domain, though ONNX lacks
    // it.
    {.op_type = "SimplifiedLayerNormalization",
     .min_inputs = 2,
     .max_inputs = 2,
     .import = ImportSimplifiedNormalization,
     .limits = "ONNX Runtime's name for RMSNormalization; does not give "
               "`inv_std_var`"},
};

}  // namespace

absl::Span<const OnnxMapping> MicrosoftNormalizationMappings() {
  return kMicrosoftNormalizationMappings;
}

}  // namespace tarn
