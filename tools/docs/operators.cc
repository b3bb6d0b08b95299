// Prints docs/operators.md from the list of operators and the formats'
// mappings.

#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ops/builtin.h"
#include "ops/builtin_onnx.h"
#include "ops/builtin_tflite.h"

namespace tarn {
namespace {

constexpr absl::string_view kOpening = R"(# Operators

<!-- Generated: tools/bazel run //tools/docs:operators >docs/operators.md -->

## ONNX

Tarn follows ONNX 1.24. It reads opsets 7 to 29, each with its own semantics, and older ones where
nothing differs. A model with operators that are not listed here is refused, in one message. That
leads with the first obstacle in the graph's order, and lists the others that can be seen: operators,
attributes and types.

- Tensors hold bools, integers of 8 to 64 bits, or floats of 16 to 64 bits. `f16` and `bf16` are
  computed in `f32`. Integers of 4 bits are [weights](state.md#narrow-weights) only.
- `Constant` and the model's own functions are resolved on loading. [bounds.md](bounds.md) covers `If`, `Loop`,
  `Scan` and the sequence operators.
- An input that has an initializer has [a default](api.md), from IR version 4 on.
- External data with a `length` of 0, or none, takes as many bytes as its shape needs. A tensor without
  elements needs no file.
- [Limits](api.md#limits) bound how deep calls, branches and subgraphs nest, and how far functions
  and sparse tensors expand.

`tools/bazel run //tests/onnx:node_test` counts how many of ONNX's own node tests are right. The
rest are listed with their reasons: in `tests/onnx/refusals/` if they are refused, and in
`tests/onnx/disputed.txt` if they expect the reference's own rounding, or differ from PyTorch.

Where PyTorch and ONNX Runtime agree against ONNX's reference, Tarn follows them. A `Resize` whose scales
leave the shape as it is copies its input, unless it is cubic; with `antialias`, so does each such
axis. `AveragePool` never counts what `ceil_mode` adds past the pads. `STFT` takes a signal of rank 2.

The `com.microsoft` operators are those that ONNX Runtime's quantizers and optimizers write. Each becomes
the standard operators that it stands for, so it is planned as they are.

)";

constexpr absl::string_view kTfliteOpening = R"(
## TFLite

Builtin operators are in capitals, and the rest are custom ones. `STABLEHLO_COMPOSITE` runs as its
decomposition. A model with others is refused, in one message that lists them all.
[tflite.md](tflite.md) has the types and the quantizations.

- Axes, permutations, strides and block sizes must be known on loading. Shapes, pads and bounds may be
  computed from open sizes, but not from data.
- There are no strings, resources or variants, and no complex inputs or outputs.

)";

constexpr absl::string_view kOwnOperators = R"(
## Tarn's own

Both formats map onto these, which `GraphBuilder` takes and `tarn inspect --plan` shows. Each
is a struct under `ops/`, whose header describes it. Where no kernel applies, an operator runs as
`plain`.

| Operator | Parameters | Kernels |
|---|---|---|
)";

std::string Code(absl::string_view text) {
  return absl::StrCat("`", text, "`");
}

// Lists each parameter, and the choices of those that have some.
class ParameterList final : public FieldVisitor {
 public:
  void operator()(absl::string_view name, bool& /*value*/) override {
    Add(name);
  }
  void operator()(absl::string_view name, int64_t& /*value*/) override {
    Add(name);
  }
  void operator()(absl::string_view name, float& /*value*/) override {
    Add(name);
  }
  void operator()(absl::string_view name, Dims& /*values*/) override {
    Add(name);
  }
  void operator()(absl::string_view name,
                  std::vector<float>& /*values*/) override {
    Add(name);
  }

  std::string Joined() const { return absl::StrJoin(entries_, ", "); }

 private:
  void Choice(absl::string_view name, int& /*index*/, Names names) override {
    Add(name);
    absl::StrAppend(&entries_.back(), " (", absl::StrJoin(names, ", "), ")");
  }
  void Add(absl::string_view name) { entries_.push_back(Code(name)); }

  std::vector<std::string> entries_;
};

// As a paragraph, within the manual's line length.
void PrintList(const std::vector<std::string>& names) {
  constexpr size_t kLineLength = 100;
  std::string line;
  for (const std::string& name : names) {
    if (line.size() + name.size() + 2 > kLineLength) {
      std::cout << line << '\n';
      line.clear();
    }
    absl::StrAppend(&line, line.empty() ? "" : " ", name,
                    &name == &names.back() ? "." : ",");
  }
  std::cout << line << '\n';
}

using LimitsByName = std::map<std::string, absl::string_view>;

LimitsByName OnnxOperatorLimits() {
  LimitsByName limits;
  for (const OnnxMapping& mapping : BuiltinOnnxMappings()) {
    if (mapping.domain == kTarnOnnxDomain) continue;
    const char* dot = mapping.domain.empty() ? "" : ".";
    limits[absl::StrCat(mapping.domain, dot, mapping.op_type)] = mapping.limits;
  }
  return limits;
}

LimitsByName TfliteOperatorLimits() {
  LimitsByName limits;
  for (const TfliteMapping& mapping : BuiltinTfliteOperators().mappings) {
    limits[std::string(mapping.name)] = mapping.limits;
  }
  return limits;
}

void PrintMappings(const LimitsByName& limits) {
  std::vector<std::string> names;
  names.reserve(limits.size());
  for (const auto& [name, limit] : limits) names.push_back(name);
  PrintList(names);

  std::cout << "\n| Operator | Limits |\n|---|---|\n";
  for (const auto& [name, limit] : limits) {
    if (limit.empty()) continue;
    std::cout << "| " << name << " | "
              << absl::StrReplaceAll(limit, {{"|", "\\|"}}) << " |\n";
  }
}

void PrintOwnOperators() {
  std::vector<Catalog::Entry> entries = BuiltinCatalog().operators;
  std::ranges::sort(
      entries, {}, [](const Catalog::Entry& entry) { return entry.op.name(); });
  for (const Catalog::Entry& entry : entries) {
    ParameterList parameters;
    entry.op.VisitFields(parameters);
    std::cout << "| " << entry.op.name() << " | " << parameters.Joined()
              << " | "
              << absl::StrJoin(
                     entry.kernels, ", ",
                     [](std::string* out, const KernelCandidate& kernel) {
                       *out += Code(kernel.name);
                     })
              << " |\n";
  }
}

}  // namespace
}  // namespace tarn

int main() {
  std::cout << tarn::kOpening;
  tarn::PrintMappings(tarn::OnnxOperatorLimits());
  std::cout << tarn::kTfliteOpening;
  tarn::PrintMappings(tarn::TfliteOperatorLimits());
  std::cout << tarn::kOwnOperators;
  tarn::PrintOwnOperators();
}
