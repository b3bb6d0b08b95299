// The rewrites around convolutions and matrix products, each in its own file.

#ifndef TARN_OPS_REWRITES_LINEAR_REWRITES_H_
#define TARN_OPS_REWRITES_LINEAR_REWRITES_H_

#include "engine/compiler/catalog_parts.h"

namespace tarn {

// A product, times or plus a constant per channel. This is how biases and batch
// norms vanish.
extern const Rewrite kFoldChannelAffine;

// A product of something that was first multiplied by a number, as attention's
// queries and keys are. The number moves into the epilogue.
extern const Rewrite kFoldInputScale;

// A convolution of an image that was first padded with zeros, as converters
// from TensorFlow write it.
extern const Rewrite kFoldPadding;

// A sum with, or an activation of, a transposed or reshaped product. It joins
// the product's epilogue, in front of the view.
extern const Rewrite kHoistAboveView;

// A product plus a tensor of its own shape.
extern const Rewrite kFuseResidual;

// An activation of a product, or a PRelu with a slope for each channel.
extern const Rewrite kFuseActivation;

// An activation, or a scale or shift per channel, of an Interleave. It joins
// the epilogue of each convolution that feeds that.
extern const Rewrite kHoistIntoPhases;

// An image operator whose input is too large for the cache joins the one that
// makes it in a Chain.
extern const Rewrite kFormChain;

using LinearRewrites =
    RewriteParts<kFoldChannelAffine, kFoldInputScale, kFoldPadding,
                 kFuseResidual, kFuseActivation, kHoistAboveView,
                 kHoistIntoPhases, kFormChain>;

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_LINEAR_REWRITES_H_
