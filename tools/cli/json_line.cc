#include "tools/cli/json_line.h"

#include <charconv>
#include <cmath>
#include <iterator>
#include <type_traits>
#include <utility>

#include "nlohmann/json.hpp"
#include "tools/cli/summary.h"

namespace tarn {
namespace {

using Json = nlohmann::ordered_json;

// Names need not be UTF-8, but JSON must be.
std::string Line(const Json& json) {
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace) +
         "\n";
}

// JSON has no such numbers. Python's float() and JavaScript's Number() read
// these strings.
Json Number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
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

Json Element(const Tensor& tensor, int64_t index) {
  return VisitDType(tensor.dtype(), [&]<class T>(T) -> Json {
    const T value = tensor.data<T>()[index];
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, double>) {
      return Number(value);
    } else {
      return Number(Shortest(value));
    }
  });
}

Json List(DimsView numbers) {
  return Json::array_t(numbers.begin(), numbers.end());
}

Json Ranking(const ShownOutput& shown) {
  const Tensor& scores = shown.output.tensor;
  Json rows = Json::array();
  int64_t row_start = 0;
  for (const std::vector<int64_t>& best : BestClasses(scores, shown.top)) {
    Json row = Json::array();
    for (const int64_t index : best) {
      Json entry = {{"index", index},
                    {"score", Element(scores, row_start + index)}};
      if (!shown.labels.empty()) entry["label"] = shown.labels[index];
      row.push_back(std::move(entry));
    }
    rows.push_back(std::move(row));
    row_start += ClassCount(scores.dims());
  }
  return rows;
}

Json Describe(const std::string& name, const Tensor& tensor) {
  return {{"name", name},
          {"dtype", Name(tensor.dtype())},
          {"shape", List(tensor.dims())}};
}

Json Describe(const ShownOutput& shown, bool is_saved) {
  const auto& [name, tensor] = shown.output;
  Json json = Describe(name, tensor);
  if (shown.top > 0) {
    json["top"] = Ranking(shown);
  } else if (!is_saved) {
    Json::array_t values(tensor.size());
    for (int64_t i = 0; i < std::ssize(values); ++i)
      values[i] = Element(tensor, i);
    json["values"] = std::move(values);
  }
  return json;
}

Json Describe(const TensorCheck& check) {
  Json json = Describe(check.name, check.actual);
  json["passed"] = check.passed();
  json["expected_dtype"] = Name(check.expected.dtype());
  json["expected_shape"] = List(check.expected.dims());
  if (!check.comparison) return json;
  const auto [wrong, worst, error] = *check.comparison;
  json["wrong_elements"] = wrong;
  json["max_error"] = Number(error);
  if (check.actual.size() == 0) return json;
  json["index"] = List(IndexOf(check.actual.dims(), worst));
  json["actual"] = Element(check.actual, worst);
  json["expected"] = Element(check.expected, worst);
  return json;
}

}  // namespace

std::string ToJsonLine(const RunReport& report) {
  Json json = {{"input", report.input ? Json(*report.input) : Json()}};
  if (!report.error.empty()) {
    json["error"] = report.error;
    return Line(json);
  }
  if (!report.saved.empty()) json["saved"] = report.saved;
  Json& outputs = json["outputs"] = Json::array();
  for (const ShownOutput& shown : report.outputs)
    outputs.push_back(Describe(shown, !report.saved.empty()));
  return Line(json);
}

std::string ToJsonLine(const CheckReport& report) {
  Json json = {{"expect", report.source},
               {"passed", report.passed()},
               {"unmatched", report.unmatched}};
  if (const TensorCheck* wrong = report.FirstWrong()) {
    json["first_wrong"] = {
        {"tensor", wrong->name},
        {"node", wrong->node ? Json(wrong->node->name) : Json()},
        {"op", wrong->node ? Json(wrong->node->op_type) : Json()}};
  }
  Json& tensors = json["tensors"] = Json::array();
  for (const TensorCheck& check : report.tensors)
    tensors.push_back(Describe(check));
  return Line(json);
}

}  // namespace tarn
