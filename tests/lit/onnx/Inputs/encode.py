"""Writes a model in ONNX's text syntax as an ONNX file, to standard output."""

import sys
from pathlib import Path

import onnx.parser

sys.stdout.buffer.write(onnx.parser.parse_model(Path(sys.argv[1]).read_text()).SerializeToString())
