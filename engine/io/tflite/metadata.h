// What TensorFlow Lite's metadata says of a model, in Tarn's own terms.

#ifndef TARN_ENGINE_IO_TFLITE_METADATA_H_
#define TARN_ENGINE_IO_TFLITE_METADATA_H_

#include <string>
#include <vector>

#include "engine/graph/metadata.h"
#include "engine/io/tflite/file.h"

namespace tarn {

// Adds its name, author and the like, the normalization of the first input
// that has one, and the labels of the first output that has some. A model runs
// without them, so what is damaged only gives a warning.
void ReadTfliteMetadata(const TfliteFile& file, Metadata& metadata,
                        std::vector<std::string>& warnings);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_METADATA_H_
