// Fuzzes .npy, .npz and .pb files. Each array that loads is converted as the
// CLI would, fed to a model that takes any shape, and written out again.

#include <cstdlib>
#include <string>
#include <utility>

#include "api/tarn.h"
#include "ops/movement/transpose.h"
#include "tests/fuzz/libfuzzer.h"
#include "tools/files/conversion.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"
#include "tools/files/tensor_proto.h"

namespace tarn::test {
namespace {

// So small that a large allocation means that the limit was evaded.
constexpr FileLimits kLimits = {.max_inflated_bytes = 1 << 20};

// Of a larger array, reading is enough.
constexpr int64_t kMaxElementsToRun = 1 << 12;

Tensor Transposed(const Tensor& array) {
  Graph graph;
  GraphBuilder builder(graph);
  Var* x = builder.Input("x", {array.dtype()});
  builder.Output("y", builder.Apply(Transpose{}, {x}));
  const Model model = BuildModel(std::move(graph)).value();
  const auto plan = model.MakePlan({.values = {{"x", array}}}).value();
  return Session::Create(plan).value().Run({array}).value().front();
}

void Exercise(const absl::StatusOr<Tensor>& array) {
  if (!array.ok() || array->size() > kMaxElementsToRun) return;
  for (const DType dtype :
       {DType::kF32, DType::kF16, DType::kI64, DType::kU8}) {
    if (!IsConvertible(array->dtype(), dtype)) continue;
    Convert(*array, dtype).IgnoreError();
  }
  // All of this must work, and give the array back.
  const Tensor read = DecodeNpy(EncodeNpy(Transposed(*array))).value();
  if (EncodeNpy(Transposed(read)) != EncodeNpy(*array)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (IsTensorProto(bytes)) {
    const absl::StatusOr<NamedTensor> named = DecodeTensorProto(bytes);
    if (named.ok()) Exercise(named->tensor);
  } else if (!IsNpz(bytes)) {
    Exercise(DecodeNpy(bytes));
  } else if (const auto archive = NpzReader::Open(bytes, kLimits);
             archive.ok()) {
    for (size_t i = 0; i < archive->names().size(); ++i) {
      Exercise(archive->Read(i));
    }
  }
  return 0;
}

}  // namespace tarn::test
