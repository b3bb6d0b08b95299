// `tarn convert`: writes a model as a .tarn file.

#ifndef TARN_TOOLS_CLI_CONVERT_CONVERT_H_
#define TARN_TOOLS_CLI_CONVERT_CONVERT_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

inline constexpr absl::string_view kWeightTypeNames[] = {"", "f16", "int8",
                                                         "int4"};

struct ConvertOptions {
  std::string out_path;
  bool pack = false;
  WeightType weights = WeightType::kUnchanged;
  std::string labels_path;
  std::map<std::string, std::string> properties;  // From --metadata.
};

absl::Status ConvertCommand(const WorkloadOptions& workload_options,
                            const ConvertOptions& options);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_CONVERT_CONVERT_H_
