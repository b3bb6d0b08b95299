#include <fcntl.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "engine/base/atomic_file.h"
#include "engine/base/cores.h"
#include "engine/base/target.h"
#include "tests/api/c/handles.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/format/saved_models.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr absl::string_view kText = R"(
  input x: f32[n,2]
  const w: f32[2,3] = [1,2,3,4,5,6]
  product = MatMul(x, w)
  y = Concat{axis=0}(product, product)
  z = Reduce{mode=max, axes=[0]}(y)
  output z)";

const std::vector<float> kInput = {1, 0, -1, 1};
const std::vector<float> kAnswer = {3, 3, 3};

const std::string& File() {
  static const std::string& file = *new std::string(FileOf(kText));
  return file;
}

std::vector<int64_t> ShapeOf(const tarn_tensor_info* info) {
  return {info->shape, info->shape + info->rank};
}

TEST(CApi, DescribesAModelAndItsPlan) {
  const auto model = Load(File());
  ASSERT_EQ(tarn_model_input_count(model.get()), 1);
  ASSERT_EQ(tarn_model_output_count(model.get()), 1);
  EXPECT_EQ(tarn_model_input(model.get(), 1), nullptr);
  const tarn_tensor_info* open = tarn_model_input(model.get(), 0);
  EXPECT_STREQ(open->name, "x");
  EXPECT_STREQ(tarn_dtype_name(open->dtype), "f32");
  EXPECT_THAT(ShapeOf(open), ElementsAre(-1, 2));
  EXPECT_STREQ(open->dim_names[0], "n");
  EXPECT_EQ(open->dim_names[1], nullptr);
  EXPECT_EQ(open->bytes, 0);
  EXPECT_STREQ(tarn_model_output(model.get(), 0)->name, "z");

  const auto plan = PlanOf(model.get(), 5);
  EXPECT_THAT(ShapeOf(tarn_plan_input(plan.get(), 0)), ElementsAre(5, 2));
  EXPECT_EQ(tarn_plan_input(plan.get(), 0)->bytes, 40);
  EXPECT_THAT(ShapeOf(tarn_plan_output(plan.get(), 0)), ElementsAre(1, 3));
  EXPECT_GE(tarn_plan_weight_bytes(plan.get()), 24);
}

TEST(CApi, GivesHalfPrecisionOnlyIfAskedAndAble) {
  const auto model = Load(File());
  EXPECT_EQ(tarn_plan_precision(PlanOf(model.get(), 2).get()),
            TARN_PRECISION_F32);

  tarn_bindings* bindings = nullptr;
  tarn_plan* plan = nullptr;
  ASSERT_TRUE(Ok(tarn_bindings_create(&bindings)));
  ASSERT_TRUE(Ok(tarn_bindings_set_dim(bindings, "n", 2)));
  ASSERT_TRUE(Ok(tarn_bindings_set_precision(bindings, TARN_PRECISION_HALF)));
  EXPECT_TRUE(Gives(
      tarn_bindings_set_precision(bindings, static_cast<tarn_precision>(2)),
      TARN_ERROR_INVALID, "2 is no tarn_precision"));
  EXPECT_TRUE(Gives(tarn_bindings_set_precision(nullptr, TARN_PRECISION_F32),
                    TARN_ERROR_INVALID, "NULL"));
  ASSERT_TRUE(Ok(tarn_plan_create(model.get(), bindings, &plan)));
  EXPECT_EQ(tarn_plan_precision(plan) == TARN_PRECISION_HALF,
            Target::Host().half != HalfMath::kNone);
  EXPECT_EQ(tarn_plan_input(plan, 0)->dtype, TARN_F32);
  EXPECT_EQ(RunOn(SessionOf(plan).get(), kInput), kAnswer);
  tarn_plan_destroy(plan);
  tarn_bindings_destroy(bindings);
}

TEST(CApi, RunsOnTheFastCores) {
  tarn_session_options options = TARN_SESSION_OPTIONS_INIT;
  options.threads = tarn_fast_core_count();
  EXPECT_EQ(options.threads, FastCoreCount());
  const auto plan = PlanOf(Load(File()).get(), 2);
  EXPECT_EQ(RunOn(SessionOf(plan.get(), &options).get(), kInput), kAnswer);
}

