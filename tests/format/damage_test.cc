// Files that are damaged, newer, or wrong under a right checksum.

#include <string>

#include "tests/format/saved_models.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

const std::string& File() {
  static const std::string& bytes = *new std::string(
      Must(SerializeModel(ModelOf(R"(
        input x: f32[n,9]
        const w: f32[9,9]
        product = MatMul(x, w)
        y = Softmax(product)
        output y)"),
                          {.bindings = {{{"n", 1}}}, .pack = true})));
  return bytes;
}

testing::AssertionResult RefusedAfter(
    absl::FunctionRef<void(format::Model&)> edit, absl::string_view text) {
  return Fails(LoadBytes(Edited(File(), edit)), text);
}

TEST(Damage, IsNoticedInEveryByte) {
  std::string bytes = File();
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(bytes[i] ^ 1 << i % 8);
    EXPECT_FALSE(LoadBytes(bytes).ok()) << i;
    bytes[i] = File()[i];
  }
  EXPECT_TRUE(Succeeds(LoadBytes(bytes).status()));
}

TEST(Damage, IsNoticedAtEveryLength) {
  for (size_t size = 5; size < File().size(); ++size) {
    EXPECT_TRUE(
        Fails(LoadBytes(File().substr(0, size), {.verify_weights = false}),
              "cut off"));
  }
  EXPECT_TRUE(Fails(LoadBytes(File() + "more"), "4 bytes follow its end"));
}

TEST(Damage, NamesTheWeightsUnlessTheyAreTrusted) {
  std::string bytes = File();
  const format::Model graph = GraphOfFile(bytes);
  const size_t data = (32 + graph.ByteSizeLong() + 63) / 64 * 64;
  ++bytes[data];
  EXPECT_TRUE(Fails(LoadBytes(bytes), "the weights \"w\" do not match"));
  EXPECT_TRUE(Succeeds(LoadBytes(bytes, {.verify_weights = false}).status()));
  ++bytes[40];
  EXPECT_TRUE(Fails(LoadBytes(bytes, {.verify_weights = false}),
                    "its graph does not match"));
}

TEST(Damage, ByATransferAsTextIsCalledThat) {
  EXPECT_TRUE(Fails(LoadBytes(std::string(File()).erase(5, 1)), "as text"));
}

TEST(NewerFile, IsRefusedByName) {
  std::string bytes = File();
  bytes[8] = 7;
  EXPECT_TRUE(Fails(LoadBytes(bytes), "has format version 7"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) {
        for (auto& node : *model.mutable_nodes()) node.set_op("Warp");
      },
      "lacks the operators \"Warp\" (2 nodes)"));
  EXPECT_TRUE(
      RefusedAfter([](auto& model) { model.mutable_nodes(1)->set_version(9); },
                   "version 9 of Softmax"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) {
        model.mutable_nodes(1)->add_parameters()->set_name("heat");
      },
      "the parameter \"heat\" is unknown"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) {
        for (auto& parameter : *model.mutable_nodes(0)->mutable_parameters()) {
          if (parameter.has_choice()) parameter.set_choice("wobble");
        }
      },
      "the activation \"wobble\" is unknown"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) { model.mutable_inputs(0)->set_dtype("f8"); },
      "the type \"f8\" is unknown"));
}

TEST(OlderFile, LeavesYoungerParametersAtTheirDefaults) {
  const std::string bytes = Edited(
      File(), [](auto& model) { model.mutable_nodes(1)->clear_parameters(); });
  EXPECT_EQ(ToString(Must(LoadBytes(bytes)).graph()),
            ToString(Must(LoadBytes(File())).graph()));
}

TEST(WrongFile, IsRefusedWithTheRule) {
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) { model.mutable_nodes(0)->set_inputs(0, 3); },
      "refers to tensor 3, but only 2 come before it"));
  EXPECT_TRUE(
      RefusedAfter([](auto& model) { model.mutable_outputs(0)->set_tensor(4); },
                   "output \"y\": it refers to tensor 4"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) { model.mutable_nodes(0)->add_output_names("more"); },
      "it has 1 outputs, not 2"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) { model.mutable_constants(0)->set_dims(0, 8); },
      "takes 288 bytes, but its blob has 324"));
  EXPECT_TRUE(
      RefusedAfter([](auto& model) { model.mutable_constants(0)->set_blob(9); },
                   "it lies in blob 9"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) { model.mutable_blobs(0)->set_size(UINT64_MAX); },
      "must lie at 0 and end by"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) {
        model.mutable_inputs(0)->mutable_shape()->set_dims(0, -2);
      },
      "the file names 0 dimensions"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) {
        model.mutable_nodes(1)->mutable_parameters(0)->set_real(1);
      },
      "the parameter axis has the wrong type"));
  EXPECT_TRUE(RefusedAfter(
      [](auto& model) {
        format::Constant& constant = *model.add_constants();
        constant.set_dtype("bool");
        constant.set_inline_bytes("\2");
      },
      "a bool must be 0 or 1"));
}

}  // namespace
}  // namespace tarn::test
