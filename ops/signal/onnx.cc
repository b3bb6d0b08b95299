#include "ops/signal/onnx.h"

#include <numbers>

#include "engine/base/status.h"
#include "ops/composite/if_rank.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/range.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/unsqueeze.h"
#include "ops/signal/fourier.h"
#include "ops/signal/frames.h"

namespace tarn {
namespace {

using Mode = Elemwise::Mode;

absl::StatusOr<Vars> ImportDft(OnnxNode& node) {
  const Fourier op = {.inverse = node.Int("inverse", 0) != 0,
                      .one_sided = node.Int("onesided", 0) != 0};
  GraphBuilder& builder = node.builder();
  Var* axis = node.input(2);
  if (axis == nullptr) {
    axis = builder.Ints({node.opset() < 20 ? node.Int("axis", 1) : -2});
  }
  Vars inputs = {node.input(0), axis};
  if (node.input(1) != nullptr) inputs.push_back(node.input(1));
  return builder.ApplyAll(op, inputs);
}

absl::StatusOr<Vars> ImportStft(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  // PyTorch's exporter leaves out the last axis of a real signal.
  Var* signal = IfRank(builder, node.input(0), 2, node.input(0), [&](Var* x) {
    return builder.Apply(Unsqueeze{}, {x, builder.Ints({2})});
  });
  Var* window = node.input(2);
  Var* length = node.input(3);
  if (length == nullptr) {
    length = window != nullptr
                 ? builder.Apply(Shape{}, {window})
                 : builder.Apply(Shape{.start = 1, .end = 2}, {signal});
  }
  Var* frames = builder.Apply(Frames{}, {signal, node.input(1), length});
  if (window != nullptr) {
    TARN_RETURN_IF_ERROR(CheckRank("the window", window->desc, 1, 1));
    Var* column = builder.Apply(Unsqueeze{}, {window, builder.Ints({1})});
    frames = builder.Apply(Elemwise{Mode::kMul}, {frames, column});
  }
  return builder.ApplyAll(Fourier{.one_sided = node.Int("onesided", 1) != 0},
                          {frames, builder.Ints({2})});
}

// The sum of weights[k] * cos(k * angle), as the angle goes round once.
absl::StatusOr<Vars> CosineWindow(OnnxNode& node,
                                  absl::Span<const double> weights) {
  TARN_ASSIGN_OR_RETURN(const DType dtype,
                        DTypeFromOnnx(node.Int("output_datatype", 1)));
  GraphBuilder& builder = node.builder();
  const auto number = [&](double x) { return builder.Scalar(DType::kF64, x); };
  const auto apply = [&](Mode mode, VarsView inputs) {
    return builder.Apply(Elemwise{mode}, inputs);
  };
  Var* size = builder.Apply(Cast{DType::kF64}, {node.input(0)});
  Var* period = node.Int("periodic", 1) != 0
                    ? size
                    : apply(Mode::kSub, {size, number(1)});
  Var* turns =
      apply(Mode::kDiv,
            {builder.Apply(Range{}, {number(0), size, number(1)}), period});
  Var* sum = number(weights[0]);
  for (int k = 1; k < std::ssize(weights); ++k) {
    Var* angle = apply(Mode::kMul, {turns, number(2 * std::numbers::pi * k)});
    sum = apply(Mode::kMulAdd,
                {apply(Mode::kCos, {angle}), number(weights[k]), sum});
  }
  return builder.ApplyAll(Cast{dtype}, {sum});
}

absl::StatusOr<Vars> ImportHann(OnnxNode& node) {
  return CosineWindow(node, {0.5, -0.5});
}

absl::StatusOr<Vars> ImportHamming(OnnxNode& node) {
  if (node.opset() < 29) return CosineWindow(node, {25.0 / 46, -21.0 / 46});
  return CosineWindow(node,
                      {node.Float("alpha", 0.54F), -node.Float("beta", 0.46F)});
}

absl::StatusOr<Vars> ImportBlackman(OnnxNode& node) {
  return CosineWindow(node, {0.42, -0.5, 0.08});
}

// Triangles whose corners are evenly spaced in mels, rounded down to whole
// bins.
absl::StatusOr<Vars> ImportMelWeightMatrix(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(const DType dtype,
                        DTypeFromOnnx(node.Int("output_datatype", 1)));
  GraphBuilder& builder = node.builder();
  const auto input = [&](int i) {
    return Formula(builder, node.input(i)).To(DType::kF64);
  };
  const auto count_to = [&](Var* end) {
    return Formula(builder,
                   builder.Apply(Range{}, {builder.Scalar(DType::kF64, 0), end,
                                           builder.Scalar(DType::kF64, 1)}));
  };
  // Mels, but for a constant factor.
  const auto pitch = [&](int i) {
    return (input(i) / 700 + 1).Then(Mode::kLog);
  };
  const Formula corner_count = input(0) + 2;
  const Formula pitches =
      count_to(corner_count) * ((pitch(4) - pitch(3)) / corner_count) +
      pitch(3);
  const Formula corners =
      ((pitches.Then(Mode::kExp) - 1) * 700 * (input(1) + 1) / input(2))
          .Then(Mode::kFloor);
  const auto some = [&](int64_t begin, int64_t end) {
    return Formula(builder,
                   builder.Apply(Slice{}, {corners, builder.Ints({begin}),
                                           builder.Ints({end})}));
  };
  const Formula peaks = some(1, -1);
  const Formula bins(
      builder, builder.Apply(Unsqueeze{},
                             {count_to((input(1) / 2).Then(Mode::kFloor) + 1),
                              builder.Ints({1})}));
  const Formula before =
      (peaks - bins) / (peaks - some(0, -2)).With(Mode::kMax, 1.0);
  const Formula after =
      (bins - peaks) / (some(2, INT64_MAX) - peaks).With(Mode::kMax, 1.0);
  return Vars{(before.With(Mode::kMax, after) * -1 + 1)
                  .With(Mode::kMax, 0.0)
                  .To(dtype)};
}

constexpr absl::string_view kLengthLimits =
    "up to 2^24 points; slow for a large prime factor";

constexpr OnnxMapping kSignalMappings[] = {
    {.op_type = "DFT",
     .min_inputs = 1,
     .max_inputs = 3,
     .import = ImportDft,
     .limits = kLengthLimits},
    {.op_type = "STFT",
     .min_inputs = 2,
     .max_inputs = 4,
     .import = ImportStft,
     .limits = kLengthLimits},
    {"HannWindow", 1, 1, ImportHann},
    {"HammingWindow", 1, 1, ImportHamming},
    {"BlackmanWindow", 1, 1, ImportBlackman},
    {"MelWeightMatrix", 5, 5, ImportMelWeightMatrix},
};

}  // namespace

absl::Span<const OnnxMapping> SignalOnnxMappings() { return kSignalMappings; }

}  // namespace tarn
