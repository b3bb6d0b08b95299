#include "ops/attention/attention.h"

#include <cmath>
#include <random>
#include <vector>

#include "engine/graph/eager.h"
#include "gmock/gmock.h"
#include "ops/attention/rotary.h"
#include "ops/attention/streaming.h"
#include "ops/builtin.h"
#include "tests/ops/composite/composite_check.h"
#include "tests/support/graph_check.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

Tensor Random(DimsView dims, uint64_t seed = 1) {
  return RandomTensor(DType::kF32, dims, seed);
}

// The scores of both queries are log(1), log(3) and log(4).
void ExpectMix(const Attention& op, const std::vector<Tensor>& masks,
               const std::vector<double>& expected) {
  std::vector<Tensor> inputs = {
      F32({1, 1, 2, 1}, {1, 1}),
      F32({1, 1, 3, 1}, {0, std::log(3), std::log(4)}),
      F32({1, 1, 3, 1}, {8, 16, 32})};
  inputs.insert(inputs.end(), masks.begin(), masks.end());
  EXPECT_THAT(CheckKernels({kStreamingAttention},
                           {.op = op,
                            .inputs = inputs,
                            .expected = {F32({1, 1, 2, 1}, expected)}}),
              testing::ElementsAre("streaming"));
}

TEST(Attention, MasksHideKeys) {
  ExpectMix({}, {}, {23, 23});
  ExpectMix({.causal = true}, {I64({0})}, {8, 14});
  ExpectMix({.causal = true}, {I64({1})}, {14, 23});
  ExpectMix({.key_counts = true}, {I64({2})}, {14, 14});
  ExpectMix({.mask = true}, {F32({2}, {std::log(3), 0})}, {12, 12});
  const Tensor visible = MakeTensor(DType::kBool, {2, 3}, {0, 1, 0, 1, 0, 1});
  ExpectMix({.mask = true}, {visible}, {16, 27.2});
  ExpectMix({.mask = true, .causal = true}, {visible, I64({0})}, {0, 8});
  ExpectMix({.window_before = 0}, {I64({1})}, {176. / 7, 32});
  ExpectMix({.window_before = 0, .window_after = 1}, {I64({0})},
            {14, 176. / 7});
  ExpectMix({.window_before = INT64_MAX, .window_after = INT64_MAX}, {I64({1})},
            {23, 23});
}

TEST(Attention, AQueryThatSeesNoKeyGivesZeros) {
  ExpectMix({.causal = true}, {I64({-1})}, {0, 8});
  ExpectMix({.key_counts = true}, {I64({0})}, {0, 0});
  ExpectMix({.window_before = 0}, {I64({2})}, {32, 0});
  // Whatever the padding holds.
  CheckComposite(
      Attention{.mask = true, .scores = Attention::Scores::kNormalized},
      {F32({1, 1, 2, 1}, {0, NAN}), F32({1, 1, 2, 1}, {0, 0}),
       F32({1, 1, 2, 1}, {2, 4}),
       F32({2, 2}, {0, -INFINITY, -INFINITY, -INFINITY})},
      4, {F32({1, 1, 2, 1}, {2, 0}), F32({1, 1, 2, 2}, {1, 0, 0, 0})});
}

// Some have several blocks of keys, and several panels of queries.
KernelCheck RandomCase(int seed, bool shows_scores) {
  std::mt19937 random(seed);
  const auto pick = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  Attention op{.scale = pick(0, 1) == 0 ? 1 : -0.7F,
               .divides_by_root_depth = pick(0, 1) == 0,
               .softcap = pick(0, 1) == 0 ? 0 : 1.5F,
               .mask = pick(0, 1) == 0,
               .causal = pick(0, 1) == 0,
               .window_before = pick(0, 2) == 0 ? pick(0, 4) : -1,
               .window_after = pick(0, 2) == 0 ? pick(0, 4) : -1,
               .key_counts = pick(0, 2) == 0};
  if (shows_scores) {
    op.scores = static_cast<Attention::Scores>(pick(1, 4));
  } else {
    op.blind = static_cast<Attention::Blind>(pick(0, 2));
    op.zeroes_nan = pick(0, 1) == 0;
  }
  const bool is_long = !shows_scores && seed % 8 == 0;
  const Dims k = {is_long ? 1 : pick(1, 2), pick(1, is_long ? 2 : 3),
                  is_long ? pick(100, 260) : pick(1, 20), pick(1, 19)};
  const Dims q = {k[0], k[1] * pick(1, 3),
                  pick(1, is_long && seed % 16 == 0 ? 90 : 7), k[3]};
  std::vector<Tensor> inputs = {
      Random(q, seed), Random(k, seed + 1000),
      Random({k[0], k[1], k[2], pick(2, seed % 3 == 1 ? 70 : 19)})};
  if (op.mask) {
    Dims dims = {pick(0, 2) == 0 ? pick(1, k[2]) : k[2]};
    for (int64_t axis = 2, first = pick(0, 3); axis >= first; --axis) {
      dims.insert(dims.begin(), pick(0, 1) == 0 ? 1 : q[axis]);
    }
    inputs.push_back(
        RandomTensor(pick(0, 1) == 0 ? DType::kBool : DType::kF32, dims, 5));
  }
  if (op.has_position()) {
    Dims positions(pick(0, 1) == 0 ? 1 : k[0]);
    for (int64_t& position : positions) position = pick(-2, k[2]);
    inputs.push_back(I64(positions));
  }
  if (op.key_counts) {
    Dims counts(k[0]);
    for (int64_t& count : counts) count = pick(0, k[2]);
    inputs.push_back(I64(counts));
  }
  return {op, inputs};
}

