"""Tells whether what a compiled call depends on has changed."""