TEST(CApi, TypesKeepTheirNumbers) {
  std::string all;
  for (int i = 0; i <= TARN_BOOL; ++i) {
    const auto dtype = static_cast<tarn_dtype>(i);
    absl::StrAppend(&all, tarn_dtype_name(dtype), ":", tarn_dtype_size(dtype),
                    " ");
  }
  EXPECT_EQ(all,
            "f32:4 f64:8 f16:2 bf16:2 i8:1 i16:2 i32:4 i64:8 u8:1 u16:2 u32:4 "
            "u64:8 bool:1 ");
  EXPECT_EQ(tarn_dtype_name(static_cast<tarn_dtype>(13)), nullptr);
}

TEST(CApi, ASessionOutlivesAllThatItWasMadeOf) {
  tarn_session_options options = TARN_SESSION_OPTIONS_INIT;
  ASSERT_TRUE(Ok(tarn_thread_pool_create(2, &options.thread_pool)));
  const auto session = SessionOf(PlanOf(Load(File()).get(), 2).get(), &options);
  tarn_thread_pool_destroy(options.thread_pool);
  EXPECT_EQ(RunOn(session.get(), kInput), kAnswer);
  EXPECT_STREQ(tarn_session_output(session.get(), 0)->name, "z");
}

TEST(CApi, LoadsFromAPathAndFromPartOfAFile) {
  const std::string path = testing::TempDir() + "/c_api_archive";
  ASSERT_TRUE(Succeeds(WriteFileAtomically(path, {"head", File(), "tail"},
                                           Durability::kCached)));
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  tarn_model* model = nullptr;
  ASSERT_TRUE(Ok(tarn_model_load_descriptor(file, 4, std::ssize(File()),
                                            nullptr, &model)));
  close(file);
  EXPECT_EQ(RunOn(SessionOf(PlanOf(model, 2).get()).get(), kInput), kAnswer);
  tarn_model_destroy(model);

  ASSERT_TRUE(
      Ok(tarn_model_load_file("examples/digits/digits.onnx", nullptr, &model)));
  tarn_model_destroy(model);
  EXPECT_TRUE(Gives(tarn_model_load_file("no.tarn", nullptr, &model),
                    TARN_ERROR_NOT_FOUND, "no.tarn: cannot open"));
  EXPECT_EQ(model, nullptr);
}

TEST(CApi, GivesAFilesMetadata) {
  const std::string file = Must(SerializeModel(
      ModelOf(kText),
      {.metadata = {
           {.properties = {{"licence", "CC0"}},
            .labels = {"a", "b"},
            .preprocessing = {{.mean = {0.5F}, .crop_fraction = 0.75}}}}}));
  const auto model = Load(file);
  EXPECT_STREQ(tarn_model_property(model.get(), "licence"), "CC0");
  EXPECT_EQ(tarn_model_property(model.get(), "author"), nullptr);
  EXPECT_EQ(tarn_model_label_count(model.get()), 2);
  EXPECT_STREQ(tarn_model_label(model.get(), 1), "b");
  EXPECT_EQ(tarn_model_label(model.get(), 2), nullptr);
  const tarn_preprocessing* how = tarn_model_preprocessing(model.get());
  EXPECT_THAT(how->mean, ElementsAre(0.5F, 0.5F, 0.5F));
  EXPECT_THAT(how->deviation, ElementsAre(1, 1, 1));
  EXPECT_EQ(how->crop_fraction, 0.75);
  EXPECT_EQ(tarn_model_preprocessing(Load(File()).get()), nullptr);
}

TEST(CApi, BindsShapesAndValues) {
  const std::string file = FileOf(R"(
    input x: f32[?,?]
    input target: i64[2]
    y = Reshape(x, target)
    output y)");
  const auto model = Load(file);
  tarn_bindings* bindings = nullptr;
  tarn_plan* plan = nullptr;
  EXPECT_TRUE(Gives(tarn_plan_create(model.get(), nullptr, &plan),
                    TARN_ERROR_INVALID, "bind the open dimensions"));
  ASSERT_TRUE(Ok(tarn_bindings_create(&bindings)));
  const int64_t shape[] = {2, 6};
  const int64_t target[] = {4, -1};
  EXPECT_TRUE(Gives(tarn_bindings_set_shape(bindings, "x", target, 2),
                    TARN_ERROR_INVALID, "the size -1"));
  ASSERT_TRUE(Ok(tarn_bindings_set_shape(bindings, "x", shape, 2)));
  EXPECT_TRUE(Gives(tarn_bindings_set_value(bindings, "target", TARN_I64, shape,
                                            1, target, 8),
                    TARN_ERROR_INVALID, "takes 16 bytes, not 8"));
  ASSERT_TRUE(Ok(tarn_bindings_set_value(bindings, "target", TARN_I64, shape, 1,
                                         target, sizeof(target))));
  ASSERT_TRUE(Ok(tarn_plan_create(model.get(), bindings, &plan)));
  EXPECT_THAT(ShapeOf(tarn_plan_output(plan, 0)), ElementsAre(4, 3));
  tarn_plan_destroy(plan);
  tarn_bindings_destroy(bindings);
}

