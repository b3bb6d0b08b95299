#include "ops/matmul/tflite.h"

#include <utility>

#include "engine/base/status.h"
#include "ops/elementwise/tflite.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/int_list.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/quantization/tflite.h"

namespace tarn {
namespace {

// `rows`, with the leading axes of `like` in place of its first.
Var* WithLeadingAxes(GraphBuilder& builder, Var* rows, Var* like) {
  Var* shape =
      builder.Apply(Concat{}, {builder.Apply(Shape{.end = -1}, {like}),
                               builder.Apply(Shape{.start = -1}, {rows})});
  return builder.Apply(Reshape{.allow_zero = true}, {rows, shape});
}

// x times weights that are one matrix.
absl::StatusOr<Var*> MultiplyRows(const TfliteProduct& product, MatMul op,
                                  Var* x, bool symmetric) {
  GraphBuilder& builder = product.node.builder();
  Vars inputs = {x, product.Weights()};
  TARN_ASSIGN_OR_RETURN(Var * bias, product.Bias());
  op.epilogue.bias = bias != nullptr;
  if (op.epilogue.bias) inputs.push_back(bias);
  if (!product.is_dynamic()) return builder.Apply(op, inputs);
  inputs[0] =
      product.RoundedItems(builder.Apply(Regroup{.last = -1}, {x}), symmetric);
  return WithLeadingAxes(builder, builder.Apply(op, inputs), x);
}

absl::StatusOr<Vars> ImportFullyConnected(TfliteNode& node) {
  const auto& options = node.options<tflite::FullyConnectedOptions>();
  if (options.weights_format() != 0) {
    return Unsupported("shuffled weights are not supported");
  }
  TARN_RETURN_IF_ERROR(node.CheckRank(1, 2, 2));
  GraphBuilder& builder = node.builder();
  const int64_t depth = node.shape(1)[1];
  const Dims shape = node.shape(0);
  Var* x = node.input(0);
  if (!options.keep_num_dims() && (shape.size() != 2 || shape[1] != depth)) {
    Var* columns = builder.Apply(Shape{.start = 1}, {node.stored(1)});
    Var* rows = builder.Apply(Concat{}, {builder.Ints({-1}), columns});
    x = node.Converted(0, builder.Apply(Reshape{}, {node.stored(0), rows}));
  }
  TARN_ASSIGN_OR_RETURN(Var * y,
                        MultiplyRows({node}, {.transpose_b = true}, x,
                                     !options.asymmetric_quantize_inputs()));
  return WithActivation(node, options.activation(), y);
}

absl::StatusOr<Vars> ImportBatchMatMul(TfliteNode& node) {
  const auto& options = node.options<tflite::BatchMatMulOptions>();
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 2, kMaxRank));
  TARN_RETURN_IF_ERROR(node.CheckRank(1, 2, kMaxRank));
  Dims perm;
  if (options.adj_x()) {
    perm = FirstAxes(node.rank(0));
    std::swap(perm[perm.size() - 2], perm.back());
  }
  Var* x = node.input(0, perm);
  const TfliteProduct product = {node};
  const MatMul op = {.transpose_b = options.adj_y()};
  const bool symmetric = !options.asymmetric_quantize_inputs();
  if (node.rank(1) == 2) {
    TARN_ASSIGN_OR_RETURN(Var * y, MultiplyRows(product, op, x, symmetric));
    return Vars{y};
  }
  GraphBuilder& builder = node.builder();
  if (product.is_dynamic()) {
    Var* rows = builder.Apply(Regroup{.last = -1}, {x});
    x = WithLeadingAxes(builder, product.RoundedItems(rows, symmetric), x);
  }
  return builder.ApplyAll(op, {x, product.Weights()});
}

constexpr TfliteMapping kMatMulMappings[] = {
    {"BATCH_MATMUL", 2, 2, ImportBatchMatMul},
    {.name = "FULLY_CONNECTED",
     .min_inputs = 2,
     .max_inputs = 3,
     .import = ImportFullyConnected,
     .limits = "no shuffled weights"},
};

}  // namespace

absl::Span<const TfliteMapping> MatMulTfliteMappings() {
  return kMatMulMappings;
}

}  // namespace tarn
