// The parts that the JSON reports share. Scripts depend on the keys that
// docs/cli.md and docs/inspect.md list: a key may be added, but never renamed
// or removed.

#ifndef TARN_TOOLS_CLI_PRINT_JSON_H_
#define TARN_TOOLS_CLI_PRINT_JSON_H_

#include <cstdint>
#include <string>

#include "engine/graph/metadata.h"
#include "engine/runtime/plan.h"
#include "engine/tensor/tensor.h"
#include "nlohmann/json.hpp"

namespace tarn {

using Json = nlohmann::ordered_json;

// Both give ASCII that ends in a newline, whatever bytes a name holds.
std::string OnOneLine(const Json& json);
std::string Indented(const Json& json);

// JSON has no NaN or infinity, so those become the strings that Python's
// float() and JavaScript's Number() read.
Json JsonOfNumber(double value);
Json JsonOfElement(const Tensor& tensor, int64_t index);

Json JsonOfDims(DimsView dims);

// Without its elements.
Json JsonOfTensor(const std::string& name, const Tensor& tensor);

Json JsonOfStep(const Step& step);

// The keys "scale" and "zero_point".
Json JsonOf(const Quantization& quantization);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_PRINT_JSON_H_
