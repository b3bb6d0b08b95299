"""The targets of an operator family's package."""

load("//tools/rules:unity.bzl", "unity_library")

_FORMATS = ["onnx", "tflite"]

def operator_family(name, hot = ["**/*.cc"], exclude = [], **kwargs):
    """Declares NAME, a library of the package's operators and kernels, and "onnx" and "tflite".

    Those are groups of the files whose names start so, which //ops:builtin_onnx and
    //ops:builtin_tflite compile.

    Args:
      name: The package's own name.
      hot: Patterns of the files with loops in them. The rest compile for size.
      exclude: Files that another target compiles.
      **kwargs: For the library.
    """
    not_ours = exclude + [format + "*" for format in _FORMATS]
    unity_library(
        name = name,
        srcs = native.glob(hot, exclude = not_ours, allow_empty = True),
        cold_srcs = native.glob(["**/*.cc"], exclude = hot + not_ours, allow_empty = True),
        hdrs = native.glob(["**/*.h"], exclude = not_ours),
        visibility = ["//ops:users"],
        **kwargs
    )
    for format in _FORMATS:
        native.filegroup(
            name = format,
            srcs = native.glob([format + "*"], allow_empty = True),
            visibility = ["//ops:__pkg__"],
        )
