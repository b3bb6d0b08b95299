// ParseGraph: the inverse of the printer.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/base/status.h"
#include "engine/graph/builder.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Words = std::vector<std::string>;

// The rest of one line.
class Cursor {
 public:
  explicit Cursor(absl::string_view text) : rest_(text) {}

  bool AtEnd() { return absl::StripAsciiWhitespace(rest_).empty(); }

  bool Take(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  std::string Word() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    std::string word(rest_.substr(0, rest_.find_first_of(" ,:=()[]{}")));
    rest_.remove_prefix(word.size());
    return word;
  }

  // Words between commas, after the opening bracket.
  Words ListUntil(absl::string_view closer) {
    Words words;
    if (Take(closer)) return words;
    do {
      words.push_back(Word());
    } while (Take(","));
    Take(closer);
    return words;
  }

 private:
  absl::string_view rest_;
};

double ToDouble(const std::string& word) {
  double value = 0;
  if (!absl::SimpleAtod(word, &value)) Die(Invalid("not a number: ", word));
  return value;
}

int64_t ToInt(const std::string& word) {
  int64_t value = 0;
  if (!absl::SimpleAtoi(word, &value)) Die(Invalid("not an integer: ", word));
  return value;
}

int IndexOf(const std::string& word, FieldVisitor::Names names) {
  for (int i = 0; i < std::ssize(names); ++i) {
    if (word == names[i]) return i;
  }
  Die(Invalid("unknown name: ", word));
}

// Sets the fields that it has words for, and forgets those.
class FieldSetter final : public FieldVisitor {
 public:
  void operator()(absl::string_view name, bool& value) override {
    if (auto words = Take(name)) {
      value = IndexOf(words->at(0), {"false", "true"});
    }
  }
  void operator()(absl::string_view name, int64_t& value) override {
    if (auto words = Take(name)) value = ToInt(words->at(0));
  }
  void operator()(absl::string_view name, float& value) override {
    if (auto words = Take(name)) value = ToDouble(words->at(0));
  }
  void operator()(absl::string_view name, Dims& values) override {
    SetList(name, values, ToInt);
  }
  void operator()(absl::string_view name, std::vector<float>& values) override {
    SetList(name, values, ToDouble);
  }

  std::map<std::string, Words> fields;

 private:
  void Choice(absl::string_view name, int& index, Names names) override {
    if (auto words = Take(name)) index = IndexOf(words->at(0), names);
  }

  void SetList(absl::string_view name, auto& values, auto convert) {
    const std::optional<Words> words = Take(name);
    if (!words) return;
    values.clear();
    for (const std::string& word : *words) values.push_back(convert(word));
  }

  std::optional<Words> Take(absl::string_view name) {
    auto field = fields.extract(std::string(name));
    return field ? std::optional(field.mapped()) : std::nullopt;
  }
};

class Parser {
 public:
  Parser(Graph& graph, const Catalog& catalog)
      : builder_(graph), catalog_(catalog) {}

  absl::Status ParseLine(Cursor line) {
    if (line.AtEnd()) return absl::OkStatus();
    if (line.Take("input ")) {
      const std::string name = line.Word();
      vars_[name] = builder_.Input(name, ParseDesc(line));
    } else if (line.Take("const ")) {
      ParseConstant(line);
    } else if (line.Take("output ")) {
      const std::string name = line.Word();
      builder_.Output(name, vars_[line.Take("=") ? line.Word() : name]);
    } else {
      TARN_RETURN_IF_ERROR(ParseNode(line));
    }
    return line.AtEnd() ? builder_.status() : Invalid("unexpected text");
  }

 private:
  TensorDesc ParseDesc(Cursor& line) {
    line.Take(":");
    TensorDesc desc{static_cast<DType>(IndexOf(line.Word(), kDTypeNames))};
    if (line.Take("[*]") || !line.Take("[")) return desc;
    desc.shape.emplace();
    for (const std::string& word : line.ListUntil("]")) {
      desc.shape->push_back(word == "?"                    ? kOpenDim
                            : absl::ascii_isalpha(word[0]) ? builder_.Dim(word)
                                                           : ToInt(word));
    }
    return desc;
  }

  void ParseConstant(Cursor& line) {
    const std::string name = line.Word();
    const TensorDesc desc = ParseDesc(line);
    const Dims dims = desc.shape.value_or(Dims{});
    Tensor value = RandomTensor(desc.dtype, dims, 1000 + vars_.size());
    if (line.Take("=") && line.Take("[")) {
      const Words words = line.ListUntil("]");
      std::vector<double> elements;
      for (const std::string& word : words) elements.push_back(ToDouble(word));
      value = MakeTensor(desc.dtype, dims, elements);
    }
    (vars_[name] = builder_.Constant(value))->name = name;
  }

  absl::StatusOr<Op> ParseOp(Cursor& line) {
    const std::string name = line.Word();
    const Catalog::Entry* entry = catalog_.Find(name);
    if (entry == nullptr) return Invalid("unknown operator ", name);
    FieldSetter setter;
    for (bool more = line.Take("{"); more; more = line.Take(",")) {
      Words& words = setter.fields[line.Word()];
      line.Take("=");
      words = line.Take("[") ? line.ListUntil("]") : Words{line.Word()};
    }
    line.Take("}");
    Op op = entry->op.VisitFields(setter);
    if (setter.fields.empty()) return op;
    return Invalid(name, " has no field ", setter.fields.begin()->first);
  }

  absl::Status ParseNode(Cursor& line) {
    Words names;
    do {
      names.push_back(line.Word());
      if (line.Take(":")) ParseDesc(line);
    } while (line.Take(","));
    line.Take("=");
    TARN_ASSIGN_OR_RETURN(const Op op, ParseOp(line));
    line.Take("(");
    Vars inputs;
    for (const std::string& name : line.ListUntil(")")) {
      inputs.push_back(vars_[name]);
    }
    builder_.SetOrigin({names.front()});
    TARN_ASSIGN_OR_RETURN(const Vars outputs, builder_.ApplyAll(op, inputs));
    if (outputs.size() != names.size()) {
      return Invalid("the operator has ", outputs.size(), " outputs");
    }
    for (size_t i = 0; i < names.size(); ++i) {
      vars_[names[i]] = outputs[i];
      if (outputs[i]->name.empty() && names[i][0] != '%') {
        outputs[i]->name = names[i];
      }
    }
    return absl::OkStatus();
  }

  GraphBuilder builder_;
  const Catalog& catalog_;
  std::map<std::string, Var*> vars_;
};

}  // namespace

absl::StatusOr<Graph> ParseGraph(absl::string_view text,
                                 const Catalog& catalog) {
  Graph graph;
  Parser parser(graph, catalog);
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    TARN_RETURN_IF_ERROR(WithContext(parser.ParseLine(Cursor(line)),
                                     absl::StripAsciiWhitespace(line)));
  }
  return graph;
}

}  // namespace tarn::test
