#include "engine/io/foreign_file.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tarn {
namespace {

// What to do next, by what was wanted. A null one has nothing to say.
struct Advice {
  const char* for_model = nullptr;
  const char* for_tensor = nullptr;
  const char* for_labels = nullptr;
};

constexpr Advice Always(const char* advice) { return {advice, advice, advice}; }

constexpr char kSaveArrays[] = "save the tensors with numpy.savez";
constexpr char kWriteLabels[] = "write the labels as text, one on each line";
constexpr char kModelFirst[] = "the model goes first: tarn run MODEL -i FILE";

constexpr Advice kUnpack = Always("unpack it");
constexpr Advice kDownload =
    Always("download the file itself, not the page about it");
constexpr Advice kFromTorch = {"export the model with torch.onnx.export",
                               kSaveArrays, kWriteLabels};
constexpr Advice kFromPython = {"export the model to ONNX", kSaveArrays,
                                kWriteLabels};
constexpr Advice kOtherModel = {"convert it to ONNX", kModelFirst,
                                kWriteLabels};
constexpr Advice kData = {kModelFirst, kSaveArrays, kWriteLabels};
constexpr Advice kPicture = {kModelFirst, "convert it to PNG or JPEG",
                             kWriteLabels};

struct Kind {
  const char* name;
  Advice advice;
};

struct Signature {
  size_t offset;
  absl::string_view magic;
  Kind kind;
};

constexpr Kind kPickle = {"a Python pickle", kFromPython};
constexpr Kind kTiff = {"a TIFF picture", kPicture};
constexpr Kind kHeif = {"a HEIF picture", kPicture};

constexpr Signature kSignatures[] = {
    {0,
     "\x80\x02",
     {"a Python pickle, such as a PyTorch checkpoint", kFromTorch}},
    {0, "\x80\x03", kPickle},
    {0, "\x80\x04", kPickle},
    {0, "\x80\x05", kPickle},
    {0, "\x89TARN", {"a .tarn model", kOtherModel}},
    {4,
     "TFL3",
     {"a TensorFlow Lite model",
      {"convert it with `tarn convert`", kModelFirst, kWriteLabels}}},
    {4,
     "ORTM",
     {"in ONNX Runtime's own format",
      {"use the .onnx file it came from", kModelFirst, kWriteLabels}}},
    {0, "\x89HDF", {"an HDF5 file, such as a Keras model", kFromPython}},
    {0, "GGUF", {"a GGUF file", kFromPython}},
    {8,
     "{\"",
     {"a safetensors file, which holds weights but no graph", kFromPython}},
    {0, "\x1f\x8b", {"compressed with gzip", kUnpack}},
    {0, "BZh", {"compressed with bzip2", kUnpack}},
    {0, "\xfd\x37zXZ", {"compressed with xz", kUnpack}},
    {0, "\x28\xb5\x2f\xfd", {"compressed with Zstandard", kUnpack}},
    {0, "7z\xbc\xaf", {"a 7-Zip archive", kUnpack}},
    {257, "ustar", {"a tar archive", kUnpack}},
    {0, "\x93NUMPY", {"a NumPy array", kData}},
    {0, "MATLAB ", {"a MATLAB file", kData}},
    {8, "WAVEfmt", {"a WAV recording", kData}},
    {0, "\x89PNG", {"a PNG picture", kData}},
    {0, "\xff\xd8\xff", {"a JPEG picture", kData}},
    {0, "GIF8", {"a GIF picture", kPicture}},
    {8, "WEBPVP8", {"a WebP picture", kPicture}},
    {0, "II*", kTiff},
    {0, {"MM\0*", 4}, kTiff},
    {4, "ftyphei", kHeif},
    {4, "ftypmif1", kHeif},
    {4, "ftypavi", {"an AVIF picture", kPicture}},
    {4,
     "ftyp",
     {"a video",
      {kModelFirst, "save its frames as PNG or JPEG", kWriteLabels}}},
    {4, "JXL ", {"a JPEG XL picture", kPicture}},
    {4, "jP  ", {"a JPEG 2000 picture", kPicture}},
    {0, "BM", {"a BMP picture", kPicture}},
    {0, "P5\n", {"a PGM picture", kPicture}},
    {0, "P6\n", {"a PPM picture", kPicture}},
};

bool IsText(absl::string_view head) {
  return std::all_of(head.begin(), head.end(), [](unsigned char c) {
    return c >= ' ' || absl::ascii_isspace(c);
  });
}

std::optional<Kind> KindOfText(absl::string_view head, WantedFile wanted) {
  const std::string text =
      absl::AsciiStrToLower(absl::StripLeadingAsciiWhitespace(
          absl::StripPrefix(head, "\xef\xbb\xbf")));
  if (absl::StartsWith(text, "version https://git-lfs")) {
    return Kind{"a Git LFS pointer",
                Always("fetch the real file with `git lfs pull`")};
  }
  if (absl::StartsWith(text, "<")) {
    if (absl::StrContains(text, "<html") ||
        absl::StrContains(text, "<!doctype html")) {
      return Kind{"an HTML page", kDownload};
    }
    if (absl::StrContains(text, "<svg")) {
      return Kind{"an SVG drawing", kPicture};
    }
    if (absl::StrContains(text, "<error><code>")) {
      return Kind{"a server's error message",
                  Always("download the file again")};
    }
  }
  if (wanted == WantedFile::kLabels) return std::nullopt;
  return Kind{"text", {.for_tensor = "save the numbers with numpy.save"}};
}

// The head of a zip archive holds the name of its first entry.
Kind KindOfArchive(absl::string_view head) {
  if (absl::StrContains(head, "data.pkl")) {
    return {"a PyTorch checkpoint", kFromTorch};
  }
  if (absl::StrContains(head, ".tflite")) {
    return {"a zip archive of .tflite models", kUnpack};
  }
  if (absl::StrContains(head, ".npy")) return {"a NumPy archive", kData};
  return {"a zip archive",
          {"unpack it, or if it is a PyTorch checkpoint, export the model with "
           "torch.onnx.export",
           kUnpack.for_tensor, kUnpack.for_labels}};
}

// The IR version, then the producer's name or the graph.
bool StartsLikeOnnx(absl::string_view head) {
  return head.size() > 2 && head[0] == '\x08' &&
         (head[2] == '\x12' || head[2] == '\x3a');
}

std::optional<Kind> KindOf(absl::string_view head, WantedFile wanted) {
  if (absl::StartsWith(head, "%PDF-")) return Kind{"a PDF document", {}};
  if (IsText(head)) return KindOfText(head, wanted);
  if (absl::StartsWith(head, "PK\x03\x04")) return KindOfArchive(head);
  if (StartsLikeOnnx(head)) {
    // Where a model was wanted, its reader knows better what is wrong.
    if (wanted == WantedFile::kModel) return std::nullopt;
    return Kind{"an ONNX model", kOtherModel};
  }
  for (const auto& [offset, magic, kind] : kSignatures) {
    if (absl::StartsWith(absl::ClippedSubstr(head, offset), magic)) return kind;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> DescribeForeignFile(absl::string_view contents,
                                               WantedFile wanted) {
  const std::optional<Kind> kind = KindOf(contents.substr(0, 512), wanted);
  if (!kind) return std::nullopt;
  const char* advice = wanted == WantedFile::kModel ? kind->advice.for_model
                       : wanted == WantedFile::kTensor
                           ? kind->advice.for_tensor
                           : kind->advice.for_labels;
  if (advice == nullptr) return kind->name;
  return absl::StrCat(kind->name, "; ", advice);
}

}  // namespace tarn
