#include "tools/cli/workload/limit_flags.h"

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// Leaves room in 64 bits for a few bytes of each thing counted.
constexpr double kMaxValue = 1e18;

std::map<absl::string_view, int64_t*> FieldsByName(Limits& model,
                                                   FileLimits& files) {
  std::map<absl::string_view, int64_t*> fields = {
      {"max_pixels", &files.max_pixels},
      {"max_inflated_bytes", &files.max_inflated_bytes}};
  for (const auto& [name, field] : kNamedLimits) fields[name] = &(model.*field);
  return fields;
}

std::optional<int64_t> ParseAmount(absl::string_view argument, bool is_bytes) {
  const std::string lower = absl::AsciiStrToLower(argument);
  absl::string_view text = lower;
  if (is_bytes && !absl::ConsumeSuffix(&text, "ib")) {
    absl::ConsumeSuffix(&text, "b");
  }
  double unit = 1;
  double power = 1;
  for (const char* suffix : {"k", "m", "g", "t"}) {
    power *= is_bytes ? 1024 : 1000;
    if (!absl::ConsumeSuffix(&text, suffix)) continue;
    unit = power;
    break;
  }
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || std::isnan(number) || number < 0 ||
      number * unit > kMaxValue ||
      (unit == 1 && number != std::floor(number))) {
    return std::nullopt;
  }
  return std::llround(number * unit);
}

}  // namespace

absl::Status SetLimit(absl::string_view argument, Limits& model,
                      FileLimits& files) {
  const size_t equals = argument.find('=');
  const absl::string_view name = argument.substr(0, equals);
  const auto fields = FieldsByName(model, files);
  if (equals == argument.npos || !fields.contains(name)) {
    const auto key = [](std::string* out, const auto& field) {
      absl::StrAppend(out, field.first);
    };
    return Invalid("expected NAME=VALUE, not ", Quote(argument),
                   "; the names are ", absl::StrJoin(fields, ", ", key));
  }
  const absl::string_view text = argument.substr(equals + 1);
  const std::optional<int64_t> value =
      ParseAmount(text, absl::EndsWith(name, "_bytes"));
  if (!value) {
    return Invalid(
        "expected a whole number up to 1e18, such as 500, 4G or 1e12, not ",
        Quote(text));
  }
  *fields.at(name) = *value;
  return absl::OkStatus();
}

std::string Explain(const absl::Status& status) {
  Limits model;
  FileLimits files;
  for (const auto& [name, field] : FieldsByName(model, files)) {
    if (absl::StrContains(status.message(), PastLimit(name).message())) {
      return absl::StrCat(status.message(), "; raise it with --limit ", name,
                          "=N");
    }
  }
  return std::string(status.message());
}

}  // namespace tarn
