"""The PyTorch front end. docs/architecture.md follows a call through it."""

import torch

from ..errors import Error

if torch.__version__ < "2.13":
    raise Error(f"Faltung needs PyTorch 2.13 or later, but this is {torch.__version__}")
