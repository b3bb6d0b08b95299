#!/usr/bin/env bash
# Builds the wheel, installs it into a new environment, and runs the tests on it.
# Arguments go to pytest. PYTHON names the interpreter, and TARN_WHEEL a wheel to take as it is.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
# shellcheck source=third_party/install.sh
source "$root/third_party/install.sh"
python=${PYTHON:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$root"
if [[ -z ${TARN_WHEEL:-} ]]; then
  tools/bazel build //api/python:wheel
  TARN_WHEEL=$(tools/bazel cquery --output=files //api/python:wheel 2>/dev/null)
fi
"$python" -c 'import ensurepip' 2>/dev/null ||
  require_packages "python3-venv /usr/share/doc/python3-venv holds the wheel under test"
"$python" -m venv "$scratch"
"$scratch/bin/pip" install --quiet --disable-pip-version-check --no-compile \
  "$TARN_WHEEL" --requirement tests/onnx/requirements.txt pytest scikit-learn

cd "$scratch"
env -u PYTHONPATH bin/python -B -m pytest --quiet -p no:cacheprovider "$root/tests/api/python" "$@"
