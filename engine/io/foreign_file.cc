#include "engine/io/foreign_file.h"

#include <algorithm>
#include <cstddef>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace tarn {
namespace {

struct Signature {
  size_t offset;
  absl::string_view magic;
  absl::string_view description;
};

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs",
     "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {0, "PK\x03\x04",
     "a zip archive, such as a PyTorch checkpoint; export the model with "
     "torch.onnx.export"},
    {0, "\x80\x02",
     "a Python pickle, such as a PyTorch checkpoint; export the model with "
     "torch.onnx.export"},
    {0, "\x80\x03", "a Python pickle; export the model to ONNX"},
    {0, "\x80\x04", "a Python pickle; export the model to ONNX"},
    {0, "\x80\x05", "a Python pickle; export the model to ONNX"},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX"},
    {4, "ORTM",
     "in ONNX Runtime's own format; use the .onnx file it came from"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; export it to ONNX"},
    {0, "GGUF", "a GGUF file"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x89PNG", "a PNG picture"},
    {0, "\xff\xd8\xff", "a JPEG picture"},
};

bool IsText(absl::string_view head) {
  return std::all_of(head.begin(), head.end(), [](unsigned char c) {
    return c >= ' ' || absl::ascii_isspace(c);
  });
}

}  // namespace

std::optional<absl::string_view> DescribeForeignFile(
    absl::string_view contents) {
  const absl::string_view head = contents.substr(0, 512);
  const auto has = [&](size_t offset, absl::string_view magic) {
    return absl::StartsWith(absl::ClippedSubstr(head, offset), magic);
  };
  for (const Signature& signature : kSignatures) {
    if (has(signature.offset, signature.magic)) return signature.description;
  }
  if (IsText(head)) {
    const std::string lower = absl::AsciiStrToLower(head);
    if (absl::StrContains(lower, "<html") ||
        absl::StrContains(lower, "<!doctype html")) {
      return "an HTML page; download the file itself, not the page about it";
    }
    return "text";
  }
  if (has(8, "{\"")) {
    return "a safetensors file, which holds weights but no graph; export the "
           "model to ONNX";
  }
  return std::nullopt;
}

}  // namespace tarn
