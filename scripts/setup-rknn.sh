#!/bin/sh
# Installs Rockchip's compiler into .venv-rknn. It wants NumPy 1 and older releases of onnx and protobuf, so
# it cannot share .venv.
set -eu
cd "$(dirname "$0")/.."
environment=.venv-rknn

if ! "$environment/bin/python" -c '' 2>/dev/null; then
  echo "Creating $environment"
  python3 -m venv "$environment"
fi

if ! "$environment/bin/python" -c 'from importlib.metadata import version as v; v("rknn-toolkit2")' 2>/dev/null; then
  echo "Installing rknn-toolkit2"
  "$environment/bin/python" -m pip install --quiet 'protobuf<=4.25.4' 'numpy<=1.26.4' 'onnx<=1.18' \
    'setuptools<80' psutil ruamel.yaml scipy tqdm opencv-python-headless fast-histogram onnxruntime torch
  # Its own list of requirements pins more than it needs.
  "$environment/bin/python" -m pip install --quiet --no-deps 'rknn-toolkit2==2.5.0'
fi
