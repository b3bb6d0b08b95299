#include "tools/cli/print/json.h"

#include <charconv>
#include <cmath>
#include <iterator>
#include <type_traits>

#include "engine/tensor/layout.h"

namespace tarn {
namespace {

// Names need not be UTF-8, but JSON must be. Escaping all but ASCII also keeps
// a name's control characters away from the terminal.
std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace) +
         "\n";
}

// The double with the fewest digits that rounds to `value`: 0.1, not
// 0.100000001.
double Shortest(float value) {
  char digits[32];
  double result = value;
  std::from_chars(digits, std::to_chars(digits, std::end(digits), value).ptr,
                  result);
  return result;
}

}  // namespace

std::string OnOneLine(const Json& json) { return Dump(json, /*indent=*/-1); }
std::string Indented(const Json& json) { return Dump(json, /*indent=*/2); }

Json JsonOfNumber(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
}

Json JsonOfElement(const Tensor& tensor, int64_t index) {
  return VisitDType(tensor.dtype(), [&]<class T>(T) -> Json {
    const T value = tensor.data<T>()[index];
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, double>) {
      return JsonOfNumber(value);
    } else {
      return JsonOfNumber(Shortest(value));
    }
  });
}

Json JsonOfDims(DimsView dims) {
  return Json::array_t(dims.begin(), dims.end());
}

Json JsonOfTensor(const std::string& name, const Tensor& tensor) {
  return {{"name", name},
          {"dtype", Name(tensor.dtype())},
          {"shape", JsonOfDims(tensor.dims())}};
}

Json JsonOfStep(const Step& step) {
  Json outputs = Json::array();
  for (const Placement& output : step.outputs) {
    outputs.push_back(
        {{"dtype", Name(output.dtype)},
         {"shape", JsonOfDims(output.dims)},
         {"layout", DescribeLayout(output.dims, output.strides)}});
  }
  return {{"op", step.op},        {"kernel", step.kernel},
          {"node", step.node},    {"outputs", outputs},
          {"flops", step.flops},  {"declined", step.declined},
          {"stages", step.stages}};
}

Json JsonOf(const Quantization& quantization) {
  return {{"scale", quantization.scale},
          {"zero_point", quantization.zero_point}};
}

}  // namespace tarn
