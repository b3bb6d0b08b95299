// The text is a heading, then a line for each entry: its key, its kernel and
// the evidence, with tabs between them.

#include "engine/compiler/tuning_cache.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

constexpr absl::string_view kHeading = "tarn tuning cache, version ";
constexpr int kVersion = 1;

bool IsField(absl::string_view text) {
  return !text.empty() && std::ranges::none_of(text, absl::ascii_iscntrl);
}

}  // namespace

TuningCache::TuningCache(absl::string_view device) : device_(Escape(device)) {}

absl::Status TuningCache::AddText(absl::string_view text) {
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");  // An editor's byte order mark.
  if (text.empty()) return absl::OkStatus();
  if (!absl::ConsumePrefix(&text, kHeading)) {
    return Invalid("not a tuning cache: it must start with ", Quote(kHeading));
  }
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  const auto damaged = [](size_t index, absl::string_view fault) {
    return Invalid("damaged tuning cache: line ", index + 1, " ", fault);
  };
  int version = 0;
  if (!absl::SimpleAtoi(lines.front(), &version)) {
    return damaged(0, "must end with a version number");
  }
  if (version != kVersion) return absl::OkStatus();
  if (!lines.back().empty()) return damaged(lines.size() - 1, "is cut short");

  std::map<std::string, Entry> read;
  for (size_t i = 1; i < lines.size(); ++i) {
    const absl::string_view line = absl::StripSuffix(lines[i], "\r");
    if (line.empty()) continue;
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    if (fields.size() != 3 || !std::ranges::all_of(fields, IsField)) {
      return damaged(i, "must be three fields of text with tabs between them");
    }
    read[fields[0]] = {fields[1], fields[2]};
  }
  read.merge(entries_);
  entries_ = std::move(read);
  return absl::OkStatus();
}

std::string TuningCache::ToText() const {
  std::string text = absl::StrCat(kHeading, kVersion, "\n");
  for (const auto& [key, entry] : entries_) {
    absl::StrAppend(&text, key, "\t", entry.kernel, "\t", entry.evidence, "\n");
  }
  return text;
}

}  // namespace tarn
