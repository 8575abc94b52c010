"""Runs a model's Python code without computing anything, and gives the graph of what it asked for."""
