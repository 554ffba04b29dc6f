"""The [attention] table, and the program that it describes."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from catgen.base.errors import SpecError
from catgen.hardware.dtypes import BFLOAT16, DTYPES, FLOAT16, FLOAT32
from catgen.ir import attention as ir
from catgen.ir.axes import BATCHES, M, N
from catgen.ir.graph import Graph, Node, const, ordered
from catgen.ir.ops import OPS
from catgen.ir.program import Program
from catgen.ir.tensors import ACC, Role, Tensor
from catgen.spec.base import Model
from catgen.spec.parser import parse
from catgen.spec.scope import check_names, check_ops, known_names
from catgen.spec.tensors import Formula, Input, Output, type_among

if TYPE_CHECKING:
    from catgen.spec.spec import Spec

MAX_HEADS = MAX_DIM = 1 << 12
MAX_PAGE = 1 << 16
_ACC = Tensor(ACC, FLOAT32, role=Role.PRODUCT)
_MEANINGS = {
    ir.S: "q.k / sqrt(head_dim)",
    ir.Q_INDEX: "a query's position",
    ir.KV_INDEX: "a key's position",
    _ACC: "softmax(score) x v",
    ir.LSE: "the log of the sum of exp(score)",
}
_Type = Annotated[str, *type_among((FLOAT16, BFLOAT16))]


class Attention(Model):
    """softmax(score) x v, over the keys that the mask keeps."""

    dtype: _Type = Field(description="The type of q, k and v")
    heads: int = Field(ge=1, le=MAX_HEADS, description="Query heads")
    kv_heads: int | None = Field(None, ge=1, le=MAX_HEADS, description="Heads of k and v. Unset, as many as heads")
    head_dim: int = Field(ge=1, le=MAX_DIM, description="The width of a head of q and k")
    value_dim: int | None = Field(None, ge=1, le=MAX_DIM, description="The width of a head of v. Unset, head_dim")
    shared_kv: bool = Field(False, description="v is the first value_dim columns of k, and is not passed")
    score: Formula = Field(ir.S.name, description="Of s, which is q.k / sqrt(head_dim), q_index, kv_index and inputs")
    mask: Formula | None = Field(None, description="What is kept: a condition on q_index, kv_index and inputs")
    page_size: int = Field(0, ge=0, le=MAX_PAGE, description="The rows in a page of the cache, or 0 for no pages")


def build_attention(spec: "Spec", table: Attention) -> Program:
    _check_tables(spec, table)
    arguments = ["q", "k"] if table.shared_kv else ["q", "k", "v"]
    arguments += [ir.PAGE_TABLE.name, ir.KV_LENGTHS.name] if table.page_size else []
    meanings = {tensor.name: meaning for tensor, meaning in _MEANINGS.items()}
    check_names(spec, dict.fromkeys(arguments, "an argument of the kernel"), meanings, may_be_stored=[ir.LSE.name])
    inputs = tuple(_input(name, item, table.heads) for name, item in spec.inputs.items())
    names = known_names(spec, (*_MEANINGS, *inputs))

    indices = (ir.Q_INDEX, ir.KV_INDEX)
    formulas = {"score": _number(table.score, names, "attention.score", (ir.S, *indices))}
    if table.mask is not None:
        mask = _formula(table.mask, names, "attention.mask", indices)
        if not OPS[mask.op].is_condition:
            raise SpecError("attention.mask: it must be a condition on what is kept, such as kv_index <= q_index")
        formulas["mask"] = Node("where", (mask, const(1), const(0)))
    results = {
        name: _number(item.expr, names, f"outputs.{name}.expr", (_ACC, ir.LSE)) for name, item in spec.outputs.items()
    }
    check_ops([*formulas.values(), *results.values()])

    weights = tuple(Tensor(name, FLOAT32, role=Role.OUTPUT) for name in formulas)
    attention = ir.Attention(
        DTYPES[table.dtype],
        table.heads,
        table.kv_heads or table.heads,
        table.head_dim,
        table.value_dim or table.head_dim,
        table.page_size,
        Graph(ir.S, inputs, weights, tuple(formulas.values()), indices),
        table.shared_kv,
    )
    outputs = tuple(_output(name, spec.outputs[name], root, attention) for name, root in results.items())
    return Program(spec.name, Graph(_ACC, inputs, outputs, tuple(results.values()), (ir.LSE,)), attention=attention)


def _check_tables(spec: "Spec", table: Attention) -> None:
    if spec.a or spec.b:
        raise SpecError(f"{'a' if spec.a else 'b'}: attention's operands are q, k and v; remove this table")
    for key in ("kind", "groups"):
        if key in spec.kernel.model_dump(exclude_defaults=True):
            raise SpecError(f"kernel.{key}: it is for a matmul, and attention has its own batches; remove it")
    if table.shared_kv and (table.value_dim or 0) > table.head_dim:
        raise SpecError(f"attention.value_dim: with shared_kv, v is a part of k, so it is at most {table.head_dim}")
    if table.kv_heads and table.heads % table.kv_heads:
        divisors = (count for count in range(1, table.heads + 1) if table.heads % count == 0)
        nearest = min(divisors, key=lambda count: abs(count - (table.kv_heads or 0)))
        raise SpecError(f"attention.kv_heads: {table.kv_heads} does not divide the {table.heads} heads; {nearest} does")


def _input(name: str, item: Input, heads: int) -> Tensor:
    if item.shape not in ("scalar", "head"):
        raise SpecError(f'inputs.{name}.shape: an input of attention is "scalar" or "head", and not "{item.shape}"')
    _refuse_other_keys(f"inputs.{name}", item, ("dtype", "shape"))
    tensor = Tensor(name, DTYPES[item.dtype], ())
    return replace(tensor, shape=(M,), dims=ir.fixed(heads)) if item.shape == "head" else tensor


def _output(name: str, item: Output, root: Node, attention: ir.Attention) -> Tensor:
    _refuse_other_keys(f"outputs.{name}", item, ("dtype", "expr"))
    rows = (BATCHES, ir.QUERIES, *ir.fixed(attention.heads))
    tensor = Tensor(name, DTYPES[item.dtype], (M,), Role.OUTPUT, layout="dense", dims=rows)
    if root.shape == (M,) and any(node.op == "load" and node.attr == ir.LSE for node in ordered([root])):
        return tensor
    return replace(tensor, shape=(M, N), dims=(*rows, *ir.fixed(attention.value_dim)))


def _refuse_other_keys(field: str, item: Model, keys: Collection[str]) -> None:
    for key in item.model_dump(exclude_defaults=True, exclude={*keys}):
        raise SpecError(f"{field}.{key}: attention does not take this key; remove it")


def _number(text: str, names: Mapping[str, Node], field: str, leaves: Collection[Tensor]) -> Node:
    root = _formula(text, names, field, leaves)
    if OPS[root.op].is_condition:
        raise SpecError(f"{field}: it must be a number, and not a comparison; write where(x > y, 1, 0)")
    return root


def _formula(text: str, names: Mapping[str, Node], field: str, leaves: Collection[Tensor]) -> Node:
    """An element-wise expression of `leaves` and the inputs."""
    root = parse(text, names, field)
    known = f"{', '.join(tensor.name for tensor in leaves)} and the inputs"
    for node in ordered([root]):
        if node.op == "load" and node.attr in _MEANINGS and node.attr not in leaves:
            raise SpecError(f"{field}: it cannot read {node.attr.name}, but only {known}")
        if not OPS[node.op].is_elementwise or node.op in ("row_index", "col_index"):
            raise SpecError(f"{field}: attention has no {node.op}, but only element-wise functions of {known}")
    return root
