#include "engine/graph/printer.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"

namespace tarn {
namespace {

// Constants up to this size are printed with their elements.
constexpr int64_t kMaxPrintedElements = 8;

class FieldPrinter final : public FieldVisitor {
 public:
  static std::vector<std::string> Print(const Op& op) {
    FieldPrinter printer;
    op.VisitFields(printer);
    return printer.fields_;
  }

  void operator()(absl::string_view name, bool& value) override {
    Add(name, value ? "true" : "false");
  }
  void operator()(absl::string_view name, int64_t& value) override {
    Add(name, absl::StrCat(value));
  }
  void operator()(absl::string_view name, float& value) override {
    Add(name, absl::StrCat(value));
  }
  void operator()(absl::string_view name, Dims& values) override {
    Add(name, ToString(values));
  }
  void operator()(absl::string_view name, std::vector<float>& values) override {
    Add(name, absl::StrCat("[", absl::StrJoin(values, ","), "]"));
  }

 private:
  void Choice(absl::string_view name, int& index, Names names) override {
    Add(name, index < std::ssize(names) ? names[index] : "?");
  }
  void Add(absl::string_view name, absl::string_view value) {
    fields_.push_back(absl::StrCat(name, "=", value));
  }

  std::vector<std::string> fields_;
};

std::string Spell(const std::string& name) {
  const bool is_word =
      !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
        return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '/';
      });
  return is_word ? name : Quote(name);
}

// Integers in full, as a double would round the large ones.
std::string JoinElements(const Tensor& tensor) {
  if (const absl::StatusOr<Dims> ints = tensor.ToInts(); ints.ok()) {
    return absl::StrJoin(*ints, ",", [&](std::string* out, int64_t value) {
      *out += tensor.dtype() == DType::kU64
                  ? absl::StrCat(static_cast<uint64_t>(value))
                  : absl::StrCat(value);
    });
  }
  std::string text;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ",", tensor.DoubleAt(i));
  }
  return text;
}

class GraphPrinter {
 public:
  explicit GraphPrinter(const Graph& graph)
      : graph_(graph), labels_(graph.var_count()) {}

  std::string Print() {
    for (const Var* input : graph_.inputs()) {
      absl::StrAppend(&text_, "input ", Define(input), "\n");
    }
    for (const Node& node : graph_.nodes()) {
      std::vector<std::string> inputs;
      std::vector<std::string> outputs;
      for (const Var* input : node.inputs) inputs.push_back(Refer(input));
      for (const Var* output : node.outputs) outputs.push_back(Define(output));
      absl::StrAppend(&text_, absl::StrJoin(outputs, ", "), " = ",
                      ToString(node.op), "(", absl::StrJoin(inputs, ", "),
                      ")\n");
    }
    for (const GraphOutput& output : graph_.outputs()) {
      const std::string label = Refer(output.var);
      const std::string name = Spell(output.name);
      absl::StrAppend(&text_, "output ", name,
                      label == name ? "" : " = " + label, "\n");
    }
    return text_;
  }

 private:
  std::string Define(const Var* var) {
    labels_[var->id] =
        var->name.empty() ? absl::StrCat("%", unnamed_++) : Spell(var->name);
    return absl::StrCat(labels_[var->id], ": ",
                        ToString(var->desc, graph_.dim_names()));
  }

  // A constant is printed just before its first use.
  std::string Refer(const Var* var) {
    if (labels_[var->id].empty() && var->is_constant()) {
      absl::StrAppend(&text_, "const ", Define(var));
      const Tensor& value = *var->desc.value;
      if (value.size() <= kMaxPrintedElements) {
        absl::StrAppend(&text_, " = [", JoinElements(value), "]");
      }
      text_ += "\n";
    }
    return labels_[var->id];
  }

  const Graph& graph_;
  std::vector<std::string> labels_;
  int unnamed_ = 0;
  std::string text_;
};

}  // namespace

std::string ToString(const Op& op) {
  std::vector<std::string> fields = FieldPrinter::Print(op);
  for (const std::string& usual : FieldPrinter::Print(op.Defaults())) {
    std::erase(fields, usual);
  }
  if (fields.empty()) return std::string(op.name());
  return absl::StrCat(op.name(), "{", absl::StrJoin(fields, ", "), "}");
}

std::string ToString(const Graph& graph) { return GraphPrinter(graph).Print(); }

}  // namespace tarn
