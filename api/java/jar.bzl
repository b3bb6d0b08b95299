"""Compiles Java into a jar of Java 8 bytecode, whose bytes depend on the sources alone."""

_COMMAND = """
set -e
javac=$PWD/$1 jar=$PWD/$2 output=$PWD/$3 classpath=$4 module=$5
shift 5
classes=$(mktemp -d)
trap 'rm -r "$classes"' EXIT
sources=()
for file; do
  if [[ $file == *.java ]]; then
    sources+=("$file")
  else
    resource=$classes/META-INF/${file#*/META-INF/}
    mkdir -p "${resource%/*}" && cp "$file" "$resource"
  fi
done
"$javac" -J-XX:TieredStopAtLevel=1 --release 8 -encoding UTF-8 -g -parameters -proc:none -Werror \\
  -Xlint:all,-options,-path -Xdoclint:all,-missing -cp "$classpath" -d "$classes" "${sources[@]}"
cd "$classes"
printf '%s\\n' "Manifest-Version: 1.0" "Created-By: Tarn" "Automatic-Module-Name: $module" >.manifest
"$jar" --create --file "$output" --manifest .manifest --date 2000-01-01T00:00:00Z \\
  $(find * -type f | LC_ALL=C sort)
"""

def _java_jar_impl(ctx):
    jar = ctx.actions.declare_file(ctx.label.name + ".jar")
    arguments = ctx.actions.args()
    arguments.add_all([ctx.file._javac, ctx.file._jar, jar])
    arguments.add_joined(ctx.files.deps, join_with = ":", omit_if_empty = False)
    arguments.add(ctx.attr.module)
    arguments.add_all(ctx.files.srcs)
    ctx.actions.run_shell(
        command = _COMMAND,
        arguments = [arguments],
        inputs = ctx.files.srcs + ctx.files.deps + [ctx.file._javac, ctx.file._jar, ctx.file._release],
        outputs = [jar],
        mnemonic = "JavaJar",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([jar]), runfiles = ctx.runfiles([jar]))]

java_jar = rule(
    implementation = _java_jar_impl,
    attrs = {
        "deps": attr.label_list(allow_files = [".jar"], doc = "The class path."),
        "module": attr.string(mandatory = True, doc = "The jar's name as a Java module."),
        "srcs": attr.label_list(allow_files = True, doc = "Sources, and files under a META-INF."),
        "_jar": attr.label(default = "@tarn_jdk//:bin/jar", allow_single_file = True),
        "_javac": attr.label(default = "@tarn_jdk//:bin/javac", allow_single_file = True),
        # It names the JDK's version, so an upgrade compiles again.
        "_release": attr.label(default = "@tarn_jdk//:release", allow_single_file = True),
    },
)
