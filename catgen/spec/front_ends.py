"""Python functions and visitor trees become expression text, so that every spec can be saved and has one parser."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic import BaseModel

from catgen.base.errors import SpecError
from catgen.base.suggest import did_you_mean
from catgen.hardware.dtypes import dtype_named
from catgen.ir.attention import KV_INDEX, LSE, Q_INDEX, S
from catgen.ir.expr import Expr, symbol, written
from catgen.ir.printer import to_text
from catgen.ir.tensors import ACC
from catgen.spec.visitors import AuxLoad, AuxStore, TreeVisitor

_Table = dict[str, dict[str, Any]]


def is_python(epilogue: object) -> bool:
    return isinstance(epilogue, TreeVisitor) or callable(epilogue)


def expand_epilogue(spec: Any) -> Any:
    """A spec's fields, with any function or TreeVisitor rewritten as inputs, values and outputs.

    One can stand for the whole epilogue, as `epilogue` or (to go with a BlockEpilogue) `evg`, or be an output's `expr`.
    Attention's score and mask can be functions too.
    """
    if not isinstance(spec, dict):
        return spec
    inputs, outputs = _table(spec.get("inputs", {})), _table(spec.get("outputs", {}))
    keys = [key for key in ("epilogue", "evg") if is_python(spec.get(key))]
    values = spec.get("values", {})
    if inputs is None or outputs is None or not isinstance(values, Mapping):
        return spec  # the model says what is wrong with it
    parts = {name: item.pop("expr") for name, item in outputs.items() if is_python(item.get("expr"))}
    attention = (_table({"": spec.get("attention")}) or {}).get("", {})
    formulas = [key for key in ("score", "mask") if is_python(attention.get(key))]
    if not keys and not parts and not formulas:
        return spec
    if len(keys) > 1:
        raise SpecError("evg: the epilogue is given twice, as evg and as epilogue")

    known = [*values, ACC, *([LSE.name] if attention else [])]
    results = _whole(spec[keys[0]], inputs, known, outputs) if keys else {}
    for name in results:
        if name in parts or "expr" in outputs[name]:
            raise SpecError(f"outputs.{name}.expr: {keys[0]} already computes this output")
    for name, part in parts.items():
        if isinstance(part, TreeVisitor) and part.stores:
            raise SpecError(f"outputs.{name}.expr: a tree with an AuxStore goes in the spec's epilogue")
        results[name] = _trace(part, inputs, known, f"outputs.{name}.expr")

    of_scores = [*values, S.name, Q_INDEX.name, KV_INDEX.name]
    roots = [*results.values(), *(_trace(attention[key], inputs, of_scores, f"attention.{key}") for key in formulas)]
    places = [*((outputs[name], "expr") for name in results), *((attention, key) for key in formulas)]
    shared, texts = to_text([written(root) for root in roots], {*inputs, *values, *outputs})
    for (table, key), text in zip(places, texts, strict=True):
        table[key] = text
    others = {key: value for key, value in spec.items() if key not in keys}
    others |= {"attention": attention} if formulas else {}
    return others | {"inputs": inputs, "values": {**values, **shared}, "outputs": outputs}


def _table(items: object) -> _Table | None:
    """A copy of the inputs or the outputs, each as a dict of the fields that were given."""
    if not isinstance(items, Mapping) or not all(isinstance(item, Mapping | BaseModel) for item in items.values()):
        return None
    return {
        name: {key: getattr(item, key) for key in item.model_fields_set} if isinstance(item, BaseModel) else dict(item)
        for name, item in items.items()
    }


def _whole(epilogue: Any, inputs: _Table, others: Collection[str], outputs: _Table) -> dict[str, object]:
    """What a function or tree computes for each output."""
    result = _trace(epilogue, inputs, others)
    open_outputs = [name for name, item in outputs.items() if "expr" not in item]
    results: dict[str, object]
    if isinstance(epilogue, TreeVisitor) and epilogue.stores:
        if not any(value is result for value in epilogue.stores.values()):
            raise SpecError("epilogue: the tree's root is never stored; put an AuxStore above it")
        for store in epilogue.stores:
            _declare(store, "outputs", outputs)
        results = {store.name: value for store, value in epilogue.stores.items()}
    elif isinstance(result, Mapping):
        results = dict(result)
    else:
        several = result if isinstance(result, tuple | list) else [result]
        if len(several) != len(open_outputs):
            raise SpecError(f"epilogue: it returns {len(several)} values for {len(open_outputs)} outputs")
        results = dict(zip(open_outputs, several, strict=True))
    for name in results:
        if name not in outputs:
            raise SpecError(f'epilogue: it returns "{name}", which is not an output.{did_you_mean(str(name), outputs)}')
    for name in open_outputs:
        if name not in results:
            raise SpecError(f"outputs.{name}: the epilogue does not compute this output")
    return results


def _trace(
    epilogue: TreeVisitor | Callable[..., object], inputs: _Table, others: Collection[str], field: str = "epilogue"
) -> object:
    """`others` are the names that it can read besides the inputs."""
    if isinstance(epilogue, TreeVisitor):
        for node in epilogue.loads:
            _declare(node, "inputs", inputs)
        return epilogue.value
    known = [*others, *inputs]
    positional: list[Expr] = []
    by_name: dict[str, Expr] = {}
    for name, parameter in inspect.signature(epilogue).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            by_name |= {other: symbol(other) for other in known}
        elif name in known and parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append(symbol(name))
        elif name in known:
            by_name[name] = symbol(name)
        elif parameter.default is parameter.empty:
            own = "acc" if ACC in others else "s, an index"
            raise SpecError(
                f'{field}: the parameter "{name}" is neither {own} nor an input.{did_you_mean(name, known)}'
            )
    try:
        result = epilogue(*positional, **by_name)
        return result if field == "epilogue" else Expr(written(result))  # only a whole epilogue has several
    except (TypeError, AttributeError) as error:
        raise SpecError(f"{field}: {error}. A formula can use operators and catgen's functions only") from error
    except SpecError as error:  # a symbol does not know which formula it is in
        raise SpecError(f"{field}: {str(error).removeprefix('epilogue: ')}") from error


def _declare(node: AuxLoad | AuxStore, field: str, table: _Table) -> None:
    """Add a visitor node's tensor to the inputs or outputs, or check that it agrees with its entry there."""
    shape = node.shape if isinstance(node, AuxLoad) else "mn"
    kind = type(node).__name__
    if node.name not in table:
        if node.dtype is None and shape != "scalar":
            raise SpecError(f'{field}.{node.name}: give this {kind} a dtype, or list "{node.name}" under {field}')
        table[node.name] = {"dtype": node.dtype or "float32"} | ({} if shape == "mn" else {"shape": shape})
    entry = table[node.name]
    same_type = node.dtype is None or dtype_named(node.dtype) == dtype_named(entry.get("dtype"))
    if not same_type or str(entry.get("shape", "mn")).lower() != shape:
        raise SpecError(f"{field}.{node.name}: its {kind} has another type or shape than it has elsewhere")
