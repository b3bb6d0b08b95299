// The engine's tests need some operators, and no rewrite that would change the
// graphs under them.

#ifndef TARN_TESTS_ENGINE_SMALL_CATALOG_H_
#define TARN_TESTS_ENGINE_SMALL_CATALOG_H_

#include "absl/strings/string_view.h"
#include "engine/compiler/catalog.h"
#include "engine/compiler/model.h"

namespace tarn::test {

// The elementwise, movement and matrix operators, with their kernels.
const Catalog& SmallCatalog();

Graph GraphOf(absl::string_view text);
Model ModelOf(absl::string_view text);

}  // namespace tarn::test

#endif  // TARN_TESTS_ENGINE_SMALL_CATALOG_H_
