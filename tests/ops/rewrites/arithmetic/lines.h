// Runs the arithmetic rewrites on the lines of a graph that reads x[1,6,4,5]
// and gives y. The constants that they need most are there already.

#ifndef TARN_TESTS_OPS_REWRITES_ARITHMETIC_LINES_H_
#define TARN_TESTS_OPS_REWRITES_ARITHMETIC_LINES_H_

#include <string>

#include "absl/strings/string_view.h"
#include "engine/compiler/rewrite.h"

namespace tarn::test {

// The operators that remain after the stages up to `stage`.
std::string After(absl::string_view lines, Stage stage = Stage::kSimplify);

void ExpectKept(absl::string_view lines, Stage stage = Stage::kSimplify);

}  // namespace tarn::test

#endif  // TARN_TESTS_OPS_REWRITES_ARITHMETIC_LINES_H_
