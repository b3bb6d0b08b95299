// The tables that `tarn inspect` prints for people.

#ifndef TARN_TOOLS_CLI_INSPECT_TEXT_H_
#define TARN_TOOLS_CLI_INSPECT_TEXT_H_

#include <string>

#include "engine/runtime/plan.h"
#include "tools/cli/inspect/outline.h"

namespace tarn {

std::string DescribeOutline(const Outline& outline);

// With `why`, every step lists every kernel that it passed over.
std::string DescribePlan(const Plan& plan, int threads, bool why);

// "f32[1,8,4,4] channels-last".
std::string DescribePlacement(const Placement& place);

// Whether the step has fast kernels, and none would take it.
bool FellBack(const Step& step);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INSPECT_TEXT_H_
