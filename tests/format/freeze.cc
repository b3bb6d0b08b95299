// Writes the files that compatibility_test reads; see docs/format.md.
//
//   freeze version FOLDER   From FOLDER/every_operator.txt. Once for a version.
//   freeze packed FOLDER    From FOLDER/every_packer.txt, for each instruction
//                           set here. Whenever PackedWeights::kRevision rises.
//   freeze bytes FOLDER     From FOLDER/every_byte_packer.txt, for all targets.
//                           Likewise, or when a format gets a new name.

#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "engine/base/atomic_file.h"
#include "tests/format/saved_models.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

void Check(const absl::Status& status) {
  if (!status.ok()) Die(status);
}

// The inputs and then the outputs, as the outputs of a model of constants. They
// come from the plain hooks, and never went through a file.
Model Answers(const Model& model, absl::Span<const Tensor> inputs) {
  Graph graph;
  GraphBuilder builder(graph);
  Bindings bindings;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = model.graph().inputs()[i]->name;
    bindings.values[name] = inputs[i];
    builder.Output(name, builder.Constant(inputs[i]));
  }
  Graph bound = Must(model.InferShapes(bindings));
  bound.RemoveDeadCode();
  const std::vector<Tensor> outputs = Must(RunEagerly(bound, inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    builder.Output(bound.outputs()[i].name, builder.Constant(outputs[i]));
  }
  return Must(BuildModel(std::move(graph)));
}

void FreezeVersion(const std::string& folder) {
  const Model model = ModelOf(ReadWholeFile(folder + "/every_operator.txt"));
  const Tensor x = RandomTensor(DType::kF32, {2, 4, 6, 6}, 1);
  const std::vector<Tensor> inputs = {
      x, MakeTensor(DType::kBool, {}, {1}),
      RandomTensor(DType::kF32, {1, 4, 2, 3}, 2)};
  const Metadata metadata = {.properties = {{"about", "every operator"}},
                             .labels = {"zero", "één"},
                             .preprocessing = Preprocessing::ImageNet()};
  Check(SaveModel(model, folder + "/every_operator.tarn",
                  {.metadata = metadata}));
  Check(SaveModel(Answers(model, inputs), folder + "/answers.tarn"));
  Check(WriteFileAtomically(folder + "/vocabulary.txt",
                            {absl::StrJoin(Vocabulary(), "\n"), "\n"},
                            Durability::kCached));
}

void FreezePacked(const std::string& folder) {
  const Model model = ModelOf(ReadWholeFile(folder + "/every_packer.txt"));
  ForEachIsa([&] {
    Check(SaveModel(model, absl::StrCat(folder, "/", InstructionSet(), ".tarn"),
                    {.pack = true}));
  });
}

void FreezeByteChecksums(const std::string& folder) {
  const Model model = ModelOf(ReadWholeFile(folder + "/every_byte_packer.txt"));
  Check(WriteFileAtomically(folder + "/byte_checksums.txt",
                            {PackedChecksums(model)}, Durability::kCached));
}

}  // namespace
}  // namespace tarn::test

int main(int argc, char** argv) {
  const std::string what = argc == 3 ? argv[1] : "";
  if (what == "version") {
    tarn::test::FreezeVersion(argv[2]);
  } else if (what == "packed") {
    tarn::test::FreezePacked(argv[2]);
  } else if (what == "bytes") {
    tarn::test::FreezeByteChecksums(argv[2]);
  } else {
    std::cerr << "usage: freeze version|packed|bytes FOLDER\n";
    return 2;
  }
}
