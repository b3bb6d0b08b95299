// What is peculiar to XNNPACK's convolution and fully connected kernels. The
// families' own tests hold them to the plain hooks on random geometry.

#include <malloc.h>

#include <cmath>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/substitute.h"
#include "engine/base/cache_sizes.h"
#include "engine/compiler/model.h"
#include "engine/runtime/session.h"
#include "ops/builtin.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/xnnpack_kernel.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/xnnpack_kernel.h"
#include "ops/xnnpack/role.h"
#include "tests/support/graph_check.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using Kind = Activation::Kind;

constexpr Activation kRelu6 = {Kind::kClamp, 0, 6};

// As a lean Arm build has it, on any processor.
const Catalog& XnnpackAlone() {
  static const Catalog& alone = *[] {
    auto* catalog = new Catalog(BuiltinCatalog());
    for (Catalog::Entry& entry : catalog->operators) {
      if (entry.op.As<Convolution>() != nullptr) {
        entry.kernels = {kXnnpackConvolutionAlone};
      }
      if (entry.op.As<MatMul>() != nullptr) {
        entry.kernels = {kXnnpackFullyConnectedAlone};
      }
    }
    return catalog;
  }();
  return alone;
}

std::shared_ptr<const Plan> PlanOf(absl::string_view text,
                                   const Catalog& catalog) {
  return Must(
      Must(Model::Create(Must(ParseGraph(text, catalog)), catalog)).MakePlan());
}

// It has a Concat, so that pixels lie at a pitch.
std::string Network(int64_t height) {
  return absl::Substitute(R"(
      input x: f32[2,16,$0,9]
      const expand: f32[24,16,1,1]
      const bias: f32[24]
      const filter: f32[24,1,3,3]
      const project: f32[16,48,3,3]
      const classes: f32[9,10]
      a = Convolution{bias=true, activation=clamp, beta=6}(x, expand, bias)
      b = Convolution{groups=24, pads=[1], activation=hard_swish}(a, filter)
      c = Concat{axis=1}(a, b)
      d = Convolution{pads=[1], residual=true}(c, project, x)
      y = MatMul(d, classes)
      output y)",
                          height);
}

TEST(Xnnpack, AppliesEveryEpilogue) {
  std::vector<Activation> activations = {{Kind::kClamp, 1, 1},
                                         {Kind::kClamp, 0, INFINITY}};
  for (size_t kind = 0; kind < std::size(Activation::kKindNames); ++kind) {
    activations.push_back({static_cast<Kind>(kind), 0.25, 0.5});
  }
  auto next = [seed = 0](const Dims& dims) mutable {
    return RandomTensor(DType::kF32, dims, ++seed);
  };
  for (const Activation& activation : activations) {
    for (int flags = 0; flags < 16; ++flags) {
      const Epilogue epilogue = {(flags & 1) != 0, (flags & 2) != 0,
                                 (flags & 4) != 0, activation};
      KernelCheck check{Convolution{.pads = {1}, .epilogue = epilogue},
                        {next({1, 3, 4, 5}), next({11, 3, 3, 3})},
                        {1}};
      if (epilogue.scale) check.inputs.push_back(next({11}));
      if (epilogue.scale) check.constant_inputs.insert(epilogue.scale_index());
      if (epilogue.bias) check.inputs.push_back(next({11}));
      if (epilogue.bias && flags >= 8) {
        check.constant_inputs.insert(epilogue.bias_index());
      }
      if (epilogue.residual) check.inputs.push_back(next({1, 11, 4, 5}));
      EXPECT_THAT(CheckKernels({kXnnpackConvolution}, check), SizeIs(1));
    }
  }
}

TEST(Xnnpack, KeepsNanThroughAClamp) {
  const auto with_nan = [](const Dims& dims) {
    std::vector<double> values(ElementCount(dims), 0.5);
    values[values.size() / 2] = NAN;
    return MakeTensor(DType::kF32, dims, values);
  };
  const auto check = [&](const Op& op, const Dims& x, const Dims& weights) {
    EXPECT_THAT(
        CheckKernels(
            {op.As<MatMul>() != nullptr ? kXnnpackFullyConnected
                                        : kXnnpackConvolution},
            {op, {with_nan(x), RandomTensor(DType::kF32, weights, 1)}, {1}}),
        SizeIs(1));
  };
  for (const Activation& activation : {Activation{}, kRelu6}) {
    const Epilogue epilogue = {.activation = activation};
    for (const int64_t window : {1, 2, 3, 5}) {
      check(Convolution{.epilogue = epilogue}, {1, 19, 9, 9},
            {21, 19, window, window});
      check(Convolution{.groups = 19, .epilogue = epilogue}, {1, 19, 9, 9},
            {19, 1, window, window});
    }
    check(MatMul{.epilogue = epilogue}, {1, 19}, {19, 21});
    check(MatMul{.epilogue = epilogue}, {13, 19}, {19, 21});
  }
}

