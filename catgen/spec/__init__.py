"""Specs: frozen models, and their loading."""

from catgen.spec.attention import Attention
from catgen.spec.files import as_spec, dump, json_schema, load
from catgen.spec.schedule import BlockEpilogue, BlockMmad, Kernel, Schedule, Variant, parse_shape
from catgen.spec.spec import Spec
from catgen.spec.tensors import Input, Matrix, Output, Scale

__all__ = [
    "Attention",
    "BlockEpilogue",
    "BlockMmad",
    "Input",
    "Kernel",
    "Matrix",
    "Output",
    "Scale",
    "Schedule",
    "Spec",
    "Variant",
    "as_spec",
    "dump",
    "json_schema",
    "load",
    "parse_shape",
]
