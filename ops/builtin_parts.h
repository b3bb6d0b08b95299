// The one explicit list of what is built in. Nothing registers itself.

#ifndef TARN_OPS_BUILTIN_PARTS_H_
#define TARN_OPS_BUILTIN_PARTS_H_

#include "ops/attention/family.h"
#include "ops/chain/family.h"
#include "ops/control/family.h"
#include "ops/convolution/family.h"
#include "ops/detection/family.h"
#include "ops/einsum/family.h"
#include "ops/elementwise/family.h"
#include "ops/indexing/family.h"
#include "ops/matmul/family.h"
#include "ops/movement/family.h"
#include "ops/normalization/family.h"
#include "ops/pooling/family.h"
#include "ops/quantization/family.h"
#include "ops/random/family.h"
#include "ops/recurrent/family.h"
#include "ops/reduction/family.h"
#include "ops/resampling/family.h"
#include "ops/rewrites/list.h"
#include "ops/signal/family.h"
#include "ops/transposed_convolution/family.h"

namespace tarn {

using BuiltinParts =
    Parts<AttentionFamily, ChainFamily, ControlFamily, ConvolutionFamily,
          DetectionFamily, EinsumFamily, ElementwiseFamily, IndexingFamily,
          MatMulFamily, MovementFamily, NormalizationFamily, PoolingFamily,
          QuantizationFamily, RandomFamily, RecurrentFamily, ReductionFamily,
          ResamplingFamily, SignalFamily, TransposedConvolutionFamily,
          BuiltinRewrites>;

}  // namespace tarn

#endif  // TARN_OPS_BUILTIN_PARTS_H_
