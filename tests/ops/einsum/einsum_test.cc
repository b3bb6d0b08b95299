#include "ops/einsum/einsum.h"

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "engine/graph/eager.h"
#include "tests/ops/composite/composite_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// The definition, for an equation that spells out every label. `Sum` holds the
// sums of elements of type T.
template <class T, class Sum>
Tensor DefineFor(const std::string& equation,
                 const std::vector<Tensor>& inputs) {
  const std::vector<std::string> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string> terms = absl::StrSplit(sides[0], ',');
  std::map<char, int64_t> sizes;
  for (size_t i = 0; i < terms.size(); ++i) {
    for (int axis = 0; axis < inputs[i].rank(); ++axis) {
      int64_t& size = sizes.emplace(terms[i][axis], 1).first->second;
      if (inputs[i].dims()[axis] != 1) size = inputs[i].dims()[axis];
    }
  }
  int64_t count = 1;
  for (const auto& [label, size] : sizes) count *= size;
  Dims dims;
  for (const char label : sides[1]) dims.push_back(sizes[label]);

  std::vector<Sum> y(ElementCount(dims));
  for (int64_t index = 0; index < count; ++index) {
    std::map<char, int64_t> at;
    for (int64_t rest = index; const auto& [label, size] : sizes) {
      at[label] = rest % size;
      rest /= size;
    }
    const auto offset = [&](const std::string& term, DimsView shape) {
      int64_t sum = 0;
      for (size_t axis = 0; axis < term.size(); ++axis) {
        sum = sum * shape[axis] + at[term[axis]] % shape[axis];
      }
      return sum;
    };
    Sum product = 1;
    for (size_t i = 0; i < terms.size(); ++i) {
      product *= inputs[i].data<T>()[offset(terms[i], inputs[i].dims())];
    }
    y[offset(sides[1], dims)] += product;
  }
  return Must(Tensor::Of<T>(dims, std::vector<T>(y.begin(), y.end())));
}

Tensor Define(const std::string& equation, const std::vector<Tensor>& inputs) {
  switch (inputs[0].dtype()) {
    case DType::kI64:  // Integers wrap around.
      return DefineFor<int64_t, uint64_t>(equation, inputs);
    case DType::kF64:
      return DefineFor<double, double>(equation, inputs);
    default:
      return DefineFor<float, double>(equation, inputs);
  }
}

std::vector<Tensor> Operands(const std::vector<Dims>& shapes,
                             DType dtype = DType::kF32) {
  std::vector<Tensor> operands;
  operands.reserve(shapes.size());
  for (const Dims& dims : shapes) {
    operands.push_back(RandomTensor(dtype, dims, operands.size()));
  }
  return operands;
}

void ExpectMeans(absl::string_view equation, const std::string& spelled_out,
                 const std::vector<Dims>& shapes) {
  const std::vector<Tensor> inputs = Operands(shapes);
  CheckComposite(Einsum::Of(equation), inputs, static_cast<int>(inputs.size()),
                 {Define(spelled_out, inputs)});
}

TEST(Einsum, ImplicitOutputsAreInAlphabeticalOrder) {
  ExpectMeans("ij,jk", "ij,jk->ik", {{2, 3}, {3, 4}});
  ExpectMeans("ba", "ba->ab", {{2, 3}});
  ExpectMeans("aB", "aB->Ba", {{2, 3}});
  ExpectMeans("ii", "ii->", {{3, 3}});
  ExpectMeans("j...i", "jxyi->xyij", {{2, 3, 4, 5}});
}

TEST(Einsum, EllipsesBroadcast) {
  ExpectMeans("...ij, ...jk -> ...ik", "xyij,yjk->xyik",
              {{2, 1, 3, 4}, {5, 4, 2}});
  ExpectMeans("i...i->i...", "ixi->ix", {{3, 2, 3}});
  ExpectMeans("...i,i->...", "i,i->", {{3}, {3}});
  ExpectMeans("...i->i", "xi->i", {{2, 3}});
}

