#include "ops/matmul/matmul.h"

#include <random>

#include "engine/graph/eager.h"
#include "ops/matmul/family.h"
#include "ops/matmul/matmul_kernels.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

std::vector<double> Multiply(const MatMul& op, const Tensor& a,
                             const Tensor& b) {
  return Elements(Must(ApplyHook(op, {a, b}))[0]);
}

TEST(MatMul, MatchesHandWorkedExamples) {
  const Tensor a = F32({2, 2}, {1, 2, 3, 4});
  const Tensor b = F32({2, 2}, {5, 6, 7, 8});
  const Tensor v = F32({2}, {1, 10});
  EXPECT_THAT(Multiply({}, a, b), ElementsAre(19, 22, 43, 50));
  EXPECT_THAT(Multiply({.transpose_b = true}, a, b),
              ElementsAre(17, 23, 39, 53));
  EXPECT_THAT(Multiply({}, v, a), ElementsAre(31, 42));
  EXPECT_THAT(Multiply({}, a, v), ElementsAre(21, 43));
  EXPECT_THAT(Multiply({}, v, v), ElementsAre(101));
  EXPECT_THAT(Multiply({}, F32({1, 0}, {}), F32({0, 2}, {})),
              ElementsAre(0, 0));
  EXPECT_THAT(Multiply({}, I64({-3, 2}), I64({4, 5})), ElementsAre(-2));
}

TEST(MatMul, InfersAndRefuses) {
  const auto infer = [](const Dims& a, const Dims& b) {
    return MatMul{}.InferOutputAttrsFallible(
        {{DType::kF32, a}, {DType::kF32, b}});
  };
  EXPECT_EQ(
      Must(infer({NamedDim(0), 1, NamedDim(1), 4}, {3, 4, 5})).outputs[0].shape,
      (Dims{NamedDim(0), 3, NamedDim(1), 5}));
  EXPECT_TRUE(Fails(infer({2, 3}, {4, 5}), "3 columns meet 4 rows"));
  EXPECT_TRUE(Fails(infer({2, 1, 3}, {5, 3, 1}), "do not broadcast"));
}

TEST(MatMulKernels, AgreeWithThePlainHook) {
  std::mt19937_64 random(3);
  const auto up_to = [&](int64_t most) {
    return 1 + static_cast<int64_t>(random() % most);
  };
  const auto seeded = [&](const Dims& dims) {
    return RandomTensor(DType::kF32, dims, random());
  };
  const std::pair<Dims, Dims> batches[] = {
      {{}, {}}, {{3}, {}}, {{}, {2}}, {{2, 1}, {1, 3}}, {{2, 3}, {2, 3}}};
  for (int i = 0; i < 80; ++i) {
    MatMul op{.transpose_b = up_to(2) == 1};
    const int64_t depth = up_to(i % 20 == 0 ? 1100 : 40);
    const int64_t columns = up_to(140);
    auto [a, b] = batches[i % 5];
    if (i % 11 != 5) a.push_back(up_to(30));
    a.push_back(depth);
    b.insert(b.end(), {depth, columns});
    if (op.transpose_b) std::swap(b.end()[-1], b.end()[-2]);
    if (!op.InferOutputAttrsFallible({{DType::kF32, a}, {DType::kF32, b}})
             .ok()) {
      a.insert(a.end() - 1, 1);
    }
    KernelCheck check{op, {seeded(a), seeded(b)}, {1}};
    const Dims output = Must(ApplyHook(op, check.inputs))[0].dims();
    if (i % 2 == 0) {
      op.epilogue = {true, true, true, {Activation::Kind::kGelu}};
      check.inputs.insert(
          check.inputs.end(),
          {seeded({columns}), seeded({columns}), seeded(output)});
      check.constant_inputs.insert(2);
    } else if (i % 3 == 0) {
      op.epilogue.slopes = true;
      check.inputs.push_back(seeded({columns}));
    }
    check.op = op;
    EXPECT_EQ(
        CheckKernels(CatalogOf<MatMulFamily>().operators[0].kernels, check)
            .size(),
        b.size() == 2 ? 2 : 1);
  }
  EXPECT_THAT(CheckKernels({kBatchedGemm},
                           {MatMul{}, {seeded({3, 9, 5}), seeded({5})}}),
              Contains("batched_gemm"));
  // Panels that do not divide among three threads, on each instruction set.
  for (const int64_t columns : {40, 80, 300}) {
    EXPECT_THAT(
        CheckKernels(
            {kFullyConnected},
            {MatMul{}, {seeded({11, 700}), seeded({700, columns})}, {1}}),
        Contains("fully_connected"));
  }
}

}  // namespace
}  // namespace tarn::test
