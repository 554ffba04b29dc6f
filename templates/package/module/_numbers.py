"""An op's float arguments: their range, and how they stay variables under torch.compile."""

import math
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensorMode

from ._gradients import without_gradient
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

    def as_tensors(values: tuple[Any, ...]) -> list[Any]:
        one = torch.ones((), dtype=torch.float64, device="cpu")
        return each_float(lambda value: value if isinstance(value, torch.Tensor) else one * value, values)

    def with_numbers(*values: Any) -> Any:
        for place in places:
            if values[place].numel() != 1:
                shape = tuple(values[place].shape)
                raise ValueError(f"{name}: {signature.given[place].name} has shape {shape}; it must be one number")
        return op(*each_float(torch.Tensor.item, values))

    def overload(suffix: str, floats: Iterable[str], call: Callable[..., Any]) -> None:
        library.define(f"{name}.{suffix}{signature.schema(floats)}", tags=[torch.Tag.pt2_compliant_tag])
        library.impl(f"{name}.{suffix}", call, "CompositeImplicitAutograd")

    # Autograd and a traced graph follow a float only in a tensor, so a twin of the op takes them so.
    twin_name = f"_traced_{name}"
    library.define(twin_name + signature.schema(repeat("Tensor")), tags=[torch.Tag.pt2_compliant_tag])
    twin = getattr(ops, twin_name).default
    library.impl(twin_name, torch.compiler.disable(with_numbers), "CompositeExplicitAutograd")
    library.impl(twin_name, without_gradient(name, twin, with_numbers), "Autograd", with_keyset=True)
    torch.library.register_fake(f"{__package__}::{twin_name}", fake)

    # A Scalar cannot be a tensor or a NumPy number, so such calls fall to these overloads, in order. A `float` takes
    # both, but drops a tensor's gradient: so there is one for each place that the first tensor may have.
    for first in range(len(places)):
        floats = chain(repeat("float", first), ["Tensor"], repeat("Any"))
        overload(f"tensor{first}", floats, lambda *values: twin(*as_tensors(values)))
    overload("converting", repeat("float"), lambda *values: op(*values))

    @torch.library.register_torch_dispatch(f"{__package__}::{name}", FunctionalTensorMode)
    def traced(mode: FunctionalTensorMode, function: Any, types: Any, values: tuple[Any, ...], named: Any) -> Any:
        if not any(isinstance(values[place], torch.SymFloat) for place in places):
            return mode.__torch_dispatch__(function, types, values, named)
        with mode:
            return twin(*as_tensors(values))
