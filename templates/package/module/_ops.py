"""Makes a PyTorch op of each kernel."""

from collections.abc import Callable
from typing import Any

import torch

from ._devices import launcher
from ._gradients import without_gradient
from ._layout import Layout, packed
from ._numbers import check_floats, register_floats
from ._signature import Call, Signature

_LIBRARY = torch.library.Library(__package__, "FRAGMENT")
_SIGNATURES: dict[str, Signature] = {}
_MOST_REMEMBERED = 1024  # for each op


def register(signature: Signature) -> None:
    remembered: dict[tuple[Any, ...], Callable[..., list[torch.Tensor]]] = {}
    floats = signature.float_places

    def fake(*values: Any) -> Any:
        return _results(Call(signature, values).new_outputs())

    def run(*values: Any) -> Any:
        check_floats(signature, floats, values)
        key = tuple(
            [(it.shape, it.stride(), it.dtype, it.device) if isinstance(it, torch.Tensor) else None for it in values]
        )
        if not (prepared := remembered.get(key)):
            if len(remembered) >= _MOST_REMEMBERED:
                remembered.clear()
            prepared = remembered[key] = _prepared(signature, values)
        return _results(prepared(values))

    name = signature.name
    _LIBRARY.define(name + signature.schema(), tags=[torch.Tag.pt2_compliant_tag])
    _LIBRARY.impl(name, torch.compiler.disable(run), "CompositeExplicitAutograd")
    op = getattr(getattr(torch.ops, __package__), name).default
    _LIBRARY.impl(name, without_gradient(name, op, run), "Autograd", with_keyset=True)
    torch.library.register_fake(f"{__package__}::{name}", fake)
    if floats:
        register_floats(_LIBRARY, signature, fake)
    _SIGNATURES[name] = signature


def _prepared(signature: Signature, example: tuple[Any, ...]) -> Callable[..., list[torch.Tensor]]:
    """Checks the example, and gives what is left to do for each call that is like it."""
    call = Call(signature, example)
    launch = launcher(signature.name, call.device, call.first)
    if call.has_no_rows:
        return lambda values: call.new_outputs()
    layout = Layout(call, example)

    def run(values: tuple[Any, ...]) -> list[torch.Tensor]:
        outputs = call.new_outputs()
        launch(layout.fields(values, outputs))
        return outputs

    return run


def _results(outputs: list[torch.Tensor]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def pack(op: str, name: str, tensor: torch.Tensor) -> torch.Tensor:
    """An argument in the form that the op takes with no copy, from its logical tensor. Do this once for weights.

    A type of four bits is given as integers, one to an item: the values of int4, or the codes of float4_e2m1fn.
    """
    if op not in _SIGNATURES:
        raise ValueError(f"pack takes an op's name, one of {', '.join(_SIGNATURES)}, and not {op!r}")
    arrays = {argument.name: argument for argument in _SIGNATURES[op].given if argument.axes}
    if name not in arrays:
        raise ValueError(f"the arrays of {op} are {', '.join(arrays)}, and not {name!r}")
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"{name} must be a tensor, and not {type(tensor).__name__}")
    if tensor.dim() < min(len(arrays[name].axes), 2):
        raise ValueError(
            f"{name} has shape {tuple(tensor.shape)}; it must be ({', '.join(map(str, arrays[name].axes))})"
        )
    return packed(arrays[name], tensor)
