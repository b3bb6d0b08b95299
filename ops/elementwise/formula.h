// A var with arithmetic, so that what importers and rewrites compose reads as
// the formula that it is:
//
//   const Formula x(builder, input);
//   Var* y = (x - mean) / (variance + 1e-5).Then(Elemwise::Mode::kSqrt);
//
// Errors stick in the builder.

#ifndef TARN_OPS_ELEMENTWISE_FORMULA_H_
#define TARN_OPS_ELEMENTWISE_FORMULA_H_

#include "engine/graph/builder.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"

namespace tarn {

class Formula {
 public:
  Formula(GraphBuilder& builder, Var* var) : builder_(&builder), var_(var) {}

  // NOLINTNEXTLINE(google-explicit-constructor): it is the var.
  operator Var*() const { return var_; }
  DType dtype() const { return var_->desc.dtype; }

  // An operator of one input.
  Formula Then(const Op& op) const {
    return {*builder_, builder_->Apply(op, {var_})};
  }
  Formula Then(Elemwise::Mode mode) const { return Then(Elemwise{mode}); }
  Formula To(DType to) const { return to == dtype() ? *this : Then(Cast{to}); }

  // A mode of two inputs. A number takes this var's type.
  Formula With(Elemwise::Mode mode, Var* other) const {
    return {*builder_, builder_->Apply(Elemwise{mode}, {var_, other})};
  }
  Formula With(Elemwise::Mode mode, double number) const {
    return With(mode, builder_->Scalar(dtype(), number));
  }

  Formula operator+(auto y) const { return With(Elemwise::Mode::kAdd, y); }
  Formula operator-(auto y) const { return With(Elemwise::Mode::kSub, y); }
  Formula operator*(auto y) const { return With(Elemwise::Mode::kMul, y); }
  Formula operator/(auto y) const { return With(Elemwise::Mode::kDiv, y); }

 private:
  GraphBuilder* builder_;
  Var* var_;
};

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_FORMULA_H_
