#include "ops/signal/tflite.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/movement/unsqueeze.h"
#include "ops/signal/fourier.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportRfft2D(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(node.CheckRank(0, 2, kMaxRank - 1));
  TARN_ASSIGN_OR_RETURN(const Dims lengths, node.KnownInts(1, "the lengths"));
  if (lengths.size() != 2) {
    return Invalid("it takes two lengths, not ", ToString(lengths));
  }
  GraphBuilder& builder = node.builder();
  const auto number = [&](int64_t value) {
    return builder.Scalar(DType::kI64, static_cast<double>(value));
  };
  const int64_t last = node.rank(0) - 1;
  Var* x = builder.Apply(Unsqueeze{}, {node.input(0), builder.Ints({-1})});
  x = builder.Apply(Fourier{.one_sided = true},
                    {x, number(last), number(lengths[1])});
  // A converter writes a transform along one axis as one of a single row.
  if (lengths[0] != 1 || node.shape(0)[last - 1] != 1) {
    x = builder.Apply(Fourier{}, {x, number(last - 1), number(lengths[0])});
  }
  return Vars{builder.Apply(Gather{-1}, {x, number(0)}),
              builder.Apply(Gather{-1}, {x, number(1)})};
}

absl::Status CheckIsComplex(const TfliteNode& node) {
  if (node.imaginary(0) != nullptr) return absl::OkStatus();
  return Invalid("its input must be complex");
}

absl::StatusOr<Vars> ImportReal(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(CheckIsComplex(node));
  return Vars{node.stored(0)};
}

absl::StatusOr<Vars> ImportImag(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(CheckIsComplex(node));
  return Vars{node.imaginary(0)};
}

absl::StatusOr<Vars> ImportComplexAbs(TfliteNode& node) {
  TARN_RETURN_IF_ERROR(CheckIsComplex(node));
  const Formula real(node.builder(), node.stored(0));
  const Formula imaginary(node.builder(), node.imaginary(0));
  return Vars{
      (real * real + imaginary * imaginary).Then(Elemwise::Mode::kSqrt)};
}

constexpr TfliteMapping kSignalMappings[] = {
    {"COMPLEX_ABS", 1, 1, ImportComplexAbs, TfliteMapping::Complex::kWhole},
    {"IMAG", 1, 1, ImportImag, TfliteMapping::Complex::kWhole},
    {"REAL", 1, 1, ImportReal, TfliteMapping::Complex::kWhole},
    {"RFFT2D", 2, 2, ImportRfft2D, TfliteMapping::Complex::kWhole,
     "its result may be rearranged, but must reach CAST, REAL, IMAG or "
     "COMPLEX_ABS"},
};

}  // namespace

absl::Span<const TfliteMapping> SignalTfliteMappings() {
  return kSignalMappings;
}

}  // namespace tarn
