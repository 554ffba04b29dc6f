"""The fields of a kernel's Arguments struct. Stored projects depend on these names."""

from dataclasses import dataclass
from typing import Literal

from catgen.graph.ir import Tensor
from catgen.spec import Matrix, Spec

COUNT_FIELDS = {"batched": "batches", "grouped": "groups"}


@dataclass(frozen=True)
class Field:
    name: str
    cpp: Literal["uint32_t", "int64_t", "float", "double", "GM_ADDR"]
    about: str

    @property
    def declaration(self) -> str:
        return f"{self.cpp} {self.name} = {'nullptr' if self.cpp == 'GM_ADDR' else 0}; // {self.about}"


def signature(spec: Spec) -> tuple[Field, ...]:
    fields = [
        Field("m", "uint32_t", "rows of A"),
        Field("n", "uint32_t", "columns of B"),
        Field("k", "uint32_t", "columns of A, and rows of B"),
    ]
    count = COUNT_FIELDS.get(spec.kernel.kind, "")
    if count:
        fields.append(Field(count, "uint32_t", "how many there are"))
    if spec.kernel.kind == "grouped":
        fields.append(Field("groupSizes", "GM_ADDR", "int64 [groups]: the rows of each group, which add up to m"))
    fields += _operand_fields("a", spec.a, "m, k", count if spec.is_stacked("a") else "")
    fields += _operand_fields("b", spec.b, "k, n", count if spec.is_stacked("b") else "")
    for prefix, tensors in (("in", spec.graph.inputs), ("out", spec.graph.outputs)):
        for tensor in tensors:
            fields += _tensor_fields(prefix, tensor, count)
    return tuple(fields)


def _operand_fields(name: str, operand: Matrix, extents: str, count: str) -> list[Field]:
    shape = f"{count}, {extents}" if count else extents
    fields = [Field(name, "GM_ADDR", f"{operand.dtype} [{shape}], {operand.layout}")]
    if operand.layout != "zN":
        line = "row" if operand.layout == "row_major" else "column"
        fields.append(Field(f"ld{name}", "int64_t", f"elements from one {line} to the next; 0 if dense"))
    if count:
        fields.append(Field(f"stride{name.upper()}", "int64_t", "elements from one matrix to the next; 0 if dense"))
    return fields


def _tensor_fields(prefix: str, tensor: Tensor, count: str) -> list[Field]:
    name = f"{prefix}_{tensor.name}"
    if tensor.shape == "scalar":
        # A double holds every int32, and a fraction is still rounded and not cut.
        return [Field(name, "float" if tensor.dtype.is_float else "double", "a scalar")]
    shape = ", ".join([count] * tensor.indexed + list(tensor.shape))
    fields = [Field(name, "GM_ADDR", f"{tensor.dtype} [{shape}]")]
    if tensor.shape == "mn":
        fields.append(Field(f"ld_{tensor.name}", "int64_t", "elements from one row to the next; 0 if dense"))
    return fields
