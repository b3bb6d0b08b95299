// In a graph whose sizes stay open until it runs, every open dimension has a
// code of its own, unless it is known to equal another. Two shapes that compare
// equal are then equal in every run, so rewrites and the planner can rely on
// it.

#ifndef TARN_ENGINE_GRAPH_SIZE_NAMES_H_
#define TARN_ENGINE_GRAPH_SIZE_NAMES_H_

#include <cstdint>
#include <map>
#include <set>

#include "engine/graph/inference.h"

namespace tarn {

// Far more than any model has, and few enough to search one by one.
inline constexpr int64_t kMaxDimNames = 4096;

class SizeNames {
 public:
  void NameAnonymous(Dims& shape);

  // The same for the result of broadcasting `inputs`. Broadcasting the same
  // sizes again, in any order, gives the same code.
  void NameBroadcast(Descs inputs, Dims& shape);

 private:
  using Sizes = std::set<int64_t>;

  int64_t Fresh() { return NamedDim(next_index_++); }

  int64_t next_index_ = kMaxDimNames;
  std::map<Sizes, int64_t> broadcasts_;
  std::map<int64_t, const Sizes*> parts_;  // The same, the other way round.
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_SIZE_NAMES_H_
