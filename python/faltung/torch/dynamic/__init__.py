"""Exports an `ExportedProgram` with the dynamic axes that it has."""
