// How every supported operator of a .tflite file becomes Tarn's own.

#ifndef TARN_OPS_BUILTIN_TFLITE_H_
#define TARN_OPS_BUILTIN_TFLITE_H_

#include "engine/io/tflite/importer.h"

namespace tarn {

TfliteOperators BuiltinTfliteOperators();

}  // namespace tarn

#endif  // TARN_OPS_BUILTIN_TFLITE_H_
