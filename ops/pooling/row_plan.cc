#include "ops/pooling/row_plan.h"

#include <algorithm>
#include <map>
#include <vector>

#include "ops/pooling/schedule.h"

namespace tarn::pooling {
namespace {

using simd::pooling::RowPlan;

// Where the window of one output float starts, and how many taps it has.
struct Source {
  int64_t position;
  int64_t length;
};

class RowPlanner {
 public:
  RowPlanner(const Axis& axis, const Segment& segment, const RowFormat& format)
      : axis_(axis), segment_(segment), format_(format) {}

  RowPlan Plan() && {
    plan_.width = segment_.outputs * format_.channels;
    // The last vector steps back rather than reach past the row.
    const int64_t last = std::max<int64_t>(0, plan_.width - format_.lanes);
    for (int64_t to = 0; to < plan_.width; to += format_.lanes) {
      AddTarget(std::min(to, last));
    }
    if (!axis_.is_irregular && (axis_.stride == 1 || segment_.outputs == 1)) {
      plan_.lanes.clear();
    }
    for (const simd::pooling::Window& window : segment_.windows) {
      plan_.scales.insert(plan_.scales.end(), format_.channels, window.scale);
    }
    plan_.scales.resize(plan_.width + format_.lanes);
    return std::move(plan_);
  }

 private:
  Source SourceOf(int64_t to) const {
    const int64_t pixel = to / format_.channels;
    const int64_t channel = to % format_.channels;
    if (!axis_.is_irregular) {
      return {pixel * axis_.stride * format_.channels + channel, axis_.window};
    }
    const simd::pooling::Window& window = segment_.windows[pixel];
    return {window.begin * format_.channels + channel,
            window.end - window.begin};
  }

  // Each pick starts at the first window that is still missing, and serves all
  // of the same length that it reaches.
  void AddTarget(int64_t to) {
    std::vector<Source> missing;
    for (int64_t i = to; i < std::min(plan_.width, to + format_.lanes); ++i) {
      missing.push_back(SourceOf(i));
    }
    constexpr Source kServed = {INT64_MAX, 0};
    int32_t picks = 0;
    for (;; ++picks) {
      const Source first = std::ranges::min(missing, {}, &Source::position);
      if (first.length == kServed.length) break;
      AddPick(first);
      for (Source& source : missing) {
        const int64_t lane = source.position - first.position;
        const bool served =
            source.length == first.length && lane < format_.lanes;
        plan_.lanes.push_back(served ? static_cast<int32_t>(lane) : -1);
        if (served) source = kServed;
      }
      plan_.lanes.resize(plan_.picks.size() * format_.lanes, -1);
    }
    plan_.targets.push_back({static_cast<int32_t>(to), picks});
  }

  void AddPick(const Source& source) {
    auto [entry, is_new] = pick_for_length_.try_emplace(source.length);
    if (is_new) entry->second = ListTaps(source.length);
    plan_.picks.push_back(entry->second);
    plan_.picks.back().from = static_cast<int32_t>(source.position);
  }

  // Covers `length` taps with the longest reductions that the levels hold.
  RowPlan::Pick ListTaps(int64_t length) {
    const auto first_tap = static_cast<int32_t>(plan_.taps.size());
    int64_t worth = 1;
    for (int level = 0; level < format_.levels; ++level) worth *= kLevelRadix;
    int64_t done = 0;
    for (int level = format_.levels; level >= 0;
         --level, worth /= kLevelRadix) {
      for (; done + worth <= length; done += worth) {
        plan_.taps.push_back(level * format_.level_distance +
                             done * axis_.dilation * format_.channels);
      }
    }
    return {0, first_tap, static_cast<int32_t>(plan_.taps.size()) - first_tap};
  }

  const Axis& axis_;
  const Segment& segment_;
  const RowFormat& format_;
  RowPlan plan_;
  std::map<int64_t, RowPlan::Pick> pick_for_length_;
};

}  // namespace

RowPlan PlanRow(const Axis& axis, const Segment& segment,
                const RowFormat& format) {
  return RowPlanner(axis, segment, format).Plan();
}

}  // namespace tarn::pooling
