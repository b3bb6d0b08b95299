#include "engine/io/onnx_unsupported.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// Why an operator does not suit an engine that plans everything ahead.
absl::string_view Reason(absl::string_view name) {
  if (name == "Loop" || name == "Scan" || name == "SequenceMap") {
    return ": a loop cannot be planned; export it unrolled";
  }
  if (name == "NonZero" || name == "NonMaxSuppression" || name == "Unique" ||
      name == "Compress") {
    return ": the size of its output depends on the data";
  }
  if (absl::StartsWith(name, "Random") || name == "Bernoulli" ||
      name == "Multinomial") {
    return ": its output is random; pass the numbers in as an input";
  }
  return "";
}

}  // namespace

std::string QualifiedName(absl::string_view domain, absl::string_view op_type) {
  if (domain.empty() || domain == "ai.onnx") return std::string(op_type);
  return absl::StrCat(domain, ".", op_type);
}

std::string WhyUnsupported(absl::string_view name) {
  return absl::StrCat("the operator is not supported", Reason(name));
}

void UnsupportedOperators::Add(absl::string_view domain,
                               absl::string_view op_type,
                               absl::string_view node_name) {
  Entry& entry = entries_[QualifiedName(domain, op_type)];
  if (entry.count++ == 0) entry.first_node = std::string(node_name);
}

absl::Status UnsupportedOperators::ToStatus() const {
  if (entries_.empty()) return absl::OkStatus();
  std::string lines;
  for (const auto& [name, entry] : entries_) {
    absl::StrAppend(&lines, "\n  ", Escape(name), " (", entry.count,
                    entry.count == 1 ? " node, " : " nodes, such as ",
                    Quote(entry.first_node), ")", Reason(name));
  }
  return Unsupported("the model uses ", entries_.size(), " unsupported ",
                     entries_.size() == 1 ? "operator:" : "operators:", lines);
}

}  // namespace tarn
