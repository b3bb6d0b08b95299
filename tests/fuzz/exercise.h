// What the model fuzzers do with a file: load, print, save, bind, plan and run
// it. Any step may refuse. None may crash, hang or report an internal error.

#ifndef TARN_TESTS_FUZZ_EXERCISE_H_
#define TARN_TESTS_FUZZ_EXERCISE_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "engine/base/limits.h"

namespace tarn::test {

// So small that ten seconds, or a hundred megabytes, mean a limit was evaded.
inline constexpr Limits kFuzzLimits = {.max_nodes = 1000,
                                       .max_folded_bytes = 1 << 20,
                                       .max_folded_flops = 200'000,
                                       .max_plan_bytes = 1 << 20,
                                       .max_plan_flops = 2'000'000,
                                       .max_loop_trips = 8};

// The inputs and the instruction set follow from the file's bytes, so the file
// alone reproduces a finding.
void ExerciseModel(absl::Span<const uint8_t> file);

}  // namespace tarn::test

#endif  // TARN_TESTS_FUZZ_EXERCISE_H_
