#include "engine/compiler/tuner.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "engine/graph/printer.h"

namespace tarn {
namespace {

// A rival is clearly faster if it usually takes at most this share of the
// favourite's time, and is ahead in three rounds of four.
constexpr double kClearLead = 0.95;

void AppendOutput(std::string* text, const Operand& x) {
  *text += ToString(x.dtype, x.dims);
}

void AppendInput(std::string* text, const Operand& x) {
  absl::StrAppend(
      text, ToString(x.dtype, x.dims), " ",
      x.constant == nullptr ? DescribeLayout(x.dims, x.strides) : "constant");
}

// All that a trial's outcome depends on, but the device. With the finalists in
// it, an entry goes stale by itself when the kernels on offer change.
std::string DescribeCase(const KernelQuery& query,
                         absl::Span<const Contender* const> finalists,
                         int threads) {
  std::vector<std::string> names;
  for (const Contender* finalist : finalists) {
    std::string& name = names.emplace_back(finalist->candidate->name);
    for (const int i : finalist->copied_inputs) {
      absl::StrAppend(&name, "+copy_in", i);
    }
    for (const int i : finalist->copied_outputs) {
      absl::StrAppend(&name, "+copy_out", i);
    }
  }
  return absl::StrCat("threads ", threads, "; ", ToString(query.op), "(",
                      absl::StrJoin(query.inputs, ", ", AppendInput), ") -> ",
                      absl::StrJoin(query.outputs, ", ", AppendOutput), "; ",
                      absl::StrJoin(names, " "));
}

double Median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Laps are compared within a round, which cancels slow swings of the machine.
size_t Winner(absl::Span<const Laps> laps) {
  const Laps& favourite = laps.front();
  size_t winner = 0;
  double best = kClearLead;
  for (size_t rival = 1; rival < laps.size(); ++rival) {
    std::vector<double> ratios;
    size_t wins = 0;
    for (size_t round = 0; round < favourite.size(); ++round) {
      const double lap = laps[rival][round];
      // A coarse clock may see no time pass.
      ratios.push_back(favourite[round] > 0 ? lap / favourite[round] : 1);
      if (lap < favourite[round]) ++wins;
    }
    const double ratio = Median(ratios);
    if (ratio < best && 4 * wins >= 3 * favourite.size()) {
      best = ratio;
      winner = rival;
    }
  }
  return winner;
}

}  // namespace

Tuner::Verdict Tuner::Decide(const KernelQuery& query,
                             absl::Span<const Contender* const> finalists) {
  const std::string key = absl::StrCat(
      cache_.device_, "; ", DescribeCase(query, finalists, threads_));
  const auto look_up = [&]() -> Verdict {
    const auto found = cache_.entries_.find(key);
    if (found == cache_.entries_.end()) return {};
    const auto& [kernel, evidence] = found->second;
    for (const Contender* finalist : finalists) {
      if (finalist->candidate->name == kernel) {
        return {finalist, absl::StrCat("it was timed (", evidence, ")")};
      }
    }
    return {};
  };
  if (Verdict known = look_up(); known.winner != nullptr) return known;
  if (clock_ == nullptr) return {finalists.front()};

  // A trial's made-up data, or its memory, must not stop a model from planning.
  absl::StatusOr<TuningCache::Entry> entry = Measure(query, finalists);
  if (!entry.ok()) {
    return {finalists.front(),
            absl::StrCat("it is estimated to be slower, and timing failed: ",
                         entry.status().message())};
  }
  cache_.entries_[key] = *std::move(entry);
  return look_up();
}

absl::StatusOr<TuningCache::Entry> Tuner::Measure(
    const KernelQuery& query, absl::Span<const Contender* const> finalists) {
  if (pool_ == nullptr) {
    TARN_ASSIGN_OR_RETURN(pool_, ThreadPool::Create(threads_));
  }
  TARN_ASSIGN_OR_RETURN(const std::vector<Laps> laps,
                        RunTrial(query, finalists, catalog_, *pool_, clock_));
  std::vector<std::string> times;
  times.reserve(laps.size());
  for (size_t i = 0; i < laps.size(); ++i) {
    times.push_back(absl::StrFormat("%s %.3g ms", finalists[i]->candidate->name,
                                    Median(laps[i]) * 1e3));
  }
  return TuningCache::Entry{
      std::string(finalists[Winner(laps)]->candidate->name),
      absl::StrJoin(times, ", ")};
}

}  // namespace tarn
