// The arithmetic rewrites. Each is described in the file that defines it.

#ifndef TARN_OPS_REWRITES_ARITHMETIC_REWRITES_H_
#define TARN_OPS_REWRITES_ARITHMETIC_REWRITES_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars DropIdentityArithmetic(const Node& node, GraphBuilder& builder);
Vars DropIdentityCast(const Node& node, GraphBuilder& builder);
Vars ExpandPower(const Node& node, GraphBuilder& builder);
Vars InvertConstant(const Node& node, GraphBuilder& builder);
Vars RecognizeClamp(const Node& node, GraphBuilder& builder);
Vars RecognizeLeakyRelu(const Node& node, GraphBuilder& builder);
Vars RecognizeHardSigmoid(const Node& node, GraphBuilder& builder);
Vars RecognizeGatedActivation(const Node& node, GraphBuilder& builder);
Vars RecognizeLayerNorm(const Node& node, GraphBuilder& builder);
Vars RecognizeGroupNorm(const Node& node, GraphBuilder& builder);
Vars AbsorbIntoLayerNorm(const Node& node, GraphBuilder& builder);
Vars AbsorbIntoGroupNorm(const Node& node, GraphBuilder& builder);
Vars MergeConstants(const Node& node, GraphBuilder& builder);
Vars FuseMultiplyAdd(const Node& node, GraphBuilder& builder);
Vars FuseArithmeticActivation(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_ARITHMETIC_REWRITES_H_
