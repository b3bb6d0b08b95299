// An operator lists its parameters once, in Fields(), and so can be printed,
// parsed and stored without more code:
//
//   void Fields(FieldVisitor& visit) {
//     visit("mode", mode, kModeNames);
//     visit("axes", axes);
//   }

#ifndef TARN_ENGINE_GRAPH_FIELDS_H_
#define TARN_ENGINE_GRAPH_FIELDS_H_

#include <cstdint>
#include <type_traits>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "engine/tensor/dtype.h"
#include "engine/tensor/shape.h"

namespace tarn {

class FieldVisitor {
 public:
  // The names of an enum's values, which count up from 0.
  using Names = absl::Span<const char* const>;

  virtual ~FieldVisitor() = default;

  virtual void operator()(absl::string_view name, bool& value) = 0;
  virtual void operator()(absl::string_view name, int64_t& value) = 0;
  virtual void operator()(absl::string_view name, float& value) = 0;
  virtual void operator()(absl::string_view name, Dims& values) = 0;
  virtual void operator()(absl::string_view name,
                          std::vector<float>& values) = 0;

  template <class Enum>
    requires std::is_enum_v<Enum>
  void operator()(absl::string_view name, Enum& value, Names names) {
    int index = static_cast<int>(value);
    Choice(name, index, names);
    value = static_cast<Enum>(index);
  }

  void operator()(absl::string_view name, DType& value) {
    (*this)(name, value, kDTypeNames);
  }

 private:
  virtual void Choice(absl::string_view name, int& index, Names names) = 0;
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_FIELDS_H_
