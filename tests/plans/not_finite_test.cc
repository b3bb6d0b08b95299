// At NaN and the infinities, a function gives what its formula in ONNX gives.

#include <cmath>

#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "ops/elementwise/elemwise.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using enum Elemwise::Mode;

void ExpectGives(const Elemwise& op, double x, double y) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    ForEachIsa([&] {
      EXPECT_TRUE(Close(Must(ApplyHook(op, {MakeTensor(dtype, {}, {x})}))[0],
                        MakeTensor(dtype, {}, {y})))
          << ToString(op) << " of " << Name(dtype) << " " << x;
    });
  }
}

// PyTorch agrees.
TEST(NotFinite, MinusInfinityTimesAShutGateIsNan) {
  for (const Elemwise::Mode mode :
       {kSilu, kGelu, kGeluTanh, kHardSwish, kMish}) {
    ExpectGives({mode}, -INFINITY, NAN);
    ExpectGives({mode}, INFINITY, INFINITY);
  }
}

TEST(NotFinite, SoftsignDividesInfinityByInfinity) {
  ExpectGives({kSoftsign}, INFINITY, NAN);
  ExpectGives({kSoftsign}, -INFINITY, NAN);
}

TEST(NotFinite, NanPassesNoThreshold) {
  ExpectGives({kThresholdedRelu, 1}, NAN, 0);
  ExpectGives({kShrink, 1}, NAN, 0);
}

}  // namespace
}  // namespace tarn::test
