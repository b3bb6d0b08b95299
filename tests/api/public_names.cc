// Uses every public C++ name of docs/api.md, so that it stops compiling if one
// goes or changes. Like the surface, it only grows. Enumerators are not listed:
// tests/format holds those of the operators.

#include <atomic>
#include <concepts>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/operators.h"
#include "api/tarn.h"

namespace tarn::test {

template <class T>
using Or = absl::StatusOr<T>;
using SharedPlan = std::shared_ptr<const Plan>;
using Tensors = std::vector<Tensor>;

template <class T>
concept Infers = requires(const T op, TensorDesc x) {
  { op.InferOutputAttrsFallible({x})->validated } -> std::convertible_to<bool>;
  {
    op.InferOutputAttrsFallible({x})->outputs[0]
  } -> std::convertible_to<TensorDesc>;
  { ApplyEagerly(op, {Tensor()}) } -> std::same_as<Or<Tensors>>;
};

template <Infers... T>
void Take(const T&...) {}

void NameTheOperators() {
  const Activation activation{
      .kind = Activation::Kind::kClamp, .alpha = 0, .beta = 6};
  const Epilogue epilogue{
      .scale = true, .bias = true, .residual = true, .activation = activation};
  const Pooling pool{.mode = Pooling::Mode::kMax,
                     .window = {2},
                     .strides = {2},
                     .dilations = {1},
                     .pads = {0},
                     .padding = Padding::kExplicit,
                     .ceil_mode = true,
                     .divisor_override = 1,
                     .zero_point = 0,
                     .p = 2,
                     .strict = true,
                     .spatial_rank = 2,
                     .format = PoolFormat::kChannelsLast,
                     .indices = PoolIndices::kPlane};
  const AdaptivePooling adaptive{.mode = AdaptivePooling::Mode::kMax,
                                 .rule = AdaptivePooling::Rule::kExact,
                                 .output_size = {2},
                                 .zero_point = 0,
                                 .p = 2,
                                 .spatial_rank = 2,
                                 .format = PoolFormat::kChannelsFirst,
                                 .indices = PoolIndices::kNone};
  Take(
      pool, adaptive, PoolingBackward{.forward = pool},
      AdaptivePoolingBackward{.forward = adaptive},
      MaxUnpool{
          .window = {2}, .strides = {2}, .pads = {0}, .has_output_shape = true},
      Convolution{.strides = {1},
                  .dilations = {1},
                  .pads = {0},
                  .padding = Padding::kValid,
                  .groups = 1,
                  .epilogue = epilogue},
      MatMul{.transpose_b = true, .epilogue = epilogue},
      Elemwise{.mode = Elemwise::Mode::kAdd,
               .alpha = 0,
               .beta = 0,
               .activation = activation},
      Cast{.to = DType::kF16},
      Reduce{.mode = Reduce::Mode::kSum,
             .axes = {0},
             .keep_dims = true,
             .empty_means_all = true},
      Softmax{.axis = 0, .logarithm = true}, Reshape{.allow_zero = true},
      Transpose{.perm = {1, 0}}, Concat{.axis = 0});
}

Or<Model> NameTheFiles(absl::Span<const std::byte> bytes) {
  const LoadOptions load{.outputs = {"y"},
                         .limits = {.max_nodes = 1,
                                    .max_graph_nesting = 1,
                                    .max_call_depth = 1,
                                    .max_folded_bytes = 1,
                                    .max_folded_flops = 1,
                                    .max_plan_bytes = 1,
                                    .max_plan_flops = 1,
                                    .max_loop_trips = 1},
                         .verify_weights = true,
                         .signature = "serving_default"};
  Preprocessing preprocessing{.mean = {0},
                              .deviation = {1},
                              .crop_fraction = 1,
                              .open_side = 0,
                              .fit = Fit::kLetterbox,
                              .bgr = true,
                              .white = 255};
  TARN_RETURN_IF_ERROR(preprocessing.Check());
  preprocessing = Preprocessing::ImageNet();
  const SaveOptions save{
      .bindings = {},
      .pack = true,
      .fp16_weights = true,
      .metadata = Metadata{
          .properties = {{"key", "text"}},
          .labels = {"cat"},
          .preprocessing = preprocessing,
          .input_quantization = {{"x",
                                  Quantization{.scale = 1, .zero_point = 0}}},
          .output_quantization = {}}};
  TARN_ASSIGN_OR_RETURN(Model model, LoadModelFromBuffer(bytes, load));
  TARN_ASSIGN_OR_RETURN(model, LoadModelFromDescriptor(0, 0, -1, load));
  TARN_RETURN_IF_ERROR(SaveModel(model, "path", save));
  TARN_ASSIGN_OR_RETURN(const std::string text, SerializeModel(model, save));
  return LoadModel(text, load);
}

Or<Model> NameTheGraphs() {
  Graph graph(Limits{});
  GraphBuilder builder(graph);
  Var* x = builder.Input(
      "x", {.dtype = DType::kF32, .shape = Dims{builder.Dim("n")}});
  Var* y = builder.Apply(Concat{}, {x, builder.Constant(Tensor())});
  TARN_ASSIGN_OR_RETURN(
      const std::vector<Var*> all,
      builder.ApplyAll(Concat{},
                       {builder.Ints({1}), builder.Scalar(DType::kF32, 1), y}));
  builder.Output(graph.inputs()[0]->name, all[0]);
  TARN_RETURN_IF_ERROR(builder.status());
  builder.Output(graph.outputs()[0].name, graph.outputs()[0].var);
  if (IsOpen(graph.vars()[0].desc.shape->front())) {
    builder.Output(ToString(graph) + ToString(y->desc, graph.dim_names()), y);
  }
  return BuildModel(std::move(graph));
}

Or<Tensors> NameTheRuns(const Model& model,
                        const std::atomic<bool>& cancelled) {
  TARN_ASSIGN_OR_RETURN(Tensor x, Tensor::Allocate(DType::kF32, {1}));
  *x.mutable_data<float>() = static_cast<float>(x.size());
  TARN_ASSIGN_OR_RETURN(x,
                        Tensor::Copy(x.dtype(), x.dims(), x.data(), x.bytes()));
  TARN_ASSIGN_OR_RETURN(x, Tensor::Of<float>({1}, {*x.data<float>()}));

  TuningCache cache(InstructionSet());
  TARN_RETURN_IF_ERROR(cache.AddText(cache.ToText()));
  TARN_RETURN_IF_ERROR(model.VerifyWeights());
  const Bindings bindings{.dims = {{model.warnings()[0], 1}},
                          .shapes = {{model.metadata().labels[0], {1}}},
                          .values = {{ToString(model.graph()), x}},
                          .max_dims = {{"n", 1}},
                          .precision = Precision::kHalf};
  TARN_ASSIGN_OR_RETURN(const Graph inferred, model.InferShapes(bindings));
  TARN_ASSIGN_OR_RETURN(
      const SharedPlan plan,
      model.MakePlan(bindings,
                     {.tuning_cache = &cache, .tune = true, .threads = 1}));

  if (plan->half == HalfMath::kF16 || plan->half == HalfMath::kBf16)
    return Tensors();

  std::vector<std::byte> arena(Session::BytesToLend(*plan, 1) +
                               plan->ArenaBytes(1));
  TARN_ASSIGN_OR_RETURN(const auto pool, ThreadPool::Create(1));
  TARN_ASSIGN_OR_RETURN(Session session,
                        Session::Create(plan, {.threads = 1,
                                               .thread_pool = pool,
                                               .arena = absl::MakeSpan(arena),
                                               .cancelled = &cancelled,
                                               .seed = 1}));
  const auto& output = session.plan().outputs[0];
  TARN_RETURN_IF_ERROR(session.Run(
      {x.view()}, {TensorView::Plain(output.dtype, output.dims,
                                     plan->inputs[0].name.data())}));
  std::vector<Dims> shapes(output.is_bounded() ? 1 : 0);
  TARN_RETURN_IF_ERROR(
      session.RunBounded({x.view()}, {x.view()}, absl::MakeSpan(shapes)));
  if (const std::optional<ExceededBound>& past = session.exceeded_bound()) {
    return Runner(model,
                  {.max_dims = {{past->name, past->needed + past->bound}}},
                  {.threads = 1})
        .Run({x});
  }
  return session.Run({x});
}

absl::Status UseState(const Model& model, const Tensor& x) {
  Runner runner(model, {.state = {{"present", "past"}}});
  TARN_ASSIGN_OR_RETURN(const auto plan, model.MakePlan());
  TARN_ASSIGN_OR_RETURN(Session session, Session::Create(plan));
  SessionState& state = runner.state();
  session.state().Reset();
  TARN_RETURN_IF_ERROR(state.Truncate(state.length()));
  TARN_RETURN_IF_ERROR(state.Set("past", x.view()));
  TARN_RETURN_IF_ERROR(state.Get("past").status());
  for (const WeightType type : {WeightType::kUnchanged, WeightType::kF16,
                                WeightType::kInt8, WeightType::kInt4})
    TARN_RETURN_IF_ERROR(SerializeModel(model, {.weights = type}).status());
  return absl::OkStatus();
}

}  // namespace tarn::test
