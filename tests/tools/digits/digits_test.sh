#!/usr/bin/env bash
# The example's command recognizes the seven. It needs nothing but the
# CLI, so a cross build runs it too, under TARN_EMULATOR.
set -euo pipefail

cd examples/digits
for threads in 1 2; do
  answer=$(${TARN_EMULATOR:+"$TARN_EMULATOR"} ../../tools/tarn run digits.onnx -i seven.png \
    --top 1 --labels labels.txt --threads "$threads")
  echo "$answer"
  [[ $answer =~ 7\ +0\.9[0-9]*\ +seven$ ]]
done