TEST(CApi, AValueReplacesAnInputsDefault) {
  const std::string file =
      ModelOf(GraphOf({Input("w", {2}), Input("x", {2})},
                      {NodeOf("y = Add x w")}, "y",
                      {Initializer("w", F32({2}, {10, 20}))}))
          .SerializeAsString();
  const auto model = Load(file, nullptr);
  EXPECT_EQ(tarn_model_input_count(model.get()), 1);
  tarn_bindings* bindings = nullptr;
  ASSERT_TRUE(Ok(tarn_bindings_create(&bindings)));
  const int64_t shape[] = {2};
  const float w[] = {100, 200};
  ASSERT_TRUE(Ok(tarn_bindings_set_value(bindings, "w", TARN_F32, shape, 1, w,
                                         sizeof(w))));
  tarn_plan* plan = nullptr;
  ASSERT_TRUE(Ok(tarn_plan_create(model.get(), bindings, &plan)));
  EXPECT_THAT(RunOn(SessionOf(plan).get(), {1, 2}), ElementsAre(101, 202));
  tarn_plan_destroy(plan);
  tarn_bindings_destroy(bindings);
}

TEST(CApi, RunsInALentArenaAtAnyAddress) {
  const auto plan = PlanOf(Load(File()).get(), 2);
  const size_t needed = tarn_plan_arena_bytes(plan.get(), 2);
  for (const size_t offset : {0, 1, 37}) {
    std::vector<char> memory(offset + needed, 'x');
    tarn_session_options options = TARN_SESSION_OPTIONS_INIT;
    options.threads = 2;
    options.arena = memory.data() + offset;
    options.arena_bytes = needed;
    EXPECT_EQ(RunOn(SessionOf(plan.get(), &options).get(), kInput), kAnswer);
    EXPECT_NE(memory, std::vector<char>(offset + needed, 'x'));

    --options.arena_bytes;
    tarn_session* session = nullptr;
    EXPECT_TRUE(Gives(tarn_session_create(plan.get(), &options, &session),
                      TARN_ERROR_INVALID, "but the plan needs"));
  }
}

TEST(CApi, RefusesWrongBuffersAndRunsAgain) {
  const auto session = SessionOf(PlanOf(Load(File()).get(), 2).get());
  float data[8] = {};
  const auto run = [&](tarn_input input, tarn_output output, size_t count = 1) {
    return tarn_session_run(session.get(), &input, count, &output, 1);
  };
  constexpr tarn_status kInvalid = TARN_ERROR_INVALID;
  EXPECT_TRUE(
      Gives(run({data, 32}, {data, 12}), kInvalid,
            "input \"x\": f32[2,2] takes 16 bytes, but the buffer has 32"));
  EXPECT_TRUE(Gives(run({data, 16}, {data + 4, 11}), kInvalid, "output \"z\""));
  EXPECT_TRUE(Gives(run({data, 16}, {data + 3, 12}), kInvalid, "overlaps"));
  EXPECT_TRUE(Gives(run({nullptr, 16}, {data, 12}), kInvalid, "null"));
  EXPECT_TRUE(Gives(run({data, 16}, {data + 4, 12}, 0), kInvalid, "but got 0"));
  EXPECT_TRUE(Ok(run({data, 16}, {data + 4, 16})));
}

