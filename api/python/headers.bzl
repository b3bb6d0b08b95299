"""Finds Python's C headers. Those of any version from 3.11 on give the same stable ABI.

The system's come first, so that a build does not depend on which environment is active.
"""

_BUILD = """
cc_library(
    name = "headers",
    hdrs = glob(["include/**/*.h"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

def _find_headers(ctx):
    for minor in range(11, 30):
        folder = ctx.path("/usr/include/python3.{}".format(minor))
        if folder.get_child("Python.h").exists:
            return folder
    result = ctx.execute(["python3", "-c", "import sysconfig; print(sysconfig.get_path('include'))"])
    folder = ctx.path(result.stdout.strip() or "/")
    if not folder.get_child("Python.h").exists:
        fail("Tarn's Python module needs the headers of Python 3.11 or later: apt install python3-dev")
    return folder

def _python_repository_impl(ctx):
    ctx.symlink(_find_headers(ctx), "include")
    ctx.file("BUILD.bazel", _BUILD)

python_repository = repository_rule(implementation = _python_repository_impl, local = True)
