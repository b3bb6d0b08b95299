// Products and embeddings whose weights stay narrow.

#include <cmath>
#include <random>
#include <vector>

#include "engine/graph/eager.h"
#include "gmock/gmock.h"
#include "ops/elementwise/cast.h"
#include "ops/matmul/family.h"
#include "ops/matmul/narrow/exact_halves.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// Random blocks, and the [depth, columns] matrix that they stand for.
struct Blocks {
  Blocks(int64_t depth, int64_t columns, int64_t bits, int64_t block_size,
         int seed) {
    std::mt19937 random(seed);
    const bool transposed = random() % 2 == 0;
    const bool is_signed = random() % 2 == 0;
    const int64_t count = CeilDiv(depth, block_size);
    const auto dims = [&](int64_t rows) {
      return transposed ? Dims{columns, rows} : Dims{rows, columns};
    };
    format = {transposed,
              block_size,
              {bits, is_signed, dims(depth)},
              {bits, is_signed, random() % 2 == 0 ? dims(count) : Dims{}}};
    const auto bytes = [&](const Unpack& how) {
      return RandomTensor(
          DType::kU8, {CeilDiv(ElementCount(how.dims) * bits, 8)}, random());
    };
    operands = {bytes(format.codes),
                RandomTensor(DType::kF32, dims(count), seed),
                bytes(format.zero_points)};
    const auto integer = [&](const Tensor& packed, int64_t i) {
      const int code =
          static_cast<int>(packed.DoubleAt(i * bits / 8)) >> (i * bits % 8) &
          ((1 << bits) - 1);
      return is_signed && code >= 1 << (bits - 1) ? code - (1 << bits) : code;
    };
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t c = 0; c < columns; ++c) {
        const int64_t block = transposed ? c * count + k / block_size
                                         : k / block_size * columns + c;
        matrix.push_back(
            operands[1].DoubleAt(block) *
            (integer(operands[0],
                     transposed ? c * depth + k : k * columns + c) -
             integer(operands[2],
                     format.zero_points.dims.empty() ? 0 : block)));
      }
    }
  }

  MatrixFormat format;
  std::vector<Tensor> operands;
  std::vector<double> matrix;
};

Tensor TimesMatrix(const Tensor& a, const std::vector<double>& matrix) {
  const int64_t depth = a.dims()[1];
  const int64_t columns = std::ssize(matrix) / depth;
  std::vector<double> y(a.dims()[0] * columns);
  for (int64_t i = 0; i < a.size(); ++i) {
    const double x = a.DoubleAt(i);
    for (int64_t c = 0; c < columns; ++c)
      y[i / depth * columns + c] += x * matrix[i % depth * columns + c];
  }
  return F32({a.dims()[0], columns}, y);
}

Tensor RoundedTo(DType dtype, const Tensor& x) {
  return Must(ApplyHook(Cast{dtype}, {x}))[0];
}

void ExpectNarrowPanels(const KernelCheck& check) {
  EXPECT_THAT(CheckKernels({kNarrowPanels}, check),
              testing::ElementsAre("narrow_panels"));
}

TEST(NarrowPanels, MultiplyBlocks) {
  int seed = 0;
  for (const int64_t bits : {2, 4, 8}) {
    for (const int64_t block_size : {8, 32, 128}) {
      for (const int64_t rows : {1, 2, 7}) {
        SCOPED_TRACE(++seed);
        const int64_t depth = 5 + seed * 37 % 160;
        const Blocks w(depth, 1 + seed * 29 % 80, bits, block_size, seed);
        const Tensor a = RandomTensor(DType::kF32, {rows, depth}, seed);
        ExpectNarrowPanels({BlockMatMul{w.format},
                            {a, w.operands[0], w.operands[1], w.operands[2]},
                            {1, 2, 3},
                            {TimesMatrix(a, w.matrix)}});
      }
    }
  }
}

