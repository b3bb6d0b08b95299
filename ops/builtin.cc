#include "ops/builtin.h"

#include "ops/attention/family.h"
#include "ops/control/family.h"
#include "ops/convolution/family.h"
#include "ops/einsum/family.h"
#include "ops/elementwise/family.h"
#include "ops/indexing/family.h"
#include "ops/matmul/family.h"
#include "ops/movement/family.h"
#include "ops/normalization/family.h"
#include "ops/pooling/family.h"
#include "ops/quantization/family.h"
#include "ops/recurrent/family.h"
#include "ops/reduction/family.h"
#include "ops/resampling/family.h"
#include "ops/rewrites/list.h"
#include "ops/signal/family.h"
#include "ops/transposed_convolution/family.h"

namespace tarn {
namespace {

Catalog MakeCatalog() {
  Catalog catalog;
  catalog.rewrites = BuiltinRewrites();
  AddAttentionFamily(catalog);
  AddControlFamily(catalog);
  AddConvolutionFamily(catalog);
  AddEinsumFamily(catalog);
  AddElementwiseFamily(catalog);
  AddIndexingFamily(catalog);
  AddMatMulFamily(catalog);
  AddMovementFamily(catalog);
  AddNormalizationFamily(catalog);
  AddPoolingFamily(catalog);
  AddQuantizationFamily(catalog);
  AddRecurrentFamily(catalog);
  AddReductionFamily(catalog);
  AddResamplingFamily(catalog);
  AddSignalFamily(catalog);
  AddTransposedConvolutionFamily(catalog);
  return catalog;
}

}  // namespace

const Catalog& BuiltinCatalog() {
  // Never destroyed: other threads may still be planning at exit.
  static const Catalog& catalog = *new Catalog(MakeCatalog());
  return catalog;
}

}  // namespace tarn
