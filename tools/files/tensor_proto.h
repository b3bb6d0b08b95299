// The .pb files of ONNX's test data: one TensorProto each.

#ifndef TARN_TOOLS_FILES_TENSOR_PROTO_H_
#define TARN_TOOLS_FILES_TENSOR_PROTO_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tools/files/named_tensor.h"

namespace tarn {

// The format has no signature, but writers start with the sizes and the type.
bool IsTensorProto(absl::string_view bytes);

// The name is often empty.
absl::StatusOr<NamedTensor> DecodeTensorProto(absl::string_view bytes);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_TENSOR_PROTO_H_
