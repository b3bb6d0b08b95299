#include "tools/cli/print/name_list.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"

namespace tarn {

std::string ListNames(absl::Span<const std::string> names) {
  constexpr size_t kMaxListed = 12;
  if (names.empty()) return "none";
  const std::string list = absl::StrJoin(
      names.subspan(0, kMaxListed), ", ",
      [](std::string* out, const std::string& name) { *out += Quote(name); });
  return names.size() > kMaxListed
             ? absl::StrCat(list, " and ", names.size() - kMaxListed, " more")
             : list;
}

}  // namespace tarn
