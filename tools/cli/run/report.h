// What `tarn run` has to say of one run, whether as text or as JSON.

#ifndef TARN_TOOLS_CLI_RUN_REPORT_H_
#define TARN_TOOLS_CLI_RUN_REPORT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "api/image/picture_input.h"
#include "engine/graph/metadata.h"
#include "tools/files/named_tensor.h"

namespace tarn {

struct ShownOutput {
  NamedTensor output;
  int top = 0;  // How many classes to rank; 0 shows the elements.
  absl::Span<const std::string> labels;  // Empty, or one for each class.
  std::optional<Quantization> quantization = std::nullopt;
};

struct RunReport {
  // The file that tells this run from others.
  std::optional<std::string> input;
  std::map<std::string, PictureFit> pictures;  // By input.
  std::vector<ShownOutput> outputs;
  std::string saved;  // The file that holds the outputs, if any.
  std::string error;  // Empty unless the run failed.
};

std::string ToText(const RunReport& report);
std::string ToJson(const RunReport& report);  // One line.

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_RUN_REPORT_H_
