"""What an op takes and gives, and the check of a call against that.

While torch traces, sizes may be symbols. What they leave open is checked when the op runs, so tracing adds no guard.
"""

import math
from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true as surely

Shape = tuple[int, ...]
FRACTAL_ROWS = 16


class Axis(NamedTuple):
    size: str = ""  # one of the kernel's sizes
    divisor: int = 1
    rounds_up: bool = False  # it counts blocks, and so does not tell the size
    fixed: int = 0

    def extent(self, sizes: dict[str, int]) -> int:
        return self.fixed or _parts(sizes[self.size], self.divisor)

    def __str__(self) -> str:
        return str(self.fixed or self.size + (f"/{self.divisor}" if self.divisor > 1 else ""))


class Argument(NamedTuple):
    name: str
    field: str  # of the kernel's Arguments
    dtype: str
    axes: tuple[Axis, ...] = ()  # none for a number
    layout: str = "dense"
    pitch: str = ""  # the field with the distance from one line to the next
    stride: str = ""  # and from one matrix to the next
    strip: int = 0  # the items across a strip of zN
    nibbles: str = ""  # the type of which each byte holds two
    is_table: bool = False  # of groups or pages: any integers will do
    is_column_max: bool = False

    @property
    def has_packed_form(self) -> bool:
        """Weights and their MX scales, whose order on the device no strides can say. That form has one more axis."""
        return self.layout == "zN" or (self.layout.startswith("pairs") and self.axes[-2].size == "k")

    def packed_shape(self, shape: Shape) -> Shape:
        *stack, rows, columns = shape
        if self.layout == "zN":
            return (*stack, _parts(columns, self.strip), _parts(rows, FRACTAL_ROWS) * FRACTAL_ROWS, self.strip)
        pairs = _parts(rows, 2)
        return (*stack, pairs, columns, 2) if self.layout == "pairs_by_block" else (*stack, columns, pairs, 2)


class Signature(NamedTuple):
    name: str
    given: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    folded: str  # the size that any number of leading axes make up
    multiples: tuple[tuple[str, int, str], ...] = ()  # a size, what must divide it, and why
    page_size: int = 0
    has_groups: bool = False

    @property
    def float_places(self) -> list[int]:
        return [place for place, it in enumerate(self.given) if not it.axes and not it.dtype.startswith("int")]

    def schema(self, of_floats: Iterable[str] = repeat("Scalar")) -> str:
        floats = iter(of_floats)

        def kind(argument: Argument) -> str:
            return "Tensor" if argument.axes else "SymInt" if argument.dtype.startswith("int") else next(floats)

        given, results = (f"{kind(it)} {it.name}" for it in self.given), ", ".join(["Tensor"] * len(self.outputs))
        return f"({', '.join(given)}) -> {results if len(self.outputs) == 1 else f'({results})'}"

    def folds(self, argument: Argument) -> bool:
        return argument.axes[:1] == (Axis(self.folded),)