TEST(CApi, TakesNullEverywhere) {
  constexpr tarn_status kInvalid = TARN_ERROR_INVALID;
  tarn_model* model = nullptr;
  tarn_plan* plan = nullptr;
  tarn_session* session = nullptr;
  EXPECT_EQ(tarn_model_load_file(nullptr, nullptr, &model), kInvalid);
  EXPECT_EQ(tarn_model_load_file("x", nullptr, nullptr), kInvalid);
  EXPECT_EQ(tarn_model_load_buffer(nullptr, 9, nullptr, &model), kInvalid);
  EXPECT_EQ(tarn_model_load_buffer(nullptr, 0, nullptr, &model), kInvalid);
  EXPECT_EQ(tarn_bindings_create(nullptr), kInvalid);
  EXPECT_EQ(tarn_bindings_set_dim(nullptr, "n", 1), kInvalid);
  EXPECT_EQ(tarn_plan_create(nullptr, nullptr, &plan), kInvalid);
  EXPECT_EQ(tarn_session_create(nullptr, nullptr, &session), kInvalid);
  EXPECT_EQ(tarn_session_run(nullptr, nullptr, 0, nullptr, 0), kInvalid);
  EXPECT_EQ(tarn_thread_pool_create(1, nullptr), kInvalid);
  EXPECT_EQ(tarn_image_to_tensor(nullptr, nullptr, nullptr, nullptr, 0),
            kInvalid);
  EXPECT_EQ(tarn_model_input(nullptr, 0), nullptr);
  EXPECT_EQ(tarn_model_label(nullptr, 0), nullptr);
  EXPECT_EQ(tarn_plan_output(nullptr, 0), nullptr);
  EXPECT_EQ(tarn_plan_arena_bytes(nullptr, 1), 0);
  tarn_session_cancel(nullptr);
  tarn_session_destroy(nullptr);
  tarn_plan_destroy(nullptr);
  tarn_model_destroy(nullptr);
}

TEST(CApi, ReadsOptionsOfEveryAge) {
  struct {
    tarn_load_options known = TARN_LOAD_OPTIONS_INIT;
    int64_t newer = 0;
  } options;
  tarn_model* model = nullptr;
  const auto load = [&](size_t struct_size) {
    options.known.struct_size = struct_size;
    const tarn_status status = tarn_model_load_buffer(
        File().data(), File().size(), &options.known, &model);
    tarn_model_destroy(model);
    return status;
  };
  EXPECT_TRUE(Ok(load(sizeof(options))));
  options.newer = 1;
  EXPECT_TRUE(
      Gives(load(sizeof(options)), TARN_ERROR_UNSUPPORTED, "sets a field"));
  options.known.max_nodes = 1;
  EXPECT_TRUE(
      Gives(load(sizeof(options.known)), TARN_ERROR_EXHAUSTED, "max_nodes"));
  EXPECT_TRUE(Ok(load(offsetof(tarn_load_options, max_nodes))));
  EXPECT_TRUE(Gives(load(0), TARN_ERROR_INVALID, "struct_size 0"));
}

TEST(CApi, ExposesOtherTensors) {
  const char* const names[] = {"product"};
  tarn_load_options options = TARN_LOAD_OPTIONS_INIT;
  options.outputs = names;
  options.output_count = 1;
  const auto session = SessionOf(PlanOf(Load(File(), &options).get(), 2).get());
  EXPECT_THAT(RunOn(session.get(), kInput), ElementsAre(1, 2, 3, 3, 3, 3));
}

TEST(CApi, PrintsNothingAndRoutesItsLog) {
  std::vector<std::string> lines;
  tarn_model* model = nullptr;
  testing::internal::CaptureStderr();
  EXPECT_NE(
      tarn_model_load_buffer("\x08\x07:\x03\x0a\x01\xff", 7, nullptr, &model),
      TARN_OK);
  tarn_set_log(
      [](void* context, tarn_log_level level, const char* message) {
        static_cast<std::vector<std::string>*>(context)->push_back(
            absl::StrCat(static_cast<int>(level), " ", message));
      },
      &lines);
  PlanOf(Load(File()).get(), 1);
  EXPECT_NE(tarn_model_load_buffer("", 0, nullptr, &model), TARN_OK);
  tarn_set_log(nullptr, nullptr);
  EXPECT_NE(tarn_model_load_buffer("", 0, nullptr, &model), TARN_OK);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(lines, Contains(HasSubstr("0 planned ")));
  EXPECT_THAT(lines, Contains("2 the file is empty").Times(1));
}

}  // namespace
}  // namespace tarn::test
