#include "tools/cli/run/report.h"

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/quote.h"
#include "tools/cli/print/json.h"
#include "tools/cli/print/summary.h"
#include "tools/cli/run/output_file.h"

namespace tarn {
namespace {

// The real numbers, if the output is quantized.
Tensor Scores(const ShownOutput& shown) {
  const absl::StatusOr<Tensor> real =
      RealValues(shown.output.tensor, shown.quantization);
  if (!real.ok()) throw std::bad_alloc();
  return *real;
}

Json Ranking(const ShownOutput& shown) {
  const Tensor scores = Scores(shown);
  Json rows = Json::array();
  int64_t row_start = 0;
  for (const std::vector<int64_t>& best : BestClasses(scores, shown.top)) {
    Json row = Json::array();
    for (const int64_t index : best) {
      Json entry = {{"index", index},
                    {"score", JsonOfElement(scores, row_start + index)}};
      if (!shown.labels.empty()) entry["label"] = shown.labels[index];
      row.push_back(std::move(entry));
    }
    rows.push_back(std::move(row));
    row_start += ClassCount(scores.dims());
  }
  return rows;
}

Json Describe(const ShownOutput& shown, bool is_saved) {
  const auto& [name, tensor] = shown.output;
  Json json = JsonOfTensor(name, tensor);
  if (shown.quantization) json.update(JsonOf(*shown.quantization));
  if (shown.top > 0) {
    json["top"] = Ranking(shown);
  } else if (!is_saved) {
    Json::array_t values(tensor.size());
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = JsonOfElement(tensor, i);
    }
    json["values"] = std::move(values);
  }
  return json;
}

}  // namespace

std::string ToText(const RunReport& report) {
  std::string text;
  for (const ShownOutput& shown : report.outputs) {
    const auto& [output, top, labels, quantization] = shown;
    if (top == 0 && !report.saved.empty()) continue;
    const Tensor& tensor = output.tensor;
    absl::StrAppend(
        &text, Escape(output.name), ": ",
        ToString(tensor.dtype(), tensor.dims()),
        quantization ? ", " + ToString(*quantization) : "", "\n",
        top > 0 ? RankClasses(Scores(shown), top, labels) : Summarize(tensor));
  }
  return text;
}

std::string ToJson(const RunReport& report) {
  Json json = {{"input", report.input ? Json(*report.input) : Json()}};
  if (!report.error.empty()) {
    json["error"] = report.error;
    return OnOneLine(json);
  }
  if (!report.saved.empty()) json["saved"] = report.saved;
  for (const auto& [input, fit] : report.pictures) {
    json["pictures"].push_back({{"input", input},
                                {"width", fit.picture.width},
                                {"height", fit.picture.height},
                                {"scale", {fit.scale_x(), fit.scale_y()}},
                                {"offset", {fit.offset_x(), fit.offset_y()}}});
  }
  Json& outputs = json["outputs"] = Json::array();
  for (const ShownOutput& shown : report.outputs) {
    outputs.push_back(Describe(shown, !report.saved.empty()));
  }
  return OnOneLine(json);
}

}  // namespace tarn
