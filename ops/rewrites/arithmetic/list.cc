#include "ops/rewrites/arithmetic/list.h"

#include "ops/rewrites/arithmetic/rewrites.h"

namespace tarn {

std::vector<Rewrite> ArithmeticRewrites() {
  return {
      {"drop_identity_arithmetic", Stage::kSimplify, DropIdentityArithmetic},
      {"drop_identity_cast", Stage::kSimplify, DropIdentityCast},
      {"expand_power", Stage::kSimplify, ExpandPower},
      {"invert_constant", Stage::kSimplify, InvertConstant},
      {"recognize_clamp", Stage::kSimplify, RecognizeClamp},
      {"recognize_leaky_relu", Stage::kSimplify, RecognizeLeakyRelu},
      {"recognize_hard_sigmoid", Stage::kSimplify, RecognizeHardSigmoid},
      {"recognize_gated_activation", Stage::kSimplify,
       RecognizeGatedActivation},
      {"recognize_layer_norm", Stage::kSimplify, RecognizeLayerNorm},
      {"recognize_group_norm", Stage::kSimplify, RecognizeGroupNorm},
      {"absorb_into_layer_norm", Stage::kSimplify, AbsorbIntoLayerNorm},
      {"absorb_into_group_norm", Stage::kSimplify, AbsorbIntoGroupNorm},
      {"merge_constants", Stage::kSimplify, MergeConstants},
      {"fuse_multiply_add", Stage::kFuse, FuseMultiplyAdd},
      {"fuse_arithmetic_activation", Stage::kFuse, FuseArithmeticActivation},
  };
}

}  // namespace tarn
