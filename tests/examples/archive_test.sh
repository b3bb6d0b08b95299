#!/usr/bin/env bash
# Checks that the release archive stands on its own:  archive_test.sh ARCHIVE
set -euo pipefail

fail() {
  echo "$*" >&2
  exit 1
}

if TZ=UTC tar -tvzf "$1" --numeric-owner | grep -v ' 0/0 .* 2000-01-01 00:00 '; then
  fail "those entries tell who built the archive, or when"
fi
tar -xzf "$1" -C "$TEST_TMPDIR"
cd "$TEST_TMPDIR"
mv tarn-*-linux-* moved
root=$(pwd -P)/moved

# The loader takes nothing from this machine but the C and C++ runtimes.
for file in "$root/bin/tarn" $(find "$root/lib" -name '*.so*'); do
  if ldd "$file" | grep -F '=>' | grep -vF "=> $root/" |
    grep -vE '^\s*lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+)\.so'; then
    fail "$file needs those from outside the archive"
  fi
  [[ $(readelf --sections "$file") != *.symtab* ]] || fail "$file is not stripped"
done
for file in LICENSE NOTICE \
  licenses/{abseil,cli11,cpuinfo,flatbuffers,highway,json,lib{jpeg_turbo,spng,zip},protobuf,xnnpack,xxhash,zlib}.txt; do
  [[ -s $root/$file ]] || fail "$file is missing"
done

for file in "$root"/lib/libtarn{,_jni}.so; do
  if readelf --segments --wide "$file" | grep LOAD | grep -vE '0x(4000|10000)$'; then
    fail "$file is not aligned for pages of 16 KB"
  fi
done

# Swift imports the header as a Clang module.
printf '%s\n' '#pragma clang module import Tarn' 'int puts(const char*);' \
  'int main(void) { return puts(tarn_version()) < 0; }' >version.c
clang-19 -Werror -fmodules -fmodules-cache-path=modules -I "$root/include" -c version.c

export PKG_CONFIG_PATH=$root/lib/pkgconfig
read -ra flags < <(pkg-config --static --libs tarn)
gcc version.o -o version "${flags[@]/#-ltarn/-l:libtarn.a}"
[[ $(ldd version) != *libtarn* ]] || fail "the static program needs libtarn.so"
[[ $(./version) == "$(pkg-config --modversion tarn)" ]] || fail "the versions differ"
