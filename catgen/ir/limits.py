"""Rules on the fields of a launch. Each is both C++, for a project's `Refusal`, and Python, for a call."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from catgen.base.integers import ceil_div
from catgen.ir.attention import KEYS, MOST_PAGES
from catgen.ir.axes import Axis
from catgen.ir.program import Multiple
from catgen.ir.signature import Argument, Signature

UINT16_MAX, INT32_MAX, UINT32_MAX = 2**16 - 1, 2**31 - 1, 2**32 - 1
Fields = Mapping[str, int]  # a pitch or a stride that is left out is dense


@dataclass(frozen=True)
class Factor:
    """A number that follows from the fields."""

    text: str
    cpp: str
    value: Callable[[Fields], int]


@dataclass(frozen=True)
class Rule:
    cpp: str
    text: str
    fault: Callable[[Fields], str]  # empty if the rule holds


def at_most(factors: tuple[Factor, ...], most: int, why: str) -> Rule:
    subject = " x ".join(factor.text for factor in factors)
    in_double = ["1.0"] if len(factors) > 1 else []  # where a product cannot wrap

    def fault(fields: Fields) -> str:
        value = math.prod(factor.value(fields) for factor in factors)
        return f"{subject} is {value}, and at most {most} fits: {why}" if value > most else ""

    cpp = f"{' * '.join([*in_double, *(factor.cpp for factor in factors)])} <= {most}"
    return Rule(cpp, f"{subject} must be at most {most}: {why}", fault)


def multiple_of(multiple: Multiple) -> Rule:
    (of, why, axis), name = multiple, multiple.axis.name
    text = f"must be a multiple of {of}: {why}"
    return Rule(
        f"args.{name} % {of} == 0",
        f"{axis} {text}",
        lambda at: f"{axis} is {at[name]}, and {text}" if at[name] % of else "",
    )


def extent(axis: Axis) -> Factor:
    return Factor(str(axis), axis.cpp("args."), axis.extent)


def pitch(argument: Argument) -> Factor:
    name, dense = argument.pitch, argument.line
    cpp = f"(args.{name} != 0 ? args.{name} : {dense.cpp('args.')})"
    return Factor(f"{name} ({dense} if dense)", cpp, lambda fields: fields.get(name) or dense.extent(fields))


def tiles(axis: Axis, edge: int) -> Factor:
    cpp = f"CeilDiv<{edge}>({axis.cpp('args.')})"
    return Factor(f"the tiles along {axis}", cpp, lambda fields: ceil_div(axis.extent(fields), edge))


def of_signature(signature: Signature) -> Iterator[Rule]:
    """What every kernel asks. The runner makes its fields so that those without a Python form hold."""

    def in_cpp(cpp: str, text: str) -> Rule:
        return Rule(cpp, text, lambda fields: "")

    lines = {argument.pitch: argument.line for argument in signature.arguments if argument.pitch}
    for field in signature.fields:
        name = field.name
        if field.cpp == "uint32_t":
            yield in_cpp(f"args.{name} > 0", f"{name} must be above 0")
        elif field.cpp == "GM_ADDR":
            yield in_cpp(f"args.{name} != nullptr", f"{name} must not be null")
        elif line := lines.get(name):
            yield in_cpp(
                f"args.{name} == 0 || args.{name} >= {line.cpp('args.')}", f"{name} must be 0, or at least {line}"
            )
    for argument in signature.arguments:
        for name in filter(None, (argument.pitch, argument.stride)) if argument.tensor.dtype.bits < 8 else ():
            yield in_cpp(f"args.{name} % 2 == 0", f"{name} must be even: a byte holds two elements")
    if (attention := signature.program.attention) and (size := attention.page_size):
        yield in_cpp(f"args.{KEYS} == 1.0 * args.{MOST_PAGES} * {size}", f"{KEYS} must be {MOST_PAGES} x {size}")
    yield from (at_most((extent(axis),), INT32_MAX, "sizes are rounded up in 32 bits") for axis in signature.axes)
    yield from map(multiple_of, signature.program.multiples)
