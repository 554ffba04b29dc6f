"""What an op takes and gives, and the check of a call against that. It reads only shapes, which may be symbolic."""

import math
from typing import Any, NamedTuple

import torch

Shape = tuple[int, ...]
FRACTAL_ROWS = 16


class Axis(NamedTuple):
    size: str = ""  # one of the kernel's sizes
    divisor: int = 1
    rounds_up: bool = False  # it counts blocks, and so does not tell the size
    fixed: int = 0

    def extent(self, sizes: dict[str, int]) -> int:
        return self.fixed or (sizes[self.size] + self.divisor - 1) // self.divisor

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

    def is_prepacked(self, tensor: torch.Tensor) -> bool:
        return self.layout == "zN" and tensor.dim() == len(self.axes) + 1


class Signature(NamedTuple):
    name: str
    given: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    folded: str  # the size that any number of leading axes make up
    multiples: tuple[tuple[str, int, str], ...] = ()  # a size, what must divide it, and why
    page_size: int = 0
    has_groups: bool = False

    @property
    def schema(self) -> str:
        def kind(argument: Argument) -> str:
            return "Tensor" if argument.axes else "SymInt" if argument.dtype.startswith("int") else "float"

        given, results = (f"{kind(it)} {it.name}" for it in self.given), ", ".join(["Tensor"] * len(self.outputs))
        return f"({', '.join(given)}) -> {results if len(self.outputs) == 1 else f'({results})'}"

    def folds(self, argument: Argument) -> bool:
        return argument.axes[:1] == (Axis(self.folded),)


class Call:
    """The checked arguments of one call. Each error names its argument."""

    def __init__(self, signature: Signature, values: tuple[Any, ...]) -> None:
        self.signature, self.values = signature, values
        self.sizes: dict[str, int] = {}
        self.leading: Shape | None = None
        arrays = [(argument, value) for argument, value in zip(signature.given, values, strict=True) if argument.axes]
        self.first, self.device = arrays[0][0].name, arrays[0][1].device
        for argument, tensor in sorted(arrays, key=lambda pair: len(pair[0].axes) < 2):  # matrices set the sizes
            self._check_kind(argument, tensor)
            self._check_shape(argument, tensor)
        if signature.page_size:
            self.sizes["keys"] = self.sizes["mostPages"] * signature.page_size
        for size, of, why in signature.multiples:
            if self.sizes[size] % of != 0:
                raise ValueError(
                    f"{signature.name}: {size} is {self.sizes[size]}, and must be a multiple of {of}: {why}"
                )

    def shape_of(self, argument: Argument, *, folded: bool = False) -> Shape:
        shape = tuple(axis.extent(self.sizes) for axis in argument.axes)
        unfolds = not folded and self.leading is not None and self.signature.folds(argument)
        return (*(self.leading or ()), *shape[1:]) if unfolds else shape

    def new_outputs(self) -> list[torch.Tensor]:
        """A kernel writes nothing if it has no rows, nor past its last group."""
        has_no_rows = self.sizes[self.signature.folded] == 0
        for output in self.signature.outputs:
            if output.is_column_max and has_no_rows and not self.signature.folds(output):
                raise ValueError(f"{self._name(output)} is the maximum of each column, and there are no rows")
        outputs = [
            torch.empty(self.shape_of(output), dtype=getattr(torch, output.dtype), device=self.device)
            for output in self.signature.outputs
        ]
        if self.signature.has_groups or has_no_rows:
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

    def _check_shape(self, argument: Argument, tensor: torch.Tensor) -> None:
        shape, axes, folds = tuple(tensor.shape), argument.axes, self.signature.folds(argument)
        extents = shape
        if argument.is_prepacked(tensor):
            extents = (*shape[:-3], self.sizes["k"], shape[-3] * shape[-1])
        elif axes == (Axis(fixed=1),) and not shape:
            return
        if folds and (count := len(extents) - len(axes) + 1) >= 0:
            self.leading = extents[:count] if self.leading is None else self.leading
            extents = (math.prod(extents[:count]), *extents[count:])
        if len(extents) != len(axes):
            wanted = ", ".join(["..." if folds else str(axes[0]), *map(str, axes[1:])])
            raise ValueError(f"{self._name(argument)} has shape {shape}; it must be ({wanted})")
        for axis, extent in zip(axes, extents, strict=True):
            if axis.size and not axis.rounds_up and axis.size not in self.sizes:
                if extent == 0 and axis.size not in (self.signature.folded, "m"):
                    raise ValueError(f"{self._name(argument)} has shape {shape}, and {axis.size} cannot be 0")
                self.sizes[axis.size] = extent * axis.divisor
        allowed = [self.shape_of(argument), self.shape_of(argument, folded=True)]
        if argument.is_prepacked(tensor):
            rows = (self.sizes["k"] + FRACTAL_ROWS - 1) // FRACTAL_ROWS * FRACTAL_ROWS
            strips = (axes[-1].extent(self.sizes) + argument.strip - 1) // argument.strip
            allowed = [(*whole[:-2], strips, rows, argument.strip) for whole in allowed]
        if not any(len(shape) == len(whole) and shape == whole for whole in allowed):
            raise ValueError(f"{self._name(argument)} has shape {shape}; beside the others it must be {allowed[0]}")


def as_integers(tensor: torch.Tensor) -> torch.Tensor:
    """The same memory. Not every device can fill or copy the narrow floats."""
    return tensor.view({1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[tensor.element_size()])
