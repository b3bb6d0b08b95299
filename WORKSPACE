workspace(name = "tarn")

load("//:repositories.bzl", "tarn_repositories")
load("//tests/onnx:wheel.bzl", "onnx_wheel")

tarn_repositories(offline = True)

# Fetched only when ONNX's node tests are built.
onnx_wheel(name = "onnx_wheel")
