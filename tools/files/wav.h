// WAV files, through miniaudio, as one channel of samples.

#ifndef TARN_TOOLS_FILES_WAV_H_
#define TARN_TOOLS_FILES_WAV_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/tensor/tensor_desc.h"
#include "tools/files/file_limits.h"

namespace tarn {

inline constexpr int kLeastSampleRate = 1000;
inline constexpr int kMostSampleRate = 384000;

struct Sound {
  int rate = 0;                // In Hz.
  std::vector<float> samples;  // From -1 to 1.
  // What decoding changed, for telling the user.
  std::vector<std::string> changes;
};

bool IsWav(absl::string_view bytes);

// Resamples to `rate`, unless that is 0.
absl::StatusOr<Sound> DecodeWav(absl::string_view bytes, int rate,
                                const FileLimits& limits = {});

// `desc` must be float or i16, with one axis of samples, as in [1,N]. The
// result has the sound's length, whatever that axis asks for.
absl::StatusOr<Tensor> SoundToTensor(const Sound& sound,
                                     const TensorDesc& desc);

// Such a tensor as 16-bit samples. Floats are clipped.
absl::StatusOr<std::string> EncodeWav(const Tensor& tensor, int rate);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_WAV_H_