TEST(Xnnpack, KeepsAnInfinityOnArmAndMakesItNanOnX86) {
  const auto on_arm = [](double value) {
    return xnnpack::kLeads ? value : NAN;
  };
  EXPECT_THAT(
      CheckKernels(
          {kXnnpackFullyConnected},
          {.op = MatMul{},
           .inputs = {F32({3, 1}, {INFINITY, -INFINITY, 1}), F32({1, 1}, {2})},
           .constant_inputs = {1},
           .expected = {F32({3, 1},
                            {on_arm(INFINITY), on_arm(-INFINITY), 2})}}),
      SizeIs(1));
}

TEST(Xnnpack, SharesLargeLayersAmongThreads) {
  const auto check = [](const Op& op, const Dims& x, const Dims& weights) {
    EXPECT_THAT(
        CheckKernels({op.As<MatMul>() != nullptr ? kXnnpackFullyConnected
                                                 : kXnnpackConvolution},
                     {op,
                      {RandomTensor(DType::kF32, x, 1),
                       RandomTensor(DType::kF32, weights, 2)},
                      {1}}),
        SizeIs(1));
  };
  const Epilogue silu = {.activation = {Kind::kSilu}};
  check(Convolution{.pads = {1}}, {1, 40, 7, 7}, {67, 40, 3, 3});
  check(Convolution{.pads = {1}, .groups = 37, .epilogue = silu},
        {1, 37, 35, 35}, {37, 1, 3, 3});
  check(MatMul{}, {5, 700}, {700, 301});
}

TEST(Xnnpack, RunsAWholePlan) {
  const auto plan = CheckPlan(Network(7), XnnpackAlone());
  EXPECT_THAT(KernelNames(*plan), Not(HasSubstr("plain")));
  const int64_t weights = 24 * 16 + 24 * 9 + 16 * 48 * 9 + 9 * 10;
  EXPECT_GT(plan->weight_bytes, weights * SizeOf(DType::kF32));
}

TEST(Xnnpack, IsTheDefaultOnlyWhereItLeads) {
  // Tall enough for a chain.
  const auto plan = PlanOf(Network(Caches().level2 / 512), BuiltinCatalog());
  int steps = 0;
  for (const Step& step : plan->steps) {
    steps += absl::EndsWith(step.kernel, "_xnnpack") ? 1 : 0;
  }
  EXPECT_EQ(steps, xnnpack::kLeads ? 4 : 0) << KernelNames(*plan);
}

TEST(Xnnpack, LeavesWhatItDoesPoorly) {
  for (const char* layer : {
           "input x: f32[1,16,9,9]\nconst w: f32[16,1,7,7]\ny = "
           "Convolution{groups=16}(x, w)",
           "input x: f32[1,16,9,9]\nconst w: f32[16,4,3,3]\ny = "
           "Convolution{groups=4}(x, w)",
           "input x: f32[1,4,5,5,5]\nconst w: f32[8,4,3,3,3]\ny = "
           "Convolution(x, w)",
           "input x: f32[1,4,2500,2500]\nconst w: f32[8,4,3,3]\ny = "
           "Convolution(x, w)",
       }) {
    EXPECT_THAT(KernelNames(*PlanOf(absl::StrCat(layer, "\noutput y"),
                                    BuiltinCatalog())),
                Not(testing::AnyOf(HasSubstr("xnnpack"), HasSubstr("plain"))))
        << layer;
  }
}

// In XNNPACK's 32 bits it would be 1. Tarn's fast kernels decline it too.
TEST(Xnnpack, LeavesAHugeStrideToThePlainLoop) {
  EXPECT_EQ(KernelNames(*PlanOf(R"(
      input x: f32[1,4,5,5]
      const w: f32[8,4,3,3]
      y = Convolution{strides=[4294967297]}(x, w)
      output y)",
                                BuiltinCatalog())),
            "plain");
}

TEST(Xnnpack, SessionsShareTheWeightsAndNotTheirResults) {
  constexpr int kSessions = 8;
  const auto plan = PlanOf(R"(
      input x: f32[1,128,3,3]
      const w: f32[128,128,3,3]
      y = Convolution{pads=[1]}(x, w)
      output y)",
                           XnnpackAlone());
  const auto heap_bytes = [] {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  };
  const int64_t before = heap_bytes();
  std::vector<Session> sessions;
  sessions.reserve(kSessions);
  for (int i = 0; i < kSessions; ++i) {
    sessions.push_back(Must(Session::Create(plan)));
  }
  EXPECT_LT(heap_bytes() - before, plan->weight_bytes / 2);

  std::vector<std::jthread> threads;
  threads.reserve(kSessions);
  for (int i = 0; i < kSessions; ++i) {
    const Tensor x = RandomTensor(DType::kF32, {1, 128, 3, 3}, i);
    const Tensor alone = Must(sessions[i].Run({x}))[0];
    threads.emplace_back([&session = sessions[i], x, alone] {
      for (int run = 0; run < 10; ++run) {
        EXPECT_TRUE(Close(Must(session.Run({x}))[0], alone, 0));
      }
    });
  }
}

}  // namespace
}  // namespace tarn::test
