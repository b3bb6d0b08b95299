// The public operators, to give to a GraphBuilder or to ApplyEagerly. Of the
// headers that this includes, only the names that docs/api.md lists are public.

#ifndef TARN_API_OPERATORS_H_
#define TARN_API_OPERATORS_H_

// IWYU pragma: begin_exports
#include "ops/convolution/convolution.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/concat.h"
#include "ops/movement/reshape.h"
#include "ops/movement/transpose.h"
#include "ops/normalization/softmax.h"
#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/backward.h"
#include "ops/pooling/max_unpool.h"
#include "ops/pooling/pooling.h"
#include "ops/reduction/reduce.h"
// IWYU pragma: end_exports

#endif  // TARN_API_OPERATORS_H_
