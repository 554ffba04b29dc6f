"""Specs: frozen models, and their loading."""

from catgen.spec.epilogue import BlockEpilogue, Input, Output
from catgen.spec.files import as_spec, dump, json_schema, load
from catgen.spec.kernel import BlockMmad, Kernel, Matrix, Spec, parse_shape

__all__ = [
    "BlockEpilogue",
    "BlockMmad",
    "Input",
    "Kernel",
    "Matrix",
    "Output",
    "Spec",
    "as_spec",
    "dump",
    "json_schema",
    "load",
    "parse_shape",
]
