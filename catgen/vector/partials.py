"""Outputs of which each vector core gives a part, for a later launch to combine. See evg/reduce.hpp."""

import math
from collections.abc import Iterable, Iterator

from catgen.base.integers import round_up
from catgen.hardware.dtypes import FLOAT32
from catgen.ir.axes import Sizes
from catgen.ir.tensors import Tensor

_CHUNK = 256


def reducer(reduction: str) -> str:
    """Of "sum" or "max", alone or as the end of an op's name."""
    return f"Catgen::Reduce{reduction.rpartition('_')[2].capitalize()}"


def workspace_bytes(outputs: Iterable[Tensor], sizes: Sizes, cores: int) -> int:
    """For that many cube cores. The C++ below has them as `cores`."""
    return sum(FLOAT32.bytes(2 * cores * round_up(math.prod(output.array_shape(sizes)), _CHUNK)) for output in outputs)


def cpp_bytes(output: Tensor) -> str:
    return f"{_at('nullptr', output)}.Bytes()"


def declarations(outputs: Iterable[Tensor], address: str) -> Iterator[str]:
    """Of `partials_NAME`, one after the other from that address on."""
    for output in outputs:
        name = f"partials_{output.name}"
        yield f"const auto {name} = {_at(address, output)};"
        address = f"{name}.ptr + {name}.Bytes()"


def begin(output: Tensor, reduction: str, holder: str = "") -> str:
    return f"Catgen::BeginReduction<ArchTag, {reducer(reduction)}>({holder}partials_{output.name}, stream);"


def finish(output: Tensor, reduction: str, holder: str = "", groups: str = "") -> str:
    """With `groups`, a Catgen::Groups, the rows past the last group are left unwritten."""
    arguments = f"args.{output.identifier}, {holder}partials_{output.name}, stream"
    arguments += f", {groups}, args.groups" if groups else ""
    return f"Catgen::FinishReduction<ArchTag, {reducer(reduction)}, {output.dtype.cpp}>({arguments});"


def _at(address: str, output: Tensor) -> str:
    count = output.stack.cpp("args.") if output.stack else 1
    return f"Catgen::Partials::At({address}, {output.shape[0].cpp('args.')}, {count}, cores)"
