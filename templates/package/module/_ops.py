"""Makes a PyTorch op of each kernel."""

from collections.abc import Callable
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual

from ._devices import launcher
from ._layout import fields_of, packed
from ._signature import Call, Signature

_LIBRARY = torch.library.Library(__package__, "FRAGMENT")
_SIGNATURES: dict[str, Signature] = {}


def register(signature: Signature) -> None:
    def results(outputs: list[torch.Tensor]) -> Any:
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def run(*values: Any) -> Any:
        call = Call(signature, values)
        launch, outputs = launcher(signature.name, call.device, call.first), call.new_outputs()
        if all(call.sizes.values()):
            launch(fields_of(call, outputs))
        return results(outputs)

    name = signature.name
    _LIBRARY.define(name + signature.schema, tags=[torch.Tag.pt2_compliant_tag])
    _LIBRARY.impl(name, torch.compiler.disable(run), "CompositeExplicitAutograd")
    _LIBRARY.impl(name, torch.compiler.disable(_without_gradient(name)), "Autograd")
    torch.library.register_fake(
        f"{__package__}::{name}", lambda *values: results(Call(signature, values).new_outputs())
    )
    _SIGNATURES[name] = signature


def _without_gradient(name: str) -> Callable[..., Any]:
    """torch.library's own default lets a forward-mode gradient pass as zero."""
    op = getattr(getattr(torch.ops, __package__), name).default

    def call(*values: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return op(*values)

    def refuse(*_: Any) -> Any:
        raise RuntimeError(f"{name} has no gradient: call it under torch.no_grad(), or detach its arguments")

    class Refusing(torch.autograd.Function):
        forward = staticmethod(lambda context, *values: call(*values))
        backward = staticmethod(refuse)

    def choose(*values: Any) -> Any:
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        if any(unpack_dual(tensor).tangent is not None for tensor in tensors):
            refuse()
        is_recorded = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
        return Refusing.apply(*values) if is_recorded else call(*values)

    return choose


def pack(op: str, name: str, tensor: torch.Tensor) -> torch.Tensor:
    """An argument in the form that the op takes with no copy, from its logical tensor. Do this once for weights.

    A type of four bits is given as integers, one to an item: the values of int4, or the codes of float4_e2m1fn.
    """
    if op not in _SIGNATURES:
        raise ValueError(f"the ops are {', '.join(_SIGNATURES)}, and not {op!r}")
    arrays = {argument.name: argument for argument in _SIGNATURES[op].given if argument.axes}
    if name not in arrays:
        raise ValueError(f"the arrays of {op} are {', '.join(arrays)}, and not {name!r}")
    if tensor.dim() < min(len(arrays[name].axes), 2):
        raise ValueError(
            f"{name} has shape {tuple(tensor.shape)}; it must be ({', '.join(map(str, arrays[name].axes))})"
        )
    return packed(arrays[name], tensor)
