// Each limit refuses before the memory or the time is spent, and can be moved.

#include <string>

#include "tests/format/saved_models.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

absl::StatusOr<std::shared_ptr<const Plan>> PlanWithin(absl::string_view text,
                                                       const Limits& limits) {
  const std::string bytes = Must(SerializeModel(ModelOf(text)));
  TARN_ASSIGN_OR_RETURN(const Model model,
                        LoadBytes(bytes, {.limits = limits}));
  return model.MakePlan();
}

constexpr absl::string_view kSquares = R"(
  input x: f32[100,100]
  square = MatMul(x, x)
  y = MatMul(square, x)
  output y)";

TEST(Limits, OnNodes) {
  EXPECT_TRUE(Succeeds(PlanWithin(kSquares, {.max_nodes = 2}).status()));
  EXPECT_TRUE(Fails(PlanWithin(kSquares, {.max_nodes = 1}),
                    "more than 1 nodes (the limit max_nodes)"));
}

TEST(Limits, OnTheWorkOfARun) {
  EXPECT_TRUE(
      Succeeds(PlanWithin(kSquares, {.max_plan_flops = 4'000'000}).status()));
  EXPECT_TRUE(Fails(PlanWithin(kSquares, {.max_plan_flops = 3'999'999}),
                    "a run would take 4e+06 operations"));
}

TEST(Limits, OnTheMemoryOfATensorAndOfAPlan) {
  EXPECT_TRUE(Fails(PlanWithin(kSquares, {.max_plan_bytes = 39'999}),
                    "tensor \"x\", f32[100,100], would take 40000 bytes"));
  EXPECT_TRUE(Fails(PlanWithin(kSquares, {.max_plan_bytes = 119'999}),
                    "the plan would take"));
  EXPECT_TRUE(Fails(PlanWithin(R"(
    input x: f32[1]
    const shape: i64[3] = [100000,100000,100]
    y = Expand(x, shape)
    output y)",
                               {}),
                    "max_plan_bytes"));
}

TEST(Limits, OnFoldingLeaveTheRestToTheRun) {
  constexpr absl::string_view kConstant = R"(
    const c: f32[100,100]
    square = MatMul(c, c)
    y = MatMul(square, c)
    output y)";
  const auto products = [&](const Limits& limits) {
    int count = 0;
    const auto plan = Must(PlanWithin(kConstant, limits));
    for (const Step& step : plan->steps) count += step.op == "MatMul" ? 1 : 0;
    return count;
  };
  EXPECT_EQ(products({}), 0);
  EXPECT_EQ(products({.max_folded_bytes = 39'999}), 2);
  EXPECT_EQ(products({.max_folded_flops = 1'999'999}), 2);
}

}  // namespace
}  // namespace tarn::test
