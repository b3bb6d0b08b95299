// `tarn inspect --html`: page.html, with its style, its script and the plan as
// JSON inside it. The script puts whatever a model says into text nodes only.

#ifndef TARN_TOOLS_CLI_INSPECT_HTML_H_
#define TARN_TOOLS_CLI_INSPECT_HTML_H_

#include <string>

#include "absl/strings/string_view.h"
#include "engine/runtime/plan.h"
#include "tools/cli/inspect/outline.h"

namespace tarn {

std::string ToHtml(absl::string_view title, const Outline& outline,
                   const Plan& plan, int threads);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INSPECT_HTML_H_
