#include "ops/chain/stage.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/compiler/catalog.h"
#include "engine/compiler/contender.h"

namespace tarn {
namespace {

// Planning a chain takes time in proportion to an image's sides.
constexpr int64_t kMaxSide = 1 << 20;

bool IsImage(const Operand& x) {
  return x.rank() == 4 && x.size() > 0 &&
         std::max(x.dims[2], x.dims[3]) <= kMaxSide;
}

std::optional<StageMatch> InBands(const Contender* contender,
                                  const KernelQuery& query) {
  if (contender == nullptr) return std::nullopt;
  const BandForm* form = contender->candidate->band_form;
  if (form == nullptr) return std::nullopt;
  std::optional<BandMatch> match = form->match(query);
  if (!match) return std::nullopt;
  return StageMatch{*std::move(match), contender->candidate};
}

}  // namespace

std::optional<StageMatch> MatchStage(const KernelQuery& query) {
  if (query.outputs.size() != 1 || !IsImage(query.outputs[0]) ||
      query.inputs[0].rank() != 4 ||
      std::ranges::none_of(query.catalog.KernelsOf(query.op),
                           &KernelCandidate::band_form)) {
    return std::nullopt;
  }
  KernelQuery channels_last = query;
  Operand& image = channels_last.inputs[0];
  image.strides = OperandLayout::Rows(image, 1).strides;
  if (!InBands(MatchCandidates(channels_last).Cheapest(), channels_last)) {
    return std::nullopt;
  }
  Contest contest = MatchCandidates(query);
  std::erase_if(contest.contenders,
                [&](const Contender& c) { return !InBands(&c, query); });
  return InBands(contest.Cheapest(), query);
}

}  // namespace tarn
