// Whatever the graph, its plan must give what its operators give one by one.
//
// To try other seeds, say 5000 from 1000 on:
//
//   TARN_SEEDS=1000+5000 tools/bazel run //tests/plans:random_graph_test

#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "engine/compiler/model.h"
#include "engine/graph/printer.h"
#include "engine/runtime/session.h"
#include "ops/builtin.h"
#include "tests/plans/motifs.h"
#include "tests/plans/variants.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// Of an output's largest magnitude, as for real models.
constexpr double kTolerance = 2e-4;

// Enough to see whether they have one cause.
constexpr int kMaxFailures = 8;

// Rewrites run once before shapes are bound, and must assume nothing then.
void CheckWithOpenInputs(const Graph& graph, uint64_t seed) {
  Graph open = WithOpenInputs(graph, seed);
  SCOPED_TRACE(ToString(open));
  Bindings bindings;
  for (const Var* input : graph.inputs()) {
    bindings.shapes[input->name] = *input->desc.shape;
  }
  const Model model = Must(Model::Create(std::move(open), BuiltinCatalog()));
  Session session = Must(Session::Create(Must(model.MakePlan(bindings))));
  const std::vector<Tensor> inputs = RandomInputs(graph);
  const std::vector<Tensor> actual = Must(session.Run(inputs));
  const std::vector<Tensor> expected = Must(RunEagerly(graph, inputs));
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(Close(actual[i], expected[i], kTolerance)) << "output " << i;
  }
}

enum class Output : uint8_t { kHidden, kShown };

// Checks in a child process, so that a crash can be shrunk like any failure.
bool Passes(const Graph& graph, uint64_t seed, Output output) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    if (output == Output::kHidden) {
      std::fclose(stdout);
      std::fclose(stderr);
    }
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    const int earlier_failures = result.total_part_count();
    if (seed % 4 == 0) {
      CheckWithOpenInputs(graph, seed);
    } else {
      CheckPlan(Clone(graph), BuiltinCatalog(), kTolerance);
    }
    std::fflush(nullptr);
    _exit(result.total_part_count() > earlier_failures ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

void CheckSeed(uint64_t seed, int& failures) {
  SCOPED_TRACE(absl::StrCat("seed ", seed));
  const auto fails = [&](const Graph& graph) {
    return !Passes(graph, seed, Output::kHidden);
  };
  const Graph graph = RandomGraph(seed);
  if (!fails(graph)) return;
  ++failures;
  const Graph culprit = Shrink(graph, fails);
  ADD_FAILURE() << "this part of the graph fails:\n" << ToString(culprit);
  Passes(culprit, seed, Output::kShown);
}

TEST(RandomGraphs, PlansAgreeWithEagerExecution) {
  const char* variable = std::getenv("TARN_SEEDS");
  const std::pair<std::string, std::string> range =
      absl::StrSplit(variable == nullptr ? "0+200" : variable, '+');
  uint64_t first = 0;
  uint64_t count = 0;
  ASSERT_TRUE(absl::SimpleAtoi(range.first, &first) &&
              absl::SimpleAtoi(range.second, &count))
      << "TARN_SEEDS must be FIRST+COUNT";

  // The instruction sets share the seeds out among them.
  BuiltinCatalog();
  uint64_t isa_count = 0;
  ForEachIsa([&] { ++isa_count; });
  uint64_t isa = 0;
  int failures = 0;
  ForEachIsa([&] {
    for (uint64_t seed = first; seed < first + count; ++seed) {
      if (seed % isa_count == isa && failures < kMaxFailures) {
        CheckSeed(seed, failures);
      }
    }
    ++isa;
  });
}

// Operators that are left out leave no trace, so the test above could go idle
// unnoticed.
TEST(RandomGraphs, AreVariedAndRepeatable) {
  std::set<std::string> operators;
  size_t nodes = 0;
  constexpr int kSeeds = 100;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Graph graph = RandomGraph(seed);
    nodes += graph.nodes().size();
    for (const Node& node : graph.nodes()) operators.emplace(node.op.name());
  }
  EXPECT_GT(nodes, 10 * kSeeds);
  EXPECT_THAT(operators,
              testing::IsSupersetOf(
                  {"AdaptivePooling", "Concat", "Convolution", "Elemwise",
                   "Expand", "Gather", "GroupNorm", "LayerNorm", "MatMul",
                   "Pad", "Pooling", "Reduce", "Reshape", "Resize", "Slice",
                   "Softmax", "Split", "Transpose"}));
  EXPECT_EQ(ToString(RandomGraph(1)), ToString(RandomGraph(1)));
}

}  // namespace
}  // namespace tarn::test
