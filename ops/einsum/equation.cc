#include "ops/einsum/equation.h"

#include <algorithm>
#include <string>

#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

constexpr int64_t kFirstCapital = kMaxRank;
constexpr int64_t kFirstSmall = kFirstCapital + 26;

std::string Spell(int64_t label) {
  if (label < kFirstCapital) return "an axis of the ellipsis";
  const int64_t letter = label < kFirstSmall ? 'A' + label - kFirstCapital
                                             : 'a' + label - kFirstSmall;
  return "label " + std::string(1, static_cast<char>(letter));
}

// What stands for one tensor.
struct Term {
  // The labels, where the ellipsis covers `count` axes. Ellipses align at their
  // ends, as shapes do when they broadcast.
  Dims Labels(int64_t count) const {
    Dims labels = letters;
    for (int64_t i = 1; ellipsis >= 0 && i <= count; ++i) {
      labels.insert(labels.begin() + ellipsis, kFirstCapital - i);
    }
    return labels;
  }

  Dims letters;
  int64_t ellipsis = -1;  // Its place among the letters.
};

class Scanner {
 public:
  explicit Scanner(DimsView text) : rest_(text) {}

  bool AtEnd() {
    while (!rest_.empty() && rest_.front() == ' ') rest_.remove_prefix(1);
    return rest_.empty();
  }

  bool Consume(absl::string_view token) {
    if (AtEnd() || rest_.size() < token.size() ||
        !std::equal(token.begin(), token.end(), rest_.begin())) {
      return false;
    }
    rest_.remove_prefix(token.size());
    return true;
  }

  Term ReadTerm() {
    Term term;
    while (!AtEnd()) {
      const int64_t c = rest_.front();
      if ((c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z')) {
        term.letters.push_back(c >= 'a' ? kFirstSmall + c - 'a'
                                        : kFirstCapital + c - 'A');
        rest_.remove_prefix(1);
      } else if (term.ellipsis < 0 && Consume("...")) {
        term.ellipsis = std::ssize(term.letters);
      } else {
        break;
      }
    }
    return term;
  }

 private:
  DimsView rest_;
};

// Adds one operand's sizes to what is known of its labels.
absl::Status MergeSizes(DimsView labels, DimsView shape, Equation& equation) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t label = labels[axis];
    const int64_t first =
        shape[std::ranges::find(labels, label) - labels.begin()];
    if (!MayEqual(first, shape[axis])) {
      return Invalid(Spell(label), " takes a diagonal of ", ToString(shape),
                     " along axes of unequal sizes");
    }
    int64_t& size = equation.sizes[label];
    const absl::StatusOr<Dims> merged = BroadcastShapes({size}, {shape[axis]});
    if (!merged.ok()) {
      return Invalid(Spell(label), " has size ", size, ", but also size ",
                     shape[axis], " in ", ToString(shape));
    }
    size = merged->front();
  }
  return absl::OkStatus();
}

absl::StatusOr<Equation> Parse(DimsView text, const Equation::Lists& shapes) {
  Equation equation;
  equation.sizes.fill(1);
  std::array<int, Equation::kLabelCount> uses = {};
  int64_t widest_ellipsis = 0;
  Scanner scanner(text);
  do {
    if (equation.operands.size() == shapes.size()) {
      return Invalid("it has more terms than the ", shapes.size(), " operands");
    }
    const Dims& shape = shapes[equation.operands.size()];
    const Term term = scanner.ReadTerm();
    const int64_t spare = std::ssize(shape) - std::ssize(term.letters);
    if (spare < 0 || (spare > 0 && term.ellipsis < 0)) {
      return Invalid("it gives ", term.letters.size(), " letters to operand ",
                     equation.operands.size(), " of shape ", ToString(shape));
    }
    widest_ellipsis = std::max(widest_ellipsis, spare);
    const Dims& labels = equation.operands.emplace_back(term.Labels(spare));
    for (const int64_t label : labels) ++uses[label];
    TARN_RETURN_IF_ERROR(MergeSizes(labels, shape, equation));
  } while (scanner.Consume(","));

  Term output = {.ellipsis = 0};
  if (scanner.Consume("->")) {
    output = scanner.ReadTerm();
  } else {
    for (int64_t label = kFirstCapital; label < std::ssize(uses); ++label) {
      if (uses[label] == 1) output.letters.push_back(label);
    }
  }
  if (!scanner.AtEnd()) {
    return Invalid(
        "it must be terms of letters and at most one \"...\", with commas "
        "between them and perhaps \"->\" before the last");
  }
  if (equation.operands.size() < shapes.size()) {
    return Invalid("it has fewer terms than the ", shapes.size(), " operands");
  }
  for (const int64_t label : output.letters) {
    if (uses[label] == 0 || std::ranges::count(output.letters, label) > 1) {
      return Invalid(Spell(label), " of the output ",
                     uses[label] == 0 ? "is in no operand" : "is repeated");
    }
  }
  equation.output = output.Labels(widest_ellipsis);
  return equation;
}

}  // namespace

absl::StatusOr<Equation> Equation::Resolve(DimsView text, const Lists& shapes) {
  absl::StatusOr<Equation> equation = Parse(text, shapes);
  if (equation.ok()) return equation;
  return WithContext(
      equation.status(),
      "equation " + Quote(std::string(text.begin(), text.end())));
}

Dims Equation::SizesOf(DimsView labels) const {
  Dims dims;
  for (const int64_t label : labels) dims.push_back(sizes[label]);
  return dims;
}

}  // namespace tarn
