#include "tests/format/saved_models.h"

#include <algorithm>
#include <cstring>

#include "engine/base/buffer.h"
#include "engine/base/checksum.h"
#include "engine/compiler/packed_weights.h"
#include "engine/io/tarn/container.h"
#include "ops/builtin.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

class Lister final : public FieldVisitor {
 public:
  Lister(absl::string_view op, std::vector<std::string>& lines)
      : op_(op), lines_(lines) {}

  void operator()(absl::string_view name, bool& /*value*/) override {
    Add(name, ": flag");
  }
  void operator()(absl::string_view name, int64_t& /*value*/) override {
    Add(name, ": integer");
  }
  void operator()(absl::string_view name, float& /*value*/) override {
    Add(name, ": real");
  }
  void operator()(absl::string_view name, Dims& /*values*/) override {
    Add(name, ": integers");
  }
  void operator()(absl::string_view name,
                  std::vector<float>& /*values*/) override {
    Add(name, ": reals");
  }

 private:
  void Choice(absl::string_view name, int& /*index*/, Names names) override {
    for (const char* choice : names) Add(name, absl::StrCat(" = ", choice));
  }
  void Add(absl::string_view name, absl::string_view rest) {
    lines_.push_back(absl::StrCat(op_, ".", name, rest));
  }

  absl::string_view op_;
  std::vector<std::string>& lines_;
};

}  // namespace

Model ModelOf(absl::string_view text) {
  return Must(BuildModel(Must(ParseGraph(text, BuiltinCatalog()))));
}

std::string ReadWholeFile(const std::string& path) {
  return std::string(Must(Buffer::MapFile(path))->chars());
}

absl::StatusOr<Model> LoadBytes(const std::string& bytes,
                                const LoadOptions& options) {
  return LoadModelFromBuffer(
      {reinterpret_cast<const std::byte*>(bytes.data()), bytes.size()},
      options);
}

std::vector<Tensor> Answer(const Model& model,
                           absl::Span<const Tensor> inputs) {
  Bindings bindings;
  for (size_t i = 0; i < inputs.size(); ++i) {
    bindings.values[model.graph().inputs()[i]->name] = inputs[i];
  }
  return Must(
      Must(Session::Create(Must(model.MakePlan(bindings)))).Run(inputs));
}

bool SameBits(absl::Span<const Tensor> a, absl::Span<const Tensor> b) {
  return std::ranges::equal(a, b, [](const Tensor& x, const Tensor& y) {
    return x.dtype() == y.dtype() && x.dims() == y.dims() &&
           std::memcmp(x.data(), y.data(), x.bytes()) == 0;
  });
}

format::Model GraphOfFile(const std::string& bytes) {
  format::Model model;
  if (!model.ParseFromString(
          std::string(Must(OpenTarnContainer(bytes)).graph))) {
    Die(Invalid("the graph does not parse"));
  }
  return model;
}

std::string Edited(const std::string& bytes,
                   absl::FunctionRef<void(format::Model&)> edit) {
  format::Model model = GraphOfFile(bytes);
  edit(model);
  const absl::string_view data = Must(OpenTarnContainer(bytes)).data;
  return absl::StrCat(
      SealTarnGraph(model.SerializeAsString(), std::ssize(data)), data);
}

std::vector<std::string> Vocabulary() {
  std::vector<std::string> lines;
  for (const Catalog::Entry& entry : BuiltinCatalog().operators) {
    // Only the planner makes these.
    if (entry.op.name() == "Chain" || entry.op.name() == "FusedElemwise" ||
        entry.op.name() == "HalfConvolution" ||
        entry.op.name() == "HalfMatMul") {
      continue;
    }
    lines.emplace_back(entry.op.name());
    Lister lister(entry.op.name(), lines);
    entry.op.VisitFields(lister);
  }
  return lines;
}

std::string PackedChecksums(const Model& model) {
  std::string lines;
  const auto add = [&](const Target& target, absl::string_view extension) {
    PackedWeights packed;
    const absl::Status status =
        model.Pack({.precision = Precision::kHalf}, target, packed);
    if (!status.ok()) Die(status);
    uint64_t checksum = 0;
    for (const auto& [key, bytes] : packed.forms()) {
      checksum = Checksum(bytes.data(), bytes.bytes(), checksum ^ key);
    }
    absl::StrAppend(&lines, Name(target.isa), " ", extension, " ",
                    packed.forms().size(), " ", absl::Hex(checksum), "\n");
  };
  for (const Isa isa : kIsas) {
    for (const DotProduct dot : kDotProducts) {
      if (Extends(dot, isa)) add({.isa = isa, .dot = dot}, Name(dot));
    }
  }
  add({.isa = Isa::kAvx512, .half = HalfMath::kBf16}, Name(HalfMath::kBf16));
  return lines;
}

}  // namespace tarn::test
