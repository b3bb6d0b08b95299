// Small ONNX models, written out in a test.
//
//   onnx::Model model = ModelOf(GraphOf({Input("x", {2})},
//                                       {NodeOf("y = Relu x")}, "y"));

#ifndef TARN_TESTS_ENGINE_IO_ONNX_WRITER_H_
#define TARN_TESTS_ENGINE_IO_ONNX_WRITER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "api/tarn.h"
#include "proto/onnx.pb.h"

namespace tarn::test {

inline constexpr int kOnnxF32 = 1;
inline constexpr int kOnnxI64 = 7;
inline constexpr int kOnnxBool = 9;
inline constexpr int kOnnxF16 = 10;

// An open dimension is named "n".
onnx::ValueInfo Input(const std::string& name, DimsView dims,
                      int type = kOnnxF32);

// With raw data.
onnx::Tensor Initializer(const std::string& name, const Tensor& value);

onnx::Attribute IntAttribute(const std::string& name, int64_t value);
onnx::Attribute IntsAttribute(const std::string& name, DimsView values);
onnx::Attribute FloatAttribute(const std::string& name, float value);
onnx::Attribute FloatsAttribute(const std::string& name,
                                const std::vector<float>& values);
onnx::Attribute StringAttribute(const std::string& name,
                                const std::string& value);
onnx::Attribute GraphAttribute(const std::string& name,
                               const onnx::Graph& value);

// From "OUTPUT... = [DOMAIN:]TYPE INPUT...", where "_" is one left out.
onnx::Node NodeOf(const std::string& text,
                  const std::vector<onnx::Attribute>& attributes = {});

// Spaces separate the outputs.
onnx::Graph GraphOf(const std::vector<onnx::ValueInfo>& inputs,
                    const std::vector<onnx::Node>& nodes,
                    const std::string& outputs,
                    const std::vector<onnx::Tensor>& initializers = {});

onnx::Model ModelOf(const onnx::Graph& graph, int64_t opset = 21);

// Adds version 1 of `domain` to the model's opsets.
void ImportDomain(const std::string& domain, onnx::Model& model);

// Writes a file in the test's own folder, and gives its path.
std::string WriteFile(const std::string& name, const std::string& contents);

absl::StatusOr<Model> Load(const onnx::Model& model,
                           const LoadOptions& options = {});

// Plans for these inputs, and runs.
absl::StatusOr<std::vector<Tensor>> Evaluate(const absl::StatusOr<Model>& model,
                                             const std::vector<Tensor>& inputs);

}  // namespace tarn::test

#endif  // TARN_TESTS_ENGINE_IO_ONNX_WRITER_H_
