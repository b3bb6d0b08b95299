// Writes .tflite files, sound or not, from the schema's own structs.

#ifndef TARN_TESTS_TFLITE_WRITER_H_
#define TARN_TESTS_TFLITE_WRITER_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/tensor/tensor.h"
#include "proto/tflite_generated.h"

namespace tarn::test {

using Indices = std::vector<int32_t>;

// `file` must have passed the verifier.
std::unique_ptr<tflite::ModelT> UnpackTflite(const std::string& file);
std::string PackTflite(const tflite::ModelT& model);

class TfliteWriter {
 public:
  TfliteWriter();

  tflite::ModelT& model() { return model_; }
  // The one that is being written, which is the last.
  tflite::SubGraphT& subgraph() { return *model_.subgraphs.back(); }
  void StartSubgraph();

  // These give the tensor's index. All are f32, but for a constant of i32.
  int32_t Input(const std::string& name, const Indices& shape);
  int32_t Output(const std::string& name);
  int32_t Inner(const std::string& name);
  int32_t Constant(const Tensor& value);

  tflite::OperatorT& Add(tflite::BuiltinOperator code, const Indices& inputs,
                         const Indices& outputs);
  template <class Options>
  void Add(tflite::BuiltinOperator code, const Indices& inputs,
           const Indices& outputs, Options options) {
    Add(code, inputs, outputs).builtin_options.Set(std::move(options));
  }
  void AddCustom(const std::string& code, const Indices& inputs,
                 const Indices& outputs);

  std::string File() const { return PackTflite(model_); }

 private:
  tflite::ModelT model_;
};

}  // namespace tarn::test

#endif  // TARN_TESTS_TFLITE_WRITER_H_
