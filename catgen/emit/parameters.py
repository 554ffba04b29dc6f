"""The tensors and scalars of a launch, as the samples and the operator library pass them."""

from dataclasses import dataclass

from catgen.graph.ir import Tensor
from catgen.plan.signature import COUNT_FIELDS
from catgen.spec import Spec

_ACL_TYPES = {"float32": "ACL_FLOAT", "bfloat16": "ACL_BF16"}


@dataclass(frozen=True)
class Operand:
    name: str
    dtype: str
    layout: str
    rows: str
    columns: str
    stacked: bool

    @property
    def side(self) -> str:
        return self.name.upper()

    @property
    def line(self) -> str:
        """The extent along which elements are neighbours."""
        return self.columns if self.layout == "row_major" else self.rows

    @property
    def matrix_length(self) -> str:
        strides = f"layout{self.side}.stride()"
        return {
            "row_major": f"tla::get<0>({strides}) * args.{self.rows}",
            "column_major": f"tla::get<1>({strides}) * args.{self.columns}",
            "zN": f"tla::get<1, 1>({strides}) * tla::get<1, 1>(layout{self.side}.shape())",
        }[self.layout]


@dataclass(frozen=True)
class Parameter:
    name: str  # also the field of Arguments
    dtype: str
    extents: tuple[str, ...]  # none for a scalar
    buffer: str  # the sample's variable
    layout: str = "dense"  # or row_major, column_major or zN
    pitch_field: str = ""
    stride_field: str = ""

    @property
    def acl_type(self) -> str:
        return _ACL_TYPES.get(self.dtype, f"ACL_{self.dtype.upper()}")

    @property
    def declaration(self) -> str:
        return f"const aclTensor* {self.name}" if self.extents else f"double {self.name}"

    @property
    def about(self) -> str:
        layout = f", {self.layout}" * (self.layout != "dense")
        return f"{self.dtype} [{', '.join(self.extents)}]{layout}" if self.extents else "a scalar"


def operands(spec: Spec) -> list[Operand]:
    return [
        Operand("a", spec.a.dtype, spec.a.layout, "m", "k", spec.is_stacked("a")),
        Operand("b", spec.b.dtype, spec.b.layout, "k", "n", spec.is_stacked("b")),
    ]


def parameters(spec: Spec) -> list[Parameter]:
    """The operands, the group sizes, the inputs and the outputs."""
    count = COUNT_FIELDS.get(spec.kernel.kind, "")
    found = []
    for item in operands(spec):
        shape = (*[count] * item.stacked, item.rows, item.columns)
        pitch, stride = f"ld{item.name}" * (item.layout != "zN"), f"stride{item.side}" * item.stacked
        found.append(Parameter(item.name, item.dtype, shape, f"device{item.side}", item.layout, pitch, stride))
    if spec.kernel.kind == "grouped":
        found.append(Parameter("groupSizes", "int64", (count,), "deviceGroupSizes"))
    found += [_of_epilogue("in", tensor, count) for tensor in spec.graph.inputs]
    return found + [_of_epilogue("out", tensor, count) for tensor in spec.graph.outputs]


def _of_epilogue(prefix: str, tensor: Tensor, count: str) -> Parameter:
    name, dtype, buffer = f"{prefix}_{tensor.name}", tensor.dtype.name, f"device_{tensor.name}"
    if tensor.shape == "scalar":
        return Parameter(name, dtype, (), "")
    extents = (*[count] * tensor.indexed, *tensor.shape)
    if tensor.shape == "mn":
        return Parameter(name, dtype, extents, buffer, "row_major", f"ld_{tensor.name}")
    return Parameter(name, dtype, extents, buffer)
