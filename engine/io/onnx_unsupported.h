// The operators of a model that Tarn lacks, gathered for one message, so that
// nobody has to find them one at a time.

#ifndef TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_
#define TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace tarn {

// "NonZero", "com.microsoft.Attention".
std::string QualifiedName(absl::string_view domain, absl::string_view op_type);

// Says that the operator of this qualified name is missing, and any deeper
// reason.
std::string WhyUnsupported(absl::string_view name);

class UnsupportedOperators {
 public:
  void Add(absl::string_view domain, absl::string_view op_type,
           absl::string_view node_name);

  // Success if there are none. Else a line for each operator: its count, one
  // node, and any deeper reason.
  absl::Status ToStatus() const;

 private:
  struct Entry {
    int64_t count = 0;
    std::string first_node;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_ONNX_UNSUPPORTED_H_
