// Files that are damaged, newer, or wrong under a right checksum.

#include <algorithm>
#include <string>
#include <vector>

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
    const absl::StatusOr<Model> model = LoadBytes(bytes);
    EXPECT_FALSE(model.ok() && model->VerifyWeights().ok()) << i;
    bytes[i] = File()[i];
  }
  EXPECT_TRUE(Succeeds(LoadBytes(bytes).status()));
}

// The weights of `a` are only ever packed. Those of `b` are also folded, those
// of `c` are folded and then packed, and `d` stays as it is. Those of `e` are
// packed as they are stored, and folded behind a Transpose.
constexpr char kManyUses[] = R"(
    input x: f32[n,40]
    const a: f32[40,40]
    const b: f32[40,40]
    const c: f32[40,40]
    const d: f32[40,1,40]
    p = MatMul(x, a)
    q = MatMul(p, b)
    sums = Reduce{mode=sum, axes=[0]}(b)
    r = Elemwise{mode=add}(q, sums)
    bent = Elemwise{mode=tanh}(c)
    s = MatMul(r, bent)
    const e: f32[40,40]
    turned = Transpose(e)
    t = MatMul(s, turned)
    more = Reduce{mode=sum, axes=[0]}(turned)
    u = Elemwise{mode=add}(t, more)
    y = Elemwise{mode=add}(u, d)
    output y)";

TEST(Damage, ToAPackedFileIsNoticedWhereverAPlanReads) {
  const Bindings one = {{{"n", 1}}};
  const std::string file = Must(SerializeModel(
      ModelOf(kManyUses),
      {.pack = true, .targets = {Target::Host(), {Isa::kNeon}, {Isa::kSse4}}}));
  const format::Model graph = GraphOfFile(file);
  const size_t data = (32 + graph.ByteSizeLong() + 63) / 64 * 64;
  const std::vector<Tensor> x = {RandomTensor(DType::kF32, {1, 40}, 1)};
  const std::vector<Tensor> expected = Answer(Must(LoadBytes(file)), x);
  std::vector<std::string> unread;
  int unread_forms = 0;
  for (int i = 0; i < graph.blobs_size(); ++i) {
    std::string bytes = file;
    bytes[data + graph.blobs(i).offset() + 3] ^= 0x40;
    const absl::StatusOr<Model> model = LoadBytes(bytes);
    const absl::Status planned =
        model.ok() ? model->MakePlan(one).status() : model.status();
    if (!planned.ok()) {
      EXPECT_TRUE(Fails(planned, "the file is damaged")) << i;
      continue;
    }
    EXPECT_TRUE(SameBits(Answer(*model, x), expected)) << i;
    EXPECT_TRUE(Fails(SerializeModel(*model), "the file is damaged")) << i;
    const auto constant =
        std::ranges::find(graph.constants(), i, &format::Constant::blob);
    if (constant == graph.constants().end()) {
      ++unread_forms;
      continue;
    }
    unread.push_back(constant->name());
    // Another processor has no form to take in its place.
    EXPECT_TRUE(Fails(model->MakePlan(one, {.target = {{HostIsa() == Isa::kAvx2
                                                            ? Isa::kAvx512
                                                            : Isa::kAvx2}}}),
                      "the weights \"a\" do not match"));
  }
  EXPECT_THAT(unread, testing::ElementsAre("a"));
  EXPECT_GT(unread_forms, 0);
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
