#include "ops/convolution/kernels.h"

#include <memory>
#include <type_traits>
#include <utility>

#include "ops/convolution/algorithms.h"
#include "ops/convolution/banded.h"
#include "ops/convolution/filters.h"
#include "ops/matmul/packed_product.h"

namespace tarn {
namespace {

// The type that is multiplied. As a value, it spares what follows a copy for
// each type.
struct Factors {
  DType dtype;
  Panels (*panels)(const Target&, int64_t columns, DType weights);
};

template <class T>
constexpr Factors kFactors = {kDTypeOf<T>, PanelsFor<T>};

absl::Status CheckOperands(Factors factors, const KernelQuery& query) {
  if (query.inputs[1].constant == nullptr) {
    return Decline("the weights are not constant");
  }
  TARN_RETURN_IF_ERROR(
      CheckPackable(ConvolutionOf(query).epilogue, query, factors.dtype));
  if (GeometryOf(query).reaches_too_far()) {
    return Decline("a stride, a dilation or a pad is too large");
  }
  return absl::OkStatus();
}

Panels GroupPanels(Factors factors, const KernelQuery& query) {
  return factors.panels(query.target, GeometryOf(query).group_outputs,
                        query.inputs[1].dtype);
}

absl::StatusOr<KernelMatch> MatchAlgorithm(const BandAlgorithm& algorithm,
                                           Factors factors,
                                           const KernelQuery& query) {
  TARN_RETURN_IF_ERROR(CheckOperands(factors, query));
  if (query.inputs[1].dtype == DType::kI8 && !algorithm.takes_i8_weights) {
    return Decline("the weights are i8");
  }
  const Panels panels = GroupPanels(factors, query);
  TARN_ASSIGN_OR_RETURN(const double cost,
                        algorithm.cost(GeometryOf(query), panels));
  KernelMatch match = MatchBands(algorithm, query, panels);
  match.cost = cost;
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PrepareAlgorithm(
    const BandAlgorithm& algorithm, Factors factors, const KernelQuery& query,
    WeightCache& weights) {
  TARN_ASSIGN_OR_RETURN(
      auto kernel,
      algorithm.prepare(query, GroupPanels(factors, query), weights));
  return MakeBanded(ConvolutionOf(query), query, std::move(kernel));
}

std::optional<BandMatch> MatchAsStage(const BandAlgorithm& algorithm,
                                      Factors factors,
                                      const KernelQuery& query) {
  return BandMatch{
      MatchBands(algorithm, query, GroupPanels(factors, query)).inputs,
      GeometryOf(query).y};
}

template <const BandAlgorithm& kAlgorithm, class T = float>
struct InBands {
  static constexpr BandForm kForm = {
      [](const KernelQuery& query) {
        return MatchAsStage(kAlgorithm, kFactors<T>, query);
      },
      [](const KernelQuery& query, WeightCache& weights) {
        return kAlgorithm.prepare(query, GroupPanels(kFactors<T>, query),
                                  weights);
      }};

  static constexpr KernelCandidate Candidate(absl::string_view name,
                                             const BandForm* form = &kForm) {
    return {name,
            [](const KernelQuery& query) {
              return MatchAlgorithm(kAlgorithm, kFactors<T>, query);
            },
            [](const KernelQuery& query, WeightCache& weights) {
              return PrepareAlgorithm(kAlgorithm, kFactors<T>, query, weights);
            },
            form, /*takes_bounded=*/true};
  }
};

template <class T>
absl::StatusOr<KernelMatch> MatchPointwise(const KernelQuery& query) {
  TARN_RETURN_IF_ERROR(CheckOperands(kFactors<T>, query));
  const ConvolutionGeometry g = GeometryOf(query);
  if (!g.is_pointwise() || g.groups != 1) {
    return Decline("it is not 1x1 with one group, stride 1 and no padding");
  }
  const Panels panels = GroupPanels(kFactors<T>, query);
  KernelMatch match = MatchBands(kDirect, query, panels);
  match.cost = panels.ForRunsOf(g.group_inputs)
                   .Cost(g.batch * g.output_pixels(), g.group_inputs);
  return match;
}

template <class T>
absl::StatusOr<std::unique_ptr<Kernel>> PreparePointwise(
    const KernelQuery& query, WeightCache& weights) {
  const ConvolutionGeometry g = GeometryOf(query);
  const Panels panels =
      GroupPanels(kFactors<T>, query).ForRunsOf(g.group_inputs);
  TARN_ASSIGN_OR_RETURN(Tensor filters, PackFilters(query, g, panels, weights));
  return MakePackedProduct(query, ConvolutionOf(query).epilogue, 1, panels,
                           std::move(filters));
}

template <class T>
constexpr KernelCandidate kPointwiseIn = {
    std::is_same_v<T, BFloat16> ? "pointwise_bf16" : "pointwise",
    MatchPointwise<T>, PreparePointwise<T>, &InBands<kDirect, T>::kForm,
    /*takes_bounded=*/true};

}  // namespace

constexpr KernelCandidate kPointwiseKernel = kPointwiseIn<float>;
constexpr KernelCandidate kDepthwiseKernel =
    InBands<kDepthwise>::Candidate("depthwise");
constexpr KernelCandidate kDirectKernel = InBands<kDirect>::Candidate("direct");
constexpr KernelCandidate kStemKernel = InBands<kStem>::Candidate("stem");
constexpr KernelCandidate kFewOutputsKernel =
    InBands<kFewOutputs>::Candidate("few_outputs");

constexpr KernelCandidate kBf16PointwiseKernel = kPointwiseIn<BFloat16>;
constexpr KernelCandidate kBf16DirectKernel =
    InBands<kDirect, BFloat16>::Candidate("direct_bf16");

constexpr KernelCandidate kHalfPointwiseKernel = kPointwiseIn<Float16>;
constexpr KernelCandidate kHalfDepthwiseKernel =
    InBands<kHalfDepthwise, Float16>::Candidate("depthwise");
constexpr KernelCandidate kHalfDirectKernel =
    InBands<kDirect, Float16>::Candidate("direct");
constexpr KernelCandidate kHalfStemKernel =
    InBands<kStem, Float16>::Candidate("stem");

// These join no chain. Their rounding depends on where their tiles start, and a
// chain's bands start wherever the threads meet.
constexpr KernelCandidate kWinograd2Kernel =
    InBands<kWinograd2>::Candidate("winograd_2x2", /*form=*/nullptr);
constexpr KernelCandidate kWinograd4Kernel =
    InBands<kWinograd4>::Candidate("winograd_4x4", /*form=*/nullptr);
constexpr KernelCandidate kHalfWinograd2Kernel =
    InBands<kHalfWinograd2, Float16>::Candidate("winograd_2x2",
                                                /*form=*/nullptr);
constexpr KernelCandidate kHalfWinograd4Kernel =
    InBands<kHalfWinograd4, Float16>::Candidate("winograd_4x4",
                                                /*form=*/nullptr);

}  // namespace tarn