TEST(Einsum, TakesScalarsAndEmptyTensors) {
  ExpectMeans(",i->i", ",i->i", {Dims{}, {3}});
  ExpectMeans("ij,jk->ik", "ij,jk->ik", {{2, 0}, {0, 3}});
  ExpectMeans("ij,jk->ik", "ij,jk->ik", {{0, 2}, {2, 3}});
  ExpectMeans("iij->j", "iij->j", {{0, 0, 2}});
}

TEST(Einsum, AgreesWithTheDefinition) {
  std::mt19937 random(11);
  for (int round = 0; round < 400; ++round) {
    std::string labels = "abcde";
    Dims sizes;
    while (sizes.size() < labels.size()) {
      sizes.push_back(1 + static_cast<int>(random() % 4));
    }
    std::vector<std::string> terms(1 + round % 4);
    std::vector<Dims> shapes;
    for (std::string& term : terms) {
      Dims& shape = shapes.emplace_back();
      const size_t broadcast = random() % 12;
      for (size_t rank = random() % 5; rank > 0; --rank) {
        const size_t label = random() % labels.size();
        term += labels[label];
        shape.push_back(label == broadcast ? 1 : sizes[label]);
      }
    }
    std::string equation = absl::StrJoin(terms, ",") + "->";
    std::ranges::shuffle(labels, random);
    for (const char label : labels) {
      if (equation.find(label) != std::string::npos && random() % 2 == 0) {
        equation += label;
      }
    }
    // Exact arithmetic, or nearly, since these sums may cancel.
    const std::vector<Tensor> inputs =
        Operands(shapes, round % 3 == 0 ? DType::kI64 : DType::kF64);
    CheckComposite(Einsum::Of(equation), inputs,
                   1 + static_cast<int>(random() % inputs.size()),
                   {Define(equation, inputs)});
  }
}

TEST(Einsum, UsualProductsTakeOneStep) {
  const auto kernels = [](const std::string& equation,
                          const std::vector<Dims>& shapes, int variables) {
    const std::vector<Tensor> inputs = Operands(shapes);
    return CheckComposite(Einsum::Of(equation), inputs, variables,
                          {Define(equation, inputs)});
  };
  EXPECT_EQ(kernels("bihd,bjhd->bhij", {{2, 5, 3, 4}, {2, 6, 3, 4}}, 2),
            "batched_gemm");
  EXPECT_EQ(kernels("bhwc,hkc->bhwk", {{1, 3, 4, 5}, {3, 6, 5}}, 2),
            "batched_gemm");
  EXPECT_EQ(kernels("bsd,hed->bshe", {{2, 5, 4}, {3, 6, 4}}, 1),
            "fully_connected");
}

TEST(Einsum, AvoidsLargeIntermediates) {
  const Graph graph = GraphOf(Einsum::Of("ij,jk,k->i"),
                              Operands({{30, 20}, {20, 30}, {30}}), 3);
  for (const Var& var : graph.vars()) {
    EXPECT_LE(ElementCount(*var.desc.shape), 600);
  }
}

TEST(Einsum, RefusesWhatMakesNoSense) {
  const auto run = [](absl::string_view equation) {
    return ApplyHook(Einsum::Of(equation), Operands({{2, 3}, {3, 4}}));
  };
  EXPECT_TRUE(Fails(run("ij"), "fewer terms"));
  EXPECT_TRUE(Fails(run("ij,jk,k"), "more terms"));
  EXPECT_TRUE(Fails(run("i,jk"), "1 letters to operand 0 of shape [2,3]"));
  EXPECT_TRUE(Fails(run("ij,ik"), "label i has size 2, but also size 3"));
  EXPECT_TRUE(Fails(run("ii,jk"), "diagonal"));
  EXPECT_TRUE(Fails(run("ij,jk->z"), "label z of the output is in no operand"));
  EXPECT_TRUE(Fails(run("ij,jk->ii"), "is repeated"));
  EXPECT_TRUE(Fails(run("ij,jk->i1"), "terms of letters"));
  EXPECT_TRUE(Fails(run("...i...,jk"), "at most one"));
}

}  // namespace
}  // namespace tarn::test
