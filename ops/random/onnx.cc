#include "ops/random/onnx.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/concat.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/unsqueeze.h"
#include "ops/normalization/softmax.h"
#include "ops/random/random.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/reduce.h"

namespace tarn {
namespace {

absl::StatusOr<DType> ResultType(OnnxNode& node, DType usual) {
  return node.Has("dtype") ? DTypeFromOnnx(node.Int("dtype", 0)) : usual;
}

// In f64 for that type, and in f32 for any other.
Formula Drawn(OnnxNode& node, bool normal, DType dtype, Var* shape) {
  const Random op = {normal, dtype == DType::kF64 ? dtype : DType::kF32,
                     node.Float("seed", 0)};
  return {node.builder(), node.builder().Apply(op, {shape})};
}

template <bool kNormal>
absl::StatusOr<Vars> ImportRandom(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* like = node.input(0);
  TARN_ASSIGN_OR_RETURN(
      const DType dtype,
      ResultType(node, like == nullptr ? DType::kF32 : like->desc.dtype));
  if (!IsFloat(dtype)) return Invalid("it makes floats, not ", Name(dtype));
  const double offset = node.Float(kNormal ? "mean" : "low", 0);
  const double scale =
      kNormal ? node.Float("scale", 1) : node.Float("high", 1) - offset;
  Formula y = Drawn(node, kNormal, dtype,
                    like == nullptr ? builder.Ints(node.Ints("shape"))
                                    : builder.Apply(Shape{}, {like}));
  if (scale != 1) y = y * scale;
  if (offset != 0) y = y + offset;
  return Vars{y.To(dtype)};
}

absl::StatusOr<Vars> ImportBernoulli(OnnxNode& node) {
  const Formula chance(node.builder(), node.input(0));
  TARN_ASSIGN_OR_RETURN(const DType dtype, ResultType(node, chance.dtype()));
  const Formula draws =
      Drawn(node, /*normal=*/false, chance.dtype(), chance.Then(Shape{}));
  return Vars{
      draws.With(Elemwise::Mode::kLess, chance.To(draws.dtype())).To(dtype)};
}

// A sample's class is the number of cumulative chances that its draw reaches.
absl::StatusOr<Vars> ImportMultinomial(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_RETURN_IF_ERROR(CheckRank("the input", node.input(0)->desc, 2, 2));
  TARN_ASSIGN_OR_RETURN(const DType dtype, ResultType(node, DType::kI32));
  const Formula logits = Formula(builder, node.input(0)).To(DType::kF32);
  Var* sums =
      builder.Apply(Cumulative{}, {logits.Then(Softmax{}), builder.Ints({1})});
  sums = builder.Apply(Unsqueeze{}, {sums, builder.Ints({1})});
  const auto part = [&](int64_t begin, int64_t end) {
    return builder.Apply(Slice{}, {sums, builder.Ints({begin}),
                                   builder.Ints({end}), builder.Ints({2})});
  };
  Var* shape =
      builder.Apply(Concat{}, {logits.Then(Shape{.end = 1}),
                               builder.Ints({node.Int("sample_size", 1), 1})});
  // The total is a little off 1, and a class without a chance must get none.
  const Formula draws =
      Drawn(node, /*normal=*/false, DType::kF32, shape) * part(-1, INT64_MAX);
  return Vars{
      draws.With(Elemwise::Mode::kGreaterEqual, part(0, -1))
          .To(dtype)
          .Then(Reduce{
              .mode = Reduce::Mode::kSum, .axes = {2}, .keep_dims = false})};
}

constexpr OnnxMapping kRandomMappings[] = {
    {"Bernoulli", 1, 1, ImportBernoulli},
    {"Multinomial", 1, 1, ImportMultinomial},
    {"RandomNormal", 0, 0, ImportRandom<true>},
    {"RandomNormalLike", 1, 1, ImportRandom<true>, "", /*takes_half=*/true},
    {"RandomUniform", 0, 0, ImportRandom<false>},
    {"RandomUniformLike", 1, 1, ImportRandom<false>, "", /*takes_half=*/true},
};

}  // namespace

absl::Span<const OnnxMapping> RandomOnnxMappings() { return kRandomMappings; }

}  // namespace tarn