// The hook is a loop in double precision that shares nothing with the steps.
TEST(Attention, StepsAgreeWithThePlainLoop) {
  for (int seed = 0; seed < 100; ++seed) {
    const KernelCheck drawn = RandomCase(seed, /*shows_scores=*/true);
    CheckComposite(drawn.op, drawn.inputs,
                   drawn.op.As<Attention>()->mask ? 4 : 3,
                   Must(ApplyHook(drawn.op, drawn.inputs)));
  }
}

TEST(Attention, StreamingAgreesWithThePlainLoop) {
  for (int seed = 0; seed < 130; ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_THAT(CheckKernels({kStreamingAttention},
                             RandomCase(seed, /*shows_scores=*/false)),
                testing::ElementsAre("streaming"));
  }
}

TEST(Attention, ScratchDoesNotGrowWithTheLength) {
  const auto plan_for = [](int64_t length) {
    const Tensor x = Random({1, 2, length, 8});
    return CheckPlan(GraphOf(Attention{.causal = true}, {x, x, x, I64({0})}, 3),
                     BuiltinCatalog());
  };
  const auto plan = plan_for(400);
  EXPECT_THAT(KernelNames(*plan), testing::StartsWith("streaming"));
  EXPECT_LE(plan->ArenaBytes(1), plan_for(40)->ArenaBytes(1) + 400 * 2 * 8 * 4);
}

TEST(Attention, RefusesWhatMakesNoSense) {
  const Tensor q = Random({1, 4, 2, 8});
  const Tensor k = Random({1, 2, 3, 8});
  const Tensor odd = Random({1, 3, 3, 8});
  EXPECT_TRUE(Fails(ApplyHook(Attention{}, {q, odd, odd}), "evenly"));
  EXPECT_TRUE(Fails(ApplyHook(Attention{}, {q, k, odd}), "the values"));
  EXPECT_TRUE(
      Fails(ApplyHook(Attention{}, {q, Random({1, 2, 3, 7}), k}), "the keys"));
  for (const Dims& mask : {Dims{2, 4}, Dims{3, 3}, Dims{2, 1, 1, 3}}) {
    EXPECT_TRUE(
        Fails(ApplyHook(Attention{.mask = true}, {q, k, k, Random(mask)}),
              "does not fit the scores [1,4,2,3]"));
  }
}

// Turns the first pair by a quarter of a circle, and the second by a half.
void ExpectTurned(const Rotary& op, const std::vector<double>& x,
                  const std::vector<double>& expected) {
  const Dims dims = {1, 1, 1, std::ssize(x)};
  EXPECT_THAT(
      CheckKernels({kRotaryKernel}, {.op = op,
                                     .inputs = {F32(dims, x), F32({2}, {0, -1}),
                                                F32({2}, {1, 0})},
                                     .expected = {F32(dims, expected)}}),
      testing::ElementsAre("rotary"));
}

TEST(Rotary, TurnsPairs) {
  ExpectTurned({}, {1, 2, 3, 4}, {-3, -2, 1, -4});
  ExpectTurned({.interleaved = true}, {1, 2, 3, 4}, {-2, 1, -3, -4});
  ExpectTurned({.features = 4}, {1, 2, 3, 4, 5}, {-3, -2, 1, -4, 5});
  ExpectTurned({.interleaved = true, .features = 4}, {1, 2, 3, 4, 5},
               {-2, 1, -3, -4, 5});
}

}  // namespace
}  // namespace tarn::test
