// A candidate that matched a node, with the copies that choosing it would add.

#ifndef TARN_ENGINE_COMPILER_CONTENDER_H_
#define TARN_ENGINE_COMPILER_CONTENDER_H_

#include <vector>

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

struct Contender {
  const KernelCandidate* candidate = nullptr;
  KernelMatch match;
  // Inputs that do not exist yet in the layouts that it asks for.
  std::vector<int> copied_inputs = {};
  // Outputs of the graph that it does not leave plain.
  std::vector<int> copied_outputs = {};
  double cost = 0;  // The match's and the copies' together.
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_CONTENDER_H_
