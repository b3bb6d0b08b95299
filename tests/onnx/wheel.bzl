"""Fetches one Python wheel with pip, for the data that it holds."""

def _wheel_repository_impl(ctx):
    pip = ctx.which("pip3") or ctx.which("pip")
    if not pip:
        fail("{} is fetched with pip. On Debian: apt install python3-pip".format(ctx.attr.requirement))
    ctx.file("requirements.txt", "{} --hash=sha256:{}\n".format(ctx.attr.requirement, ctx.attr.sha256))

    # The same file on every machine, so that one checksum serves. None of its code is run.
    result = ctx.execute([pip, "download", "--quiet", "--no-deps", "--only-binary=:all:"] + [
        "--platform=" + ctx.attr.platform,
        "--python-version=" + ctx.attr.python_version,
        "--require-hashes",
        "--requirement=requirements.txt",
    ])
    if result.return_code != 0:
        fail("pip could not fetch {}:\n{}".format(ctx.attr.requirement, result.stderr))
    ctx.file("BUILD.bazel", """
filegroup(name = "wheel", srcs = glob(["*.whl"]), visibility = ["//visibility:public"])
""")

wheel_repository = repository_rule(
    implementation = _wheel_repository_impl,
    attrs = {
        "platform": attr.string(mandatory = True),
        "python_version": attr.string(mandatory = True),
        "requirement": attr.string(mandatory = True),
        "sha256": attr.string(mandatory = True),
    },
)

def onnx_wheel(name):
    """ONNX's package, which holds its node tests."""
    wheel_repository(
        name = name,
        platform = "manylinux_2_28_x86_64",
        python_version = "3.12",
        requirement = "onnx==1.22.0",
        sha256 = "955e02e1f6d385b53d52f9cd7b9cdf5caf417c300bcfe3c64c6d542be763845b",
    )
