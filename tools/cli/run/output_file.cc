#include "tools/cli/run/output_file.h"

#include "absl/strings/match.h"
#include "tools/files/file_io.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"
#include "tools/files/picture_tensor.h"
#include "tools/files/png.h"
#include "tools/files/wav.h"

namespace tarn {
namespace {

absl::StatusOr<std::string> EncodeMedium(const NamedTensor& output,
                                         const Workload& workload,
                                         const std::string& path) {
  const auto quantization = FindQuantization(
      workload.model().metadata().output_quantization, output.name);
  TARN_ASSIGN_OR_RETURN(const Tensor real,
                        RealValues(output.tensor, quantization));
  if (absl::EndsWithIgnoreCase(path, ".png")) {
    TARN_ASSIGN_OR_RETURN(const Picture picture,
                          TensorToPicture(real, workload.preprocessing()));
    return EncodePng(picture);
  }
  if (workload.sample_rate() == 0) {
    return Invalid(
        "the model does not state its sample rate; give it with --sample-rate");
  }
  return EncodeWav(real, workload.sample_rate());
}

absl::StatusOr<std::string> Encode(absl::Span<const NamedTensor> outputs,
                                   const Workload& workload,
                                   const std::string& path) {
  if (absl::EndsWithIgnoreCase(path, ".npz")) return EncodeNpz(outputs);
  if (outputs.size() != 1) {
    return Invalid("a ", path.substr(path.rfind('.')),
                   " file holds one tensor, but there are ", outputs.size(),
                   " outputs; write a .npz file, or pick one with --output");
  }
  if (NamesArrayFile(path)) return EncodeNpy(outputs[0].tensor);
  absl::StatusOr<std::string> bytes = EncodeMedium(outputs[0], workload, path);
  if (!bytes.ok())
    return WithContext(bytes.status(), "output " + Quote(outputs[0].name));
  return bytes;
}

}  // namespace

bool NamesArrayFile(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".npy") ||
         absl::EndsWithIgnoreCase(path, ".npz");
}

bool NamesOutputFile(const std::string& path) {
  return NamesArrayFile(path) || absl::EndsWithIgnoreCase(path, ".png") ||
         absl::EndsWithIgnoreCase(path, ".wav");
}

absl::StatusOr<Tensor> RealValues(const Tensor& stored,
                                  std::optional<Quantization> quantization) {
  if (!quantization) return stored;
  TARN_ASSIGN_OR_RETURN(Tensor real,
                        Tensor::Allocate(DType::kF32, stored.dims()));
  for (int64_t i = 0, size = stored.size(); i < size; ++i) {
    real.mutable_data<float>()[i] =
        static_cast<float>(stored.DoubleAt(i) - quantization->zero_point) *
        quantization->scale;
  }
  return real;
}

absl::Status SaveOutputs(absl::Span<const NamedTensor> outputs,
                         const Workload& workload, const std::string& path) {
  TARN_ASSIGN_OR_RETURN(const std::string bytes,
                        Encode(outputs, workload, path));
  return WriteFileAtomically(path, bytes);
}

}  // namespace tarn
