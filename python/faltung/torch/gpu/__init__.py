"""Runs a compiled step on a GPU, as a Triton program."""