// Whole numbers, with 127 among every 16, lose nothing by being rounded.
TEST(NarrowPanels, MultiplyRoundedRows) {
  int seed = 0;
  for (const int64_t block_size : {16, 32, 64, 256}) {
    for (const int64_t rows : {1, 2, 3, 5, 14}) {
      SCOPED_TRACE(++seed);
      const int64_t depth = 20 + seed * 53 % 300;
      const Blocks w(depth, 1 + seed * 29 % 80, 4, block_size, seed);
      std::vector<double> x =
          Elements(RandomTensor(DType::kF32, {rows, depth}, seed));
      for (int64_t i = 0; i < std::ssize(x); ++i)
        x[i] = i % depth % 16 == 0 ? std::copysign(127, x[i])
                                   : std::round(127 * x[i]);
      const Tensor a = F32({rows, depth}, x);
      ExpectNarrowPanels({BlockMatMul{w.format, {}, /*may_round_input=*/true},
                          {a, w.operands[0], w.operands[1], w.operands[2]},
                          {1, 2, 3},
                          {TimesMatrix(a, w.matrix)}});
    }
  }
}

TEST(NarrowPanels, MultiplyHalvesWithAnEpilogue) {
  for (const DType half : {DType::kF16, DType::kBF16}) {
    for (const int64_t rows : {1, 2, 9}) {
      const bool transposed = rows == 2;
      const auto floats = [](DimsView dims) {
        return RandomTensor(DType::kF32, dims, 3);
      };
      const MatMul op = {.transpose_b = transposed,
                         .epilogue = {.scale = true,
                                      .bias = true,
                                      .residual = true,
                                      .activation = {Activation::Kind::kSilu}}};
      const Tensor w =
          RoundedTo(half, floats(transposed ? Dims{70, 601} : Dims{601, 70}));
      std::vector inputs = {floats({rows, 601}), RoundedTo(DType::kF32, w),
                            floats({70}), floats({70}), floats({rows, 70})};
      const std::vector<Tensor> expected = Must(ApplyHook(op, inputs));
      inputs[1] = w;
      ExpectNarrowPanels({op, inputs, {1, 2, 3}, expected});
    }
  }
}

TEST(ExactHalves, AreFoundByEveryElement) {
  const auto type_with = [](double last) {
    std::vector<double> values(3000, -0.75);
    values.back() = last;
    return ExactHalfType(F32({3000}, values));
  };
  EXPECT_EQ(type_with(0x1p100), DType::kBF16);
  EXPECT_EQ(type_with(65504), DType::kF16);
  EXPECT_EQ(type_with(0x3ffp-24), DType::kF16);
  for (const double misfit : {0x3ffp-25, 0x7ffp6, 2049.0, 0.1})
    EXPECT_EQ(type_with(misfit), std::nullopt) << misfit;
}

TEST(ExactHalves, ArePackedForFewRows) {
  const Tensor floats = RandomTensor(DType::kF32, {260, 260}, 1);
  const Tensor row = RandomTensor(DType::kF32, {1, 260}, 2);
  for (const DType half : {DType::kF16, DType::kBF16}) {
    const Tensor w = RoundedTo(DType::kF32, RoundedTo(half, floats));
    ExpectNarrowPanels(
        {MatMul{.transpose_b = half == DType::kF16}, {row, w}, {1}});
  }
  EXPECT_THAT(CheckKernels({kNarrowPanels}, {MatMul{}, {row, floats}, {1}}),
              testing::IsEmpty());
}

TEST(Embedding, ReadsBlocksAsTheyArePacked) {
  for (int seed = 0; seed < 6; ++seed) {
    const Blocks w(72, 70, seed % 2 == 0 ? 4 : 8, 16, seed);
    std::vector<double> rows;
    for (const int64_t column : {69, 0, 33}) {
      for (int64_t k = 0; k < 72; ++k)
        rows.push_back(w.matrix[k * 70 + column]);
    }
    EXPECT_THAT(CheckKernels({kPackedColumns, kStoredRows},
                             {Embedding{w.format, /*is_tied=*/true},
                              {I64({-1, 0, 33}), w.operands[0], w.operands[1],
                               w.operands[2]},
                              {1, 2, 3},
                              {F32({3, 72}, rows)}}),
                testing::ElementsAre("packed_columns", "stored_rows"));
  }
}

}  // namespace
}  // namespace tarn::test
