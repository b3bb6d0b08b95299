#include "tools/files/labels.h"

#include <iconv.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/foreign_file.h"
#include "nlohmann/json.hpp"
#include "tools/files/file_io.h"

namespace tarn {
namespace {

using Json = nlohmann::json;

absl::StatusOr<std::string> DecodeText(absl::string_view bytes) {
  const bool wide = absl::StartsWith(bytes, "\xFF\xFE") ||
                    absl::StartsWith(bytes, "\xFE\xFF");
  const char* encoding = wide ? "UTF-16" : "UTF-8";
  const iconv_t decoder = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(decoder) == -1) {
    return Unsupported("this system cannot decode ", encoding);
  }
  std::string text(2 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size(), out_left = text.size();
  iconv(decoder, &in, &in_left, &out, &out_left);
  iconv_close(decoder);
  text.resize(std::min(text.size() - out_left, text.find('\0')));
  if (in_left > 0 || text.data() + text.size() != out) {
    return Invalid("line ", 1 + std::count(text.begin(), text.end(), '\n'),
                   " is not ", encoding, " text; save the labels as UTF-8");
  }
  return absl::StrReplaceAll(absl::StripPrefix(text, "\xEF\xBB\xBF"),
                             {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::optional<std::string> NameOf(const Json& entry) {
  const Json& name = entry.is_array() && !entry.empty() ? entry.back() : entry;
  if (name.is_string()) return name.get<std::string>();
  if (name.is_number()) return name.dump();
  return std::nullopt;
}

absl::StatusOr<std::vector<std::string>> LabelsFromJson(const Json& document) {
  const Json& entries =
      document.contains("id2label") ? document["id2label"] : document;
  if (entries.empty()) return Invalid("the file holds no labels");
  std::vector<std::string> labels(entries.size());
  std::vector<bool> seen(labels.size());
  // An array's keys are its indices.
  for (const auto& entry : entries.items()) {
    size_t index;
    if (!absl::SimpleAtoi(entry.key(), &index) || index >= labels.size() ||
        seen[index]) {
      return Invalid("the keys must be the class numbers 0 to ",
                     labels.size() - 1, ", once each, but one is ",
                     Json(entry.key()).dump());
    }
    const std::optional<std::string> name = NameOf(entry.value());
    if (!name) {
      return Invalid("the label of class ", index,
                     " must be a string, but is of type ",
                     entry.value().type_name());
    }
    labels[index] = *name;
    seen[index] = true;
  }
  return labels;
}

// A list of tokens may well start with "[PAD]" or "{".
bool LooksLikeJson(absl::string_view text) {
  for (const char* opening : {"// ", "/* ", "```json"}) {
    if (absl::StartsWith(text, opening)) return true;
  }
  if (!absl::ConsumePrefix(&text, "[") && !absl::ConsumePrefix(&text, "{")) {
    return false;
  }
  text = absl::StripLeadingAsciiWhitespace(text);
  return text.find_first_of("\"'[{]}0123456789") == 0;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ParseLabels(absl::string_view bytes) {
  if (const auto foreign = DescribeForeignFile(bytes, WantedFile::kLabels)) {
    return Invalid("this is not a list of labels: it is ", *foreign);
  }
  TARN_ASSIGN_OR_RETURN(const std::string decoded, DecodeText(bytes));
  const absl::string_view text = absl::StripAsciiWhitespace(decoded);
  if (text.empty()) return Invalid("the file holds no labels");

  if (LooksLikeJson(text)) {
    try {
      return LabelsFromJson(Json::parse(decoded, /*cb=*/nullptr,
                                        /*allow_exceptions=*/true,
                                        /*ignore_comments=*/true));
    } catch (const Json::exception& error) {
      return Invalid("the labels start like JSON, but are not: ", error.what());
    }
  }
  std::vector<std::string> labels;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    labels.emplace_back(absl::StripAsciiWhitespace(line));
  }
  return labels;
}

absl::StatusOr<std::vector<std::string>> ReadLabels(const std::string& path) {
  const absl::StatusOr<FileBytes> file = FileBytes::Read(path);
  auto labels = file.ok() ? ParseLabels(file->bytes()) : file.status();
  if (!labels.ok()) return WithContext(labels.status(), Escape(path));
  return labels;
}

}  // namespace tarn
