// The paddings of a .tflite file.

#ifndef TARN_OPS_WINDOW_TFLITE_H_
#define TARN_OPS_WINDOW_TFLITE_H_

#include "absl/status/statusor.h"
#include "engine/base/status.h"
#include "engine/io/tflite/node.h"
#include "ops/window/window.h"

namespace tarn {

inline absl::StatusOr<Padding> PaddingOf(tflite::Padding padding) {
  if (padding == tflite::Padding::SAME) return Padding::kSameUpper;
  if (padding == tflite::Padding::VALID) return Padding::kValid;
  return Invalid("the padding is neither SAME nor VALID");
}

// MediaPipe's custom operators number them from 1.
inline absl::StatusOr<Padding> CustomPaddingOf(int64_t number) {
  return PaddingOf(
      static_cast<tflite::Padding>(std::clamp<int64_t>(number, 0, 3) - 1));
}

}  // namespace tarn

#endif  // TARN_OPS_WINDOW_TFLITE_H_
