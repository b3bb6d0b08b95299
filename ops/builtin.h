// The one explicit list of what is built in. Nothing registers itself.

#ifndef TARN_OPS_BUILTIN_H_
#define TARN_OPS_BUILTIN_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// A lean build links its own; see api/c/defs.bzl.
const Catalog& BuiltinCatalog();

}  // namespace tarn

#endif  // TARN_OPS_BUILTIN_H_
