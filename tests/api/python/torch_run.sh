#!/usr/bin/env bash
# Builds the wheel, and runs on it the tests that need PyTorch, with that of tools/python.
# Arguments, such as -k segnet, go to unittest and select among the tests of tarn.torch alone.
# TARN_WHEEL names a wheel to take as it is.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [[ -z ${TARN_WHEEL:-} ]]; then
  tools/bazel build //api/python:wheel
  TARN_WHEEL=$(tools/bazel cquery --output=files //api/python:wheel 2>/dev/null)
fi
tools/python -m zipfile --extract "$TARN_WHEEL" "$scratch"
# Tests that lack a package are skipped, which here would look like success.
tools/python -c 'import onnx, onnxruntime, torch'
PYTHONPATH=$scratch tools/python -B -m unittest discover \
  --start-directory tests/api/python --pattern 'torch_*_test.py' "$@"
if (($# == 0)); then
  tools/python -m pip install --quiet --disable-pip-version-check --target "$scratch/.runner" pytest
  PYTHONPATH=$scratch:$scratch/.runner tools/python -B -m pytest --quiet -p no:cacheprovider \
    tests/api/python/neighbours_test.py
fi
