#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "engine/graph/builder.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/range.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/tile.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

class Inference : public testing::Test {
 protected:
  Var* Input(const Dims& dims) {
    return builder_.Input("x", {DType::kF32, dims});
  }
  Var* Ints(DimsView values) { return builder_.Ints(values); }

  // The size of one axis, as exporters spell it.
  Var* Size(Var* x, int axis) {
    return builder_.Apply(Gather{}, {builder_.Apply(Shape{}, {x}),
                                     builder_.Scalar(DType::kI64, axis)});
  }
  Var* List(Var* scalar) {
    return builder_.Apply(Unsqueeze{}, {scalar, Ints({0})});
  }

  // The first result's shape, or the error.
  std::string Infer(const Op& op, VarsView inputs) {
    const auto outputs = builder_.AddNode(op, inputs);
    if (!outputs.ok()) return std::string(outputs.status().message());
    return ToString(outputs->front()->desc, graph_.dim_names()).substr(3);
  }

  Graph graph_;
  GraphBuilder builder_{graph_};
  const int64_t n_ = builder_.Dim("n");
  const int64_t t_ = builder_.Dim("t");
};

using testing::HasSubstr;

TEST_F(Inference, NamesSurviveShapeArithmetic) {
  Var* x = Input({n_, t_, 12});
  Var* heads = builder_.Apply(
      Concat{}, {List(Size(x, 0)), List(Size(x, 1)), Ints({3, -1})});
  EXPECT_EQ(Infer(Reshape{}, {x, heads}), "[n,t,3,4]");
  Var* leading = builder_.Apply(Slice{}, {heads, Ints({0}), Ints({3})});
  EXPECT_EQ(Infer(Expand{}, {builder_.Scalar(DType::kF32, 1), leading}),
            "[n,t,3]");
  EXPECT_EQ(Infer(Range{}, {builder_.Scalar(DType::kI64, 0), Size(x, 1),
                            builder_.Scalar(DType::kI64, 1)}),
            "[t]");
  EXPECT_EQ(Infer(Tile{}, {Input({1, t_, 2}), leading}), "[n,?,6]");
}

TEST_F(Inference, ReshapeCancelsOnlyWhatIsEqual) {
  EXPECT_EQ(Infer(Reshape{}, {Input({n_, 3, 4}), Ints({-1, 12})}), "[n,12]");
  EXPECT_EQ(Infer(Reshape{}, {Input({n_, 3, 4}), Ints({-1, 4})}), "[?,4]");
  EXPECT_EQ(Infer(Reshape{}, {Input({kOpenDim, 3, 4}), Ints({0, -1})}),
            "[?,12]");
  Var* unnamed = Input({kOpenDim, 6});
  Var* other =
      builder_.Apply(Concat{}, {List(Size(Input({kOpenDim}), 0)), Ints({-1})});
  EXPECT_EQ(Infer(Reshape{}, {unnamed, other}), "[?,?]");
}

TEST_F(Inference, ReshapeRefuses) {
  Var* x = Input({2, 3});
  EXPECT_THAT(Infer(Reshape{}, {x, Ints({4, 2})}),
              HasSubstr("6 elements cannot become 8"));
  EXPECT_THAT(Infer(Reshape{}, {x, Ints({4, -1})}),
              HasSubstr("no multiple of 4"));
  EXPECT_THAT(Infer(Reshape{}, {x, Ints({-1, -1})}), HasSubstr("only one"));
  EXPECT_THAT(Infer(Reshape{}, {x, Ints({6, 1, 0})}), HasSubstr("no axis 2"));
  EXPECT_THAT(Infer(Reshape{true}, {x, Ints({0, -1})}), HasSubstr("ambiguous"));
  EXPECT_THAT(Infer(Reshape{}, {x, Ints({kOpenDim})}), HasSubstr("negative"));
  EXPECT_THAT(Infer(Reshape{}, {x, Ints({INT64_MAX, 2, -1})}),
              HasSubstr("too large"));
}

TEST_F(Inference, SliceClampsExtremeBounds) {
  const auto slice = [&](int64_t size, int64_t start, int64_t end,
                         int64_t step) {
    return Infer(Slice{}, {Input({size}), Ints({start}), Ints({end}), Ints({0}),
                           Ints({step})});
  };
  EXPECT_EQ(slice(5, INT64_MAX, INT64_MIN, -1), "[5]");
  EXPECT_EQ(slice(5, INT64_MIN, INT64_MAX, INT64_MAX), "[1]");
  EXPECT_EQ(slice(5, -1, INT64_MIN, INT64_MIN), "[1]");
  EXPECT_EQ(slice(5, 4, 2, 1), "[0]");
  EXPECT_EQ(slice(0, -1, INT64_MIN, -1), "[0]");
  EXPECT_EQ(slice(n_, 0, INT64_MAX, 1), "[n]");
  EXPECT_EQ(slice(n_, 1, INT64_MAX, 1), "[?]");
  EXPECT_THAT(slice(5, 0, 5, 0), HasSubstr("step along axis 0 is 0"));
}

TEST_F(Inference, AnUnknownListIsAskedFor) {
  const Inferred inferred = Must(Reshape{}.InferOutputAttrsFallible(
      {{DType::kF32, Dims{2, 3}}, {DType::kI64, Dims{3}}}));
  EXPECT_FALSE(inferred.validated);
  EXPECT_EQ(inferred.wanted_values, InputIndices{1});
  EXPECT_EQ(ToString(inferred.outputs[0]), "f32[?,?,?]");
}

TEST_F(Inference, ConcatPoolsWhatIsKnown) {
  EXPECT_EQ(Infer(Concat{-1}, {Input({kOpenDim, n_, 2}), Input({t_, 5, 3})}),
            "[t,5,5]");
  EXPECT_THAT(Infer(Concat{0}, {Input({1, 2}), Input({1, 3})}),
              HasSubstr("f32[1,2] meets f32[1,3]"));
}

TEST_F(Inference, BadAxesAndSizesAreRefused) {
  Var* x = Input({2, 1});
  EXPECT_THAT(Infer(Transpose{{0, 0}}, {x}), HasSubstr("each axis"));
  EXPECT_THAT(Infer(Squeeze{}, {x, Ints({0})}), HasSubstr("must have size 1"));
  EXPECT_THAT(Infer(Unsqueeze{}, {x, Ints({3, -1})}), HasSubstr("twice"));
  EXPECT_THAT(Infer(Split{0, 2}, {x, Ints({1, 2})}), HasSubstr("add up to 2"));
  EXPECT_THAT(Infer(Split{0, 2}, {x, Ints({3, -1})}), HasSubstr("negative"));
  EXPECT_THAT(Infer(Expand{}, {x, Ints({3, 1})}),
              HasSubstr("do not broadcast"));
  EXPECT_THAT(Infer(Tile{}, {x, Ints({INT64_MAX, 1})}), HasSubstr("too large"));
}

}  // namespace

}  // namespace tarn::test
