"""An op's float arguments: their range, and how they stay variables under torch.compile."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensorMode

from ._signature import Signature

_ROUNDS_TO_INFINITY = 2.0**128 - 2.0**103  # in float32


def check_floats(signature: Signature, places: list[int], values: tuple[Any, ...]) -> None:
    for place in places:
        if isinstance(value := values[place], complex):
            raise TypeError(f"{signature.name}: {signature.given[place].name} must be a real number, and not {value}")
        if _ROUNDS_TO_INFINITY <= abs(value) != math.inf:
            name = signature.given[place].name
            raise ValueError(f"{signature.name}: {name} is too large for float32, in which it reaches the kernel")


def register_floats(library: torch.library.Library, signature: Signature, fake: Callable[..., Any]) -> None:
    """The op itself takes them as Scalars, which alone may be symbols."""
    name, places, ops = signature.name, signature.float_places, getattr(torch.ops, __package__)
    op = getattr(ops, name).default

    def each_float(convert: Callable[[Any], Any], values: tuple[Any, ...]) -> list[Any]:
        return [convert(value) if place in places else value for place, value in enumerate(values)]

    # A Scalar cannot be a NumPy number or a tensor of one element, so such calls fall to this overload.
    library.define(f"{name}.converting{signature.schema('float')}", tags=[torch.Tag.pt2_compliant_tag])
    library.impl(f"{name}.converting", lambda *values: op(*values), "CompositeImplicitAutograd")

    # A traced graph keeps a float variable only in a tensor, so there a twin of the op takes tensors on the host.
    twin = f"_traced_{name}"
    library.define(twin + signature.schema("Tensor"), tags=[torch.Tag.pt2_compliant_tag])
    unwrapped = torch.compiler.disable(lambda *values: op(*each_float(torch.Tensor.item, values)))
    library.impl(twin, unwrapped, "CompositeExplicitAutograd")
    torch.library.register_fake(f"{__package__}::{twin}", fake)

    @torch.library.register_torch_dispatch(f"{__package__}::{name}", FunctionalTensorMode)
    def traced(mode: FunctionalTensorMode, function: Any, types: Any, values: tuple[Any, ...], named: Any) -> Any:
        if not any(isinstance(values[place], torch.SymFloat) for place in places):
            return mode.__torch_dispatch__(function, types, values, named)
        with mode:
            one = torch.ones((), dtype=torch.float64, device="cpu")
            return getattr(ops, twin)(*each_float(lambda value: one * value, values))
