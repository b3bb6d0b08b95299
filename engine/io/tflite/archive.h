// The zip archive at the end of a .tflite file, which holds its label files.
// TensorFlow's tools store them uncompressed, and only such entries are read,
// so that apps link no zip library.

#ifndef TARN_ENGINE_IO_TFLITE_ARCHIVE_H_
#define TARN_ENGINE_IO_TFLITE_ARCHIVE_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tarn {

absl::StatusOr<absl::string_view> FindArchivedFile(absl::string_view file,
                                                   absl::string_view name);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_ARCHIVE_H_
