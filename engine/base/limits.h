// How much a model may ask of the machine. A few bytes of a file can describe a
// graph or a tensor of any size, so each limit is checked before the memory or
// the time is spent. The defaults lie above what real networks need.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_BASE_LIMITS_H_
#define TARN_ENGINE_BASE_LIMITS_H_

#include <cstdint>

namespace tarn {

struct Limits {
  // In a graph, once functions and composite operators are expanded.
  int64_t max_nodes = 1'000'000;
  // ONNX graphs within graphs, and calls and branches within one another. Each
  // level takes about a kilobyte of stack.
  int64_t max_graph_nesting = 24;
  int64_t max_call_depth = 64;

  // What folding constants may make and do in one pass over a graph. What does
  // not fit is left to the run.
  int64_t max_folded_bytes = int64_t{4} << 30;
  int64_t max_folded_flops = 4'000'000'000;

  // A plan's arena, inputs and outputs together, and the work of one run.
  int64_t max_plan_bytes = int64_t{16} << 30;
  int64_t max_plan_flops = 50'000'000'000'000;

  // The trips of all loops in one run.
  int64_t max_loop_trips = 10'000'000;
};

// For those who set limits by name.
struct NamedLimit {
  const char* name;
  int64_t Limits::* field;
};
inline constexpr NamedLimit kNamedLimits[] = {
    {"max_nodes", &Limits::max_nodes},
    {"max_graph_nesting", &Limits::max_graph_nesting},
    {"max_call_depth", &Limits::max_call_depth},
    {"max_folded_bytes", &Limits::max_folded_bytes},
    {"max_folded_flops", &Limits::max_folded_flops},
    {"max_plan_bytes", &Limits::max_plan_bytes},
    {"max_plan_flops", &Limits::max_plan_flops},
    {"max_loop_trips", &Limits::max_loop_trips},
};
static_assert(sizeof(kNamedLimits) / sizeof(NamedLimit) ==
              sizeof(Limits) / sizeof(int64_t));

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_LIMITS_H_
