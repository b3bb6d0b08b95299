// Each share is allowed five standard errors.

#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/engine/io/onnx_writer.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

constexpr int64_t kDraws = 40'001;

std::shared_ptr<const Plan> PlanOf(const std::vector<onnx::Node>& nodes,
                                   const Tensor& x,
                                   const std::string& outputs = "y") {
  return Must(
      Must(Load(ModelOf(GraphOf({Input("x", x.dims())}, nodes, outputs), 22)))
          .MakePlan());
}

// RunChecked expects the same numbers on one thread and on two.
std::vector<double> Draws(const onnx::Node& node, const Tensor& x) {
  return Elements(RunChecked(PlanOf({node}, x), {x})[0]);
}

Tensor Filled(double value) {
  return F32({kDraws}, std::vector<double>(kDraws, value));
}

void ExpectShareBelow(const std::vector<double>& draws, double limit,
                      double chance) {
  const auto count =
      std::ranges::count_if(draws, [&](double x) { return x < limit; });
  const auto all = static_cast<double>(draws.size());
  EXPECT_NEAR(static_cast<double>(count) / all, chance,
              5 * std::sqrt(chance * (1 - chance) / all))
      << "below " << limit;
}

TEST(Random, UniformFillsItsRangeEvenly) {
  const auto draws =
      Draws(NodeOf("y = RandomUniformLike x",
                   {FloatAttribute("low", -2), FloatAttribute("high", 6)}),
            Filled(0));
  for (int limit = -2; limit <= 6; ++limit)
    ExpectShareBelow(draws, limit, (limit + 2) / 8.0);
}

TEST(Random, NormalFollowsTheErrorFunction) {
  const auto draws =
      Draws(NodeOf("y = RandomNormal",
                   {IntsAttribute("shape", {kDraws}), FloatAttribute("mean", 1),
                    FloatAttribute("scale", 2)}),
            F32({}, {0}));
  for (int limit = -5; limit <= 7; ++limit)
    ExpectShareBelow(draws, limit, std::erfc((1 - limit) / std::sqrt(8)) / 2);
}

TEST(Random, BernoulliGivesOnesAsOftenAsAsked) {
  for (const double chance : {0.0, 0.25, 1.0}) {
    ExpectShareBelow(Draws(NodeOf("y = Bernoulli x"), Filled(chance)), 0.5,
                     1 - chance);
  }
}

TEST(Random, MultinomialFollowsItsLogits) {
  const auto draws =
      Draws(NodeOf("y = Multinomial x", {IntAttribute("sample_size", kDraws)}),
            F32({1, 4}, {std::log(2), -INFINITY, std::log(6), -INFINITY}));
  ExpectShareBelow(draws, 1, 0.25);
  EXPECT_EQ(std::ranges::count(draws, 0) + std::ranges::count(draws, 2),
            kDraws);
}

TEST(Random, DiffersByNodeRunAndSeedAlone) {
  const Tensor x = F32({4}, {0, 0, 0, 0});
  const auto plan = PlanOf(
      {NodeOf("y = RandomUniformLike x"), NodeOf("z = RandomUniformLike x")}, x,
      "y z");
  const auto two_runs = [&](uint64_t seed) {
    Session session = Must(Session::Create(plan, {.seed = seed}));
    std::vector<double> all;
    for (int run = 0; run < 2; ++run) {
      for (const Tensor& y : Must(session.Run({x})))
        std::ranges::copy(Elements(y), std::back_inserter(all));
    }
    return all;
  };
  std::vector<double> all = two_runs(7);
  EXPECT_EQ(all, two_runs(7));
  std::ranges::copy(two_runs(8), std::back_inserter(all));
  std::ranges::sort(all);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
}

}  // namespace
}  // namespace tarn::test
