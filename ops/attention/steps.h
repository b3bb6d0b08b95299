// Attention as matrix products, a Softmax and views, so that its scores exist.
//
// Keys and values are read where they lie. The heads that share them become
// further rows of one product, so nothing is repeated. The scale is part of the
// first product, and all masks are merged before they meet the scores.

#ifndef TARN_OPS_ATTENTION_STEPS_H_
#define TARN_OPS_ATTENTION_STEPS_H_

#include "engine/graph/builder.h"
#include "ops/attention/attention.h"

namespace tarn {

// The inputs are validated.
Vars AttendInSteps(const Attention& op, GraphBuilder& builder, VarsView inputs);

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_STEPS_H_
