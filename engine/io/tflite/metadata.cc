#include "engine/io/tflite/metadata.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/tflite/archive.h"
#include "engine/io/tflite/lists.h"
#include "proto/tflite_metadata_generated.h"

namespace tarn {
namespace {

constexpr absl::string_view kMetadataName = "TFLITE_METADATA";
constexpr int64_t kMaxLabels = 1 << 20;

void ReadProperties(const tflite::ModelMetadata& stated, Metadata& metadata) {
  for (const auto& [key, text] : {std::pair("name", stated.name()),
                                  {"description", stated.description()},
                                  {"version", stated.version()},
                                  {"author", stated.author()},
                                  {"license", stated.license()}}) {
    if (tflite::Text(text).empty()) continue;
    metadata.properties[key] = std::string(tflite::Text(text));
  }
}

std::vector<float> FractionsOfWhite(const flatbuffers::Vector<float>* levels) {
  std::vector<float> fractions;
  for (const float level : tflite::Each(levels)) {
    fractions.push_back(level / 255);
  }
  return fractions;
}

absl::Status ReadNormalization(const tflite::SubGraphMetadata& stated,
                               Metadata& metadata) {
  for (const tflite::TensorMetadata* input : tflite::Each(stated.inputs())) {
    for (const tflite::ProcessUnit* unit :
         tflite::Each(input->process_units())) {
      const auto* options = unit->options_as_NormalizationOptions();
      if (options == nullptr) continue;
      Preprocessing read = {
          .mean = FractionsOfWhite(options->mean()),
          .deviation = FractionsOfWhite(options->deviation())};
      TARN_RETURN_IF_ERROR(
          WithContext(read.Check(), "the normalization is ignored"));
      metadata.preprocessing = std::move(read);
      return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

// One on each line. An empty line keeps its place, unless it is at the end.
absl::StatusOr<std::vector<std::string>> SplitLabels(
    absl::StatusOr<absl::string_view> file) {
  TARN_ASSIGN_OR_RETURN(absl::string_view text, std::move(file));
  text = absl::StripTrailingAsciiWhitespace(
      absl::StripPrefix(text, "\xef\xbb\xbf"));
  if (std::ranges::count(text, '\n') >= kMaxLabels) {
    return Invalid("it has more than ", kMaxLabels, " lines");
  }
  std::vector<std::string> labels;
  if (text.empty()) return labels;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    labels.emplace_back(absl::StripAsciiWhitespace(line));
  }
  return labels;
}

absl::Status ReadLabels(const tflite::SubGraphMetadata& stated,
                        const TfliteFile& file, Metadata& metadata) {
  using enum tflite::AssociatedFileType;
  for (const tflite::TensorMetadata* output : tflite::Each(stated.outputs())) {
    for (const tflite::AssociatedFile* entry :
         tflite::Each(output->associated_files())) {
      if (entry->type() != TENSOR_AXIS_LABELS &&
          entry->type() != TENSOR_VALUE_LABELS) {
        continue;
      }
      const absl::string_view name = tflite::Text(entry->name());
      auto labels = SplitLabels(FindArchivedFile(file.bytes()->chars(), name));
      if (labels.ok()) metadata.labels = std::move(*labels);
      return WithContext(
          labels.status(),
          absl::StrCat("the label file ", Quote(name), " is ignored"));
    }
  }
  return absl::OkStatus();
}

// Null if there is none.
absl::StatusOr<const tflite::ModelMetadata*> FindMetadata(
    const TfliteFile& file) {
  for (const tflite::Metadata* entry : tflite::Each(file.model().metadata())) {
    if (tflite::Text(entry->name()) != kMetadataName) continue;
    const absl::string_view bytes = file.BufferAt(entry->buffer()).value_or("");
    flatbuffers::Verifier verifier(
        reinterpret_cast<const uint8_t*>(bytes.data()),
        std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
    if (!tflite::VerifyModelMetadataBuffer(verifier)) {
      return Invalid("the metadata is damaged, and is ignored");
    }
    return tflite::GetModelMetadata(bytes.data());
  }
  return nullptr;
}

}  // namespace

void ReadTfliteMetadata(const TfliteFile& file, Metadata& metadata,
                        std::vector<std::string>& warnings) {
  const auto warn = [&](const absl::Status& status) {
    if (!status.ok()) warnings.emplace_back(status.message());
  };
  const absl::StatusOr<const tflite::ModelMetadata*> stated =
      FindMetadata(file);
  warn(stated.status());
  if (stated.value_or(nullptr) == nullptr) return;
  ReadProperties(**stated, metadata);
  if (tflite::Length((*stated)->subgraphs()) == 0) return;
  const tflite::SubGraphMetadata& main = *(*stated)->subgraphs()->Get(0);
  warn(ReadNormalization(main, metadata));
  warn(ReadLabels(main, file, metadata));
}

}  // namespace tarn
