#include "engine/runtime/plan.h"

#include <algorithm>

namespace tarn {

int64_t Plan::ScratchBytes(int threads) const {
  int64_t bytes = 0;
  for (const Step& step : steps) {
    bytes = std::max(bytes, step.code->scratch_size().Total(threads));
  }
  return bytes;
}

}  // namespace tarn
