#!/usr/bin/env bash
# Runs the commands in an example's README, in a copy of it, against the
# unpacked archive:  example_test.sh ARCHIVE EXAMPLE [OTHER_PROGRAM]
set -euo pipefail

# shellcheck source=tests/examples/answers.sh
source tests/examples/answers.sh

tar -xzf "$1" -C "$TEST_TMPDIR"
cp -RL examples "$TEST_TMPDIR"
TARN=$(echo "$TEST_TMPDIR"/tarn-*)
export TARN
PATH=$PWD/external/tarn_jdk/bin:$PATH
cd "$TEST_TMPDIR/examples/$2"

files=(../digits/digits.onnx ../digits/seven.png)
sed -n 's/^    //p' README.md | bash -e | expect_answer "$TARN/bin/tarn" "${files[@]}"
if [[ ${3:-} ]]; then
  "$3" "${files[@]}" | expect_answer "$TARN/bin/tarn" "${files[@]}"
fi
