workspace(name = "tarn")

load("//tests/onnx:wheel.bzl", "onnx_wheel")
load("//third_party:prefix.bzl", "prefix_repository")
load("//third_party/cross:repository.bzl", "cross_repository")

# Every library that Tarn uses. Targets reach it through //third_party alone.
prefix_repository(name = "prefix")

# The compiler and the libraries of --config=arm64, android or ios.
cross_repository(name = "cross")

# Fetched only when ONNX's node tests are built.
onnx_wheel(name = "onnx_wheel")

# Bazel's own packages load these three rule sets, and would download them. Tarn
# needs only the native rules, so stand-ins keep the build off the network.
local_repository(
    name = "bazel_skylib",
    path = "third_party/native_rules",
)

local_repository(
    name = "rules_cc",
    path = "third_party/native_rules",
)

local_repository(
    name = "rules_python",
    path = "third_party/native_rules",
)