class Call:
    """What the checked arguments of a call come to. Each error names its argument. It keeps no tensor."""

    def __init__(self, signature: Signature, values: tuple[Any, ...]) -> None:
        self.signature = signature
        self.sizes: dict[str, int] = {}
        self.leading: Shape | None = None
        self.prepacked: set[str] = set()
        self._empty: list[str] = []  # the errors for sizes of 0, which do no harm if there are no rows
        arrays = [(argument, value) for argument, value in zip(signature.given, values, strict=True) if argument.axes]
        for argument, tensor in arrays:
            if tensor is None or tensor.layout != torch.strided:
                raise TypeError(f"{self._name(argument)} must be a dense tensor")
        self.first, self.device = arrays[0][0].name, arrays[0][1].device
        for argument, tensor in sorted(arrays, key=lambda pair: len(pair[0].axes) < 2):  # matrices set the sizes
            self._check_kind(argument, tensor)
            self._check_shape(argument, tuple(tensor.shape))
        if signature.page_size:
            self.sizes["keys"] = self.sizes["mostPages"] * signature.page_size
        self.has_no_rows = any(surely(self.sizes.get(size, 1) == 0) for size in ("batches", "m", "queries"))
        self._check_sizes()
        for argument, _ in arrays:
            if argument.axes[0].size == "positions" and signature.folded == "m" and not self.has_no_rows:
                self._check_wrap(argument, self.leading or ())
        self._outputs = [(self.shape_of(output), getattr(torch, output.dtype)) for output in signature.outputs]

    def shape_of(self, argument: Argument, *, folded: bool = False) -> Shape:
        shape = tuple(axis.extent(self.sizes) for axis in argument.axes)
        unfolds = not folded and self.leading is not None and self.signature.folds(argument)
        return (*(self.leading or ()), *shape[1:]) if unfolds else shape

    def new_outputs(self) -> list[torch.Tensor]:
        """A kernel writes nothing if it has no rows, nor past its last group."""
        outputs = [torch.empty(shape, dtype=dtype, device=self.device) for shape, dtype in self._outputs]
        if self.signature.has_groups or self.has_no_rows:
            for output in outputs:
                as_integers(output).zero_()
        return outputs

    def _name(self, argument: Argument) -> str:
        return f"{self.signature.name}: {argument.name}"

    def _check_kind(self, argument: Argument, tensor: torch.Tensor) -> None:
        if tensor.device != self.device:
            raise ValueError(f"{self._name(argument)} is on {tensor.device}, and {self.first} is on {self.device}")
        dtype = str(tensor.dtype).removeprefix("torch.")
        others = ("int32", "int64") if argument.is_table else (f"{argument.nibbles}_x2",)
        if dtype != argument.dtype and dtype not in others:
            packing = f", with two {argument.nibbles} in a byte, as `pack` gives it" if argument.nibbles else ""
            raise TypeError(f"{self._name(argument)} is {dtype}, and must be {argument.dtype}{packing}")

    def _check_shape(self, argument: Argument, shape: Shape) -> None:
        if argument.axes == (Axis(fixed=1),) and not shape:
            return
        is_unfolded = self.signature.folds(argument) and self.leading is not None
        rank = len(argument.axes) + (len(self.leading or ()) - 1 if is_unfolded else 0)
        if is_prepacked := argument.has_packed_form and len(shape) == rank + 1:
            self.prepacked.add(argument.name)
        if not is_prepacked:
            self._take_sizes(argument, shape, shape)
        elif argument.layout == "zN":
            self._take_sizes(argument, shape, (*shape[:-3], self.sizes["k"], shape[-3] * shape[-1]))
        allowed = [self.shape_of(argument), self.shape_of(argument, folded=True)]
        wanted = str(allowed[0])
        if is_prepacked:
            allowed = [argument.packed_shape(allowed[0])]
            wanted += f", or {allowed[0]} as `pack` gives it"
        if all(_differ(shape, whole) for whole in allowed):
            raise ValueError(f"{self._name(argument)} has shape {shape}; beside the others it must be {wanted}")

    def _take_sizes(self, argument: Argument, shape: Shape, extents: Shape) -> None:
        axes, folds = argument.axes, self.signature.folds(argument)
        if folds and (count := len(extents) - len(axes) + 1) >= 0:
            self.leading = extents[:count] if self.leading is None else self.leading
            extents = (math.prod(extents[:count]), *extents[count:])
        if len(extents) != len(axes):
            wanted = ", ".join(["..." if folds else str(axes[0]), *map(str, axes[1:])])
            raise ValueError(f"{self._name(argument)} has shape {shape}; it must be ({wanted})")
        for axis, extent in zip(axes, extents, strict=True):
            if axis.size and not axis.rounds_up and axis.size not in self.sizes:
                self.sizes[axis.size] = extent * axis.divisor
                if surely(extent == 0):
                    self._empty.append(f"{self._name(argument)} has shape {shape}, and {axis.size} cannot be 0")

    def _check_sizes(self) -> None:
        if self._empty and not self.has_no_rows:
            raise ValueError(self._empty[0])
        for size, of, why in self.signature.multiples:
            if surely(self.sizes[size] % of != 0):
                raise ValueError(
                    f"{self.signature.name}: {size} is {self.sizes[size]}, and must be a multiple of {of}: {why}"
                )
        for output in self.signature.outputs:
            if output.is_column_max and self.has_no_rows and surely(math.prod(self.shape_of(output)) != 0):
                raise ValueError(f"{self._name(output)} is the maximum of each column, and there are no rows")

    def _check_wrap(self, table: Argument, leading: Shape) -> None:
        """Row i reads row i % positions, so any other length would start later sequences in the table's middle."""
        lengths = [math.prod(leading[start:]) for start in range(len(leading) + 1)]
        if surely(math.prod(leading[:-1]) > 1) and all(surely(self.sizes["positions"] != it) for it in lengths):
            raise ValueError(
                f"{self._name(table)} has {self.sizes['positions']} rows, which do not line up with the leading axes "
                f"{leading}. Cut it to {leading[-1]} rows, or reshape the others so that the last of those axes is "
                "the position"
            )


def _differ(one: Shape, other: Shape) -> bool:
    return len(one) != len(other) or any(surely(x != y) for x, y in zip(one, other, strict=True))


def _parts(size: int, part: int) -> int:
    return (size + part - 1) // part


def as_integers(tensor: torch.Tensor) -> torch.Tensor:
    """The same memory. Not every device can fill or copy the narrow floats."""
    return tensor.view({1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[tensor.element_size()])
