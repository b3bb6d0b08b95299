// The one explicit list of what is built in. Nothing registers itself.

#ifndef TARN_OPS_BUILTIN_H_
#define TARN_OPS_BUILTIN_H_

#include "engine/compiler/catalog.h"

namespace tarn {

const Catalog& BuiltinCatalog();

}  // namespace tarn

#endif  // TARN_OPS_BUILTIN_H_
