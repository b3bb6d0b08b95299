// Types and shapes, between C and the engine.

#ifndef TARN_API_C_TENSOR_INFO_H_
#define TARN_API_C_TENSOR_INFO_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/graph/metadata.h"
#include "engine/runtime/plan.h"
#include "engine/tensor/tensor_desc.h"
#include "tarn/tarn.h"

namespace tarn::c {

absl::StatusOr<DType> ReadDType(tarn_dtype dtype);

// Refuses a shape with anything open.
absl::StatusOr<Dims> ReadShape(const int64_t* shape, size_t rank);

// A list of tarn_tensor_info, and all that they point to.
class TensorInfos {
 public:
  // `name` and `dim_names` must outlive this.
  void Add(const std::string& name, const TensorDesc& desc,
           const QuantizationByName& quantized,
           absl::Span<const std::string> dim_names = {});

  // `plan` must outlive this.
  void Add(const Plan& plan, const Port& port,
           const QuantizationByName& quantized);

  // Shows a shape of the same rank, without allocating; null brings back
  // `planned`'s.
  void SetShape(size_t index, const Dims* shape,
                const tarn_tensor_info& planned);

  size_t size() const { return infos_.size(); }

  // Null past the end.
  const tarn_tensor_info* At(size_t index) const {
    return index < infos_.size() ? &infos_[index] : nullptr;
  }

 private:
  struct Axes {
    int64_t sizes[kMaxRank];
    const char* names[kMaxRank];
  };

  std::vector<tarn_tensor_info> infos_;
  std::list<Axes> axes_;
};

}  // namespace tarn::c

#endif  // TARN_API_C_TENSOR_INFO_H_
