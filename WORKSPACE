workspace(name = "tarn")

load("//third_party:prefix.bzl", "prefix_repository")

# Every library that Tarn uses. Targets reach it through //third_party alone.
prefix_repository(name = "prefix")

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
