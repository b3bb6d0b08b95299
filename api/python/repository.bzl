"""Finds Python's C headers, and the platform tag of a wheel that is built on this machine.

The headers of any version from 3.11 on give the same stable ABI. The system's come first, so that
a build does not depend on which environment is active.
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

def _platform_tag(ctx):
    """The wheel carries all libraries but glibc's and GCC's, which may be as new as they are here."""
    machine = {"amd64": "x86_64"}.get(ctx.os.arch, ctx.os.arch)
    glibc = ctx.execute(["getconf", "GNU_LIBC_VERSION"]).stdout.strip().removeprefix("glibc ")
    if not glibc:
        return "linux_" + machine
    return "manylinux_{}_{}".format("_".join(glibc.split(".")[:2]), machine)

def _python_repository_impl(ctx):
    ctx.file("platform.bzl", 'PLATFORM_TAG = "{}"\n'.format(_platform_tag(ctx)))
    ctx.symlink(_find_headers(ctx), "include")
    ctx.file("BUILD.bazel", _BUILD)

python_repository = repository_rule(implementation = _python_repository_impl, local = True)
