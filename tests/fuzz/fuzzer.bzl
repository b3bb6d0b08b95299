"""A libFuzzer target."""

def cc_fuzzer(name, deps):
    """Makes a fuzzer of NAME.cc.

    Only --config=asan can link the program. Its code is a library, so that every
    configuration compiles and lints it.

    Args:
      name: The program's name.
      deps: What NAME.cc includes.
    """
    native.cc_library(
        name = name + "_code",
        srcs = [name + ".cc"],
        deps = deps + [":libfuzzer"],
        alwayslink = True,
    )
    native.cc_binary(
        name = name,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [name + "_code"],
    )
