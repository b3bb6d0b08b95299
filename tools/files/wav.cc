#include "tools/files/wav.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "engine/base/status.h"
#include "miniaudio.h"

namespace tarn {
namespace {

// The encoder goes back to fill in the header's sizes.
struct SeekableString {
  std::string bytes;
  size_t position = 0;
};

ma_result WriteToString(ma_encoder* encoder, const void* data, size_t size,
                        size_t* written) {
  auto& file = *static_cast<SeekableString*>(encoder->pUserData);
  file.bytes.replace(file.position, size, static_cast<const char*>(data), size);
  file.position += * written = size;
  return MA_SUCCESS;
}

ma_result SeekInString(ma_encoder* encoder, ma_int64 offset,
                       ma_seek_origin origin) {
  auto& file = *static_cast<SeekableString*>(encoder->pUserData);
  file.position = (origin == ma_seek_origin_start ? 0 : file.position) + offset;
  return file.position <= file.bytes.size() ? MA_SUCCESS : MA_BAD_SEEK;
}

// The last axis that is not 1, if all the others may be.
absl::StatusOr<size_t> TimeAxis(DimsView dims) {
  size_t axis = dims.size();
  while (axis > 1 && dims[axis - 1] == 1) --axis;
  if (axis > 0 && std::ranges::all_of(dims.first(axis - 1), [](int64_t dim) {
        return MayEqual(dim, 1);
      })) {
    return axis - 1;
  }
  return Invalid("a sound needs a shape such as [N] or [1,N], not ",
                 ToString(dims));
}

absl::Status CheckHoldsSamples(DType dtype) {
  if (IsFloat(dtype) || dtype == DType::kI16) return absl::OkStatus();
  return Invalid("a sound needs a float type or i16, not ", Name(dtype));
}

int16_t ToPcm(double sample) {
  return static_cast<int16_t>(
      std::isnan(sample)
          ? 0
          : std::clamp(std::round(sample * 32768), -32768.0, 32767.0));
}

}  // namespace

bool IsWav(absl::string_view bytes) {
  return bytes.size() >= 12 &&
         (absl::StartsWith(bytes, "RIFF") || absl::StartsWith(bytes, "RF64")) &&
         bytes.substr(8, 4) == "WAVE";
}

absl::StatusOr<Sound> DecodeWav(absl::string_view bytes, int rate,
                                const FileLimits& limits) {
  ma_decoder_config config = ma_decoder_config_init(ma_format_f32, 1, rate);
  config.encodingFormat = ma_encoding_format_wav;
  config.channelMixMode = ma_channel_mix_mode_simple;
  config.resampling.linear.lpfOrder = MA_MAX_FILTER_ORDER;
  ma_decoder decoder;
  if (const ma_result result =
          ma_decoder_init_memory(bytes.data(), bytes.size(), &config, &decoder);
      result != MA_SUCCESS) {
    return Invalid("cannot decode the WAV file: ",
                   ma_result_description(result));
  }
  const absl::Cleanup close = [&] { ma_decoder_uninit(&decoder); };
  Sound sound{.rate = static_cast<int>(decoder.outputSampleRate)};
  if (decoder.converter.channelsIn > 1) {
    sound.changes.push_back(
        absl::StrCat(decoder.converter.channelsIn, " channels averaged"));
  }
  if (decoder.converter.sampleRateIn != decoder.outputSampleRate) {
    sound.changes.push_back(
        absl::StrCat("resampled from ", decoder.converter.sampleRateIn, " Hz"));
  }
  // The header's length is not trusted: a recording from a pipe has none.
  float block[4096];
  for (ma_uint64 count = std::size(block); count == std::size(block);) {
    ma_decoder_read_pcm_frames(&decoder, block, std::size(block), &count);
    sound.samples.insert(sound.samples.end(), block, block + count);
    if (std::ssize(sound.samples) > limits.max_inflated_bytes / 4) {
      return PastLimit("max_inflated_bytes", "the sound takes more than ",
                       limits.max_inflated_bytes, " bytes");
    }
  }
  if (sound.samples.empty()) return Invalid("the WAV file holds no samples");
  return sound;
}

absl::StatusOr<Tensor> SoundToTensor(const Sound& sound,
                                     const TensorDesc& desc) {
  TARN_RETURN_IF_ERROR(CheckHoldsSamples(desc.dtype));
  Dims dims = desc.shape.value_or(Dims(2, kOpenDim));
  TARN_ASSIGN_OR_RETURN(const size_t axis, TimeAxis(dims));
  std::ranges::fill(dims, 1);
  dims[axis] = std::ssize(sound.samples);
  TARN_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(desc.dtype, dims));
  VisitDType(desc.dtype, [&]<class T>(T) {
    std::ranges::transform(
        sound.samples, tensor.mutable_data<T>(), [](float sample) {
          return static_cast<T>(IsFloat(kDTypeOf<T>)
                                    ? sample
                                    : static_cast<float>(ToPcm(sample)));
        });
  });
  return tensor;
}

absl::StatusOr<std::string> EncodeWav(const Tensor& tensor, int rate) {
  TARN_RETURN_IF_ERROR(CheckHoldsSamples(tensor.dtype()));
  TARN_RETURN_IF_ERROR(TimeAxis(tensor.dims()).status());
  const double full_scale = IsFloat(tensor.dtype()) ? 1 : 32768;
  std::vector<int16_t> samples(tensor.size());
  for (int64_t i = 0; i < std::ssize(samples); ++i)
    samples[i] = ToPcm(tensor.DoubleAt(i) / full_scale);

  const ma_encoder_config config =
      ma_encoder_config_init(ma_encoding_format_wav, ma_format_s16, 1, rate);
  SeekableString file;
  ma_encoder encoder;
  ma_result result =
      ma_encoder_init(WriteToString, SeekInString, &file, &config, &encoder);
  if (result == MA_SUCCESS) {
    if (!samples.empty())
      result = ma_encoder_write_pcm_frames(&encoder, samples.data(),
                                           samples.size(), nullptr);
    ma_encoder_uninit(&encoder);
  }
  if (result != MA_SUCCESS)
    return Invalid("cannot encode the WAV file: ",
                   ma_result_description(result));
  return std::move(file.bytes);
}

}  // namespace tarn
