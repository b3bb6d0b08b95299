// An operator's own inference, as the rule for a step's sizes in the run.

#ifndef TARN_ENGINE_COMPILER_SIZE_RULE_H_
#define TARN_ENGINE_COMPILER_SIZE_RULE_H_

#include <memory>

#include "engine/compiler/bounds.h"

namespace tarn {

std::unique_ptr<SizeRule> MakeSizeRule(const Node& node, const Bounds& bounds);

// What to set aside for the node's hook. Smaller operands may need a little
// more than the largest do, and a run checks that it is enough.
ScratchSize BoundScratch(const Node& node, const Bounds& bounds);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_SIZE_RULE_H_
