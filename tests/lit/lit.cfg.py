# ruff: noqa: F821 (lit provides `config`)
import os
import sys

import lit.formats

config.name = "faltung"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".onnxtxt"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join([*config.tool_folders, os.environ["PATH"]])
config.environment.update({name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")})
config.environment["FALTUNG_VERIFY"] = "1"
config.environment["FALTUNG_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.substitutions.append(("%encode", f"{sys.executable} {config.test_source_root}/onnx/Inputs/encode.py"))
