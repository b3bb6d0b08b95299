// In a series, each kind of notice is given for the first file alone.

#ifndef TARN_TOOLS_CLI_WORKLOAD_FIRST_NOTICES_H_
#define TARN_TOOLS_CLI_WORKLOAD_FIRST_NOTICES_H_

#include <set>
#include <string>

#include "absl/types/span.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

class FirstNotices {
 public:
  // `notices` are what `workload` said of the files of one run.
  void Tell(const Workload& workload, absl::Span<const Notice> notices);

  // True once for each topic.
  bool IsNew(const std::string& topic) { return topics_.insert(topic).second; }

 private:
  std::set<std::string> topics_;
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_FIRST_NOTICES_H_
