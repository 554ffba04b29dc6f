"""The graph's values, a block at a time, so that no whole output is ever held in float64."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from catgen.base.integers import cut
from catgen.ir.axes import Axis, M, N, Sizes
from catgen.ir.graph import ordered
from catgen.ir.program import Program
from catgen.ir.tensors import Tensor
from catgen.oracle.blocks import Arrays, Block, Index, Place, blocks, group_ends, launch_sizes
from catgen.oracle.bounds import Array, Bounded
from catgen.oracle.product import BLOCK
from catgen.oracle.rows import from_reach
from catgen.oracle.sequences import score_blocks
from catgen.oracle.softmax import results_of
from catgen.oracle.terms import Term

_FOLDS: dict[str, np.ufunc] = {"sum": np.add, "max": np.maximum}


class Argmax(Bounded):
    """The first maximum of each row. Any other column that is `allowed` is too close to call."""

    allowed: Array

    def __new__(cls, value: Array, error: Array, allowed: Array) -> Self:
        self = super().__new__(cls, value, error)
        self.allowed = allowed
        return self


def expected_blocks(program: Program, arrays: Arrays) -> Iterator[tuple[Tensor, Index, Bounded]]:
    """Blocks that cover each output, before it is rounded to its type."""
    return _of_attention(program, arrays) if program.attention else _of_rows(program, arrays)


def _of_attention(program: Program, arrays: Arrays) -> Iterator[tuple[Tensor, Index, Bounded]]:
    assert program.attention
    evaluate = Evaluator(dict(zip(program.graph.outputs, results_of(program), strict=True)))
    for index, block in score_blocks(program.attention, arrays):
        for output, found in evaluate(block).items():
            columns = (program.attention.value_dim,) if output.columns else ()
            parts = (np.broadcast_to(part, (len(block.row_index), *(columns or (1,)))) for part in found)
            shaped = Bounded(*(part.reshape(-1, program.attention.group, *columns) for part in parts))
            yield output, (*index, *(slice(0, width) for width in columns)), shaped


def _of_rows(program: Program, arrays: Arrays) -> Iterator[tuple[Tensor, Index, Bounded]]:
    sizes = launch_sizes(program, arrays)
    results = dict(zip(program.graph.outputs, results_of(program), strict=True))
    folds = {output: term.settings[0] for output, term in results.items() if term.name == "total"}
    totals = {output: _empty_total(output.array_shape(sizes), fold) for output, fold in folds.items()}
    evaluate = Evaluator({output: term.args[0] if output in totals else term for output, term in results.items()})

    for block in blocks(program, arrays):
        place = block.place
        for output, found in evaluate(block).items():
            index = place.index_of(output)
            if output in totals:
                _fold_down(totals[output], index, _spread(found, place, output.columns), folds[output])
            else:
                yield output, index, _shaped(found, place, output)
    for output, total in totals.items():
        with np.errstate(all="ignore"):
            finished = from_reach(total) if folds[output] == "max" else total
        yield output, (slice(0, None),) * total.value.ndim, finished
    if ends := group_ends(program, arrays):
        for place in _past(ends[-1], sizes):
            for output in results:
                if M in output.shape:
                    blank = float(np.zeros((), output.dtype.numpy))  # an MX scale has no zero, and is then its least
                    yield output, place.index_of(output), _shaped(Bounded(blank, 0.0), place, output)


def _past(end: int, sizes: Sizes) -> Iterator[Place]:
    """The rows that no group has."""
    for rows in cut(M.extent(sizes) - end, max(BLOCK // N.extent(sizes), 1)):
        yield Place(sizes, slice(end + rows.start, end + rows.stop), slice(0, N.extent(sizes)))


def _spread(x: Bounded, place: Place, columns: Axis | None) -> Bounded:
    rows, across = place.rows, place.span(columns) if columns else slice(0, 1)
    return Bounded(*(np.broadcast_to(part, (rows.stop - rows.start, across.stop - across.start)) for part in x))


def _shaped(x: Bounded, place: Place, output: Tensor) -> Bounded:
    if isinstance(x, Argmax):
        return Argmax(x.value[:, 0], x.error[:, 0], x.allowed)
    x = _spread(x, place, output.columns)
    return x if output.columns else Bounded(x.value[:, 0], x.error[:, 0])


def _empty_total(shape: tuple[int, ...], fold: str) -> Bounded:
    return Bounded(*np.full((2, *shape), -np.inf if fold == "max" else 0.0))


@np.errstate(all="ignore")
def _fold_down(total: Bounded, index: Index, block: Bounded, fold: str) -> None:
    for so_far, part in zip(total, block, strict=True):
        so_far[index] = _FOLDS[fold](so_far[index], _FOLDS[fold].reduce(part))


class Evaluator:
    """The values of some terms in a block. Each broadcasts to the block's rows and its own columns."""

    def __init__(self, roots: Mapping[Any, Term]) -> None:
        self._roots = roots
        self._terms = ordered(list(roots.values()))
        kept = set(roots.values())
        self._last_reader = {arg: term for term in self._terms for arg in term.args if arg not in kept}

    @np.errstate(all="ignore")
    def __call__(self, block: Block) -> dict[Any, Bounded]:
        values: dict[Term, Bounded] = {}
        for term in self._terms:
            operands = [values[arg] for arg in term.args]
            values[term] = term.formula(*operands, *term.settings) if term.formula else _step(term, operands, block)
            for arg in term.args:
                if self._last_reader.get(arg) is term:
                    values.pop(arg, None)
        return {key: values[root] for key, root in self._roots.items()}


def _step(term: Term, operands: list[Bounded], block: Block) -> Bounded:
    place = block.place
    match term.name, term.settings:
        case "load", [tensor]:
            return block.leaves[tensor]
        case "const", [number]:
            return Bounded(np.float64(number), 0.0)
        case "extent", [axis]:
            return Bounded(np.float64(axis.extent(place.sizes)), 0.0)
        case "row_index", []:
            return Bounded(block.row_index, 0.0)
        case "col_index", [axis]:
            return Bounded(place.along(axis).astype(np.float64), 0.0)
        case "fold", [fold, axis]:
            return Bounded(*(_FOLDS[fold].reduce(part, 1, keepdims=True) for part in _spread(operands[0], place, axis)))
        case "gather", [_]:
            # Only the search for boundaries has rows that are shorter than a rotation's run.
            x, columns = operands[0], operands[1].value.astype(np.intp)
            return Bounded(*(part.take(columns, -1, mode="clip") if np.shape(part)[-1:] > (1,) else part for part in x))
        case "weigh", []:
            return Bounded(*map(np.matmul, operands[0], block.values))
        case "argmax", [axis]:
            return _argmax(_spread(operands[0], place, axis))
    raise AssertionError(term)


def _argmax(x: Bounded) -> Argmax:
    low, high = x.value - x.error, x.value + x.error
    least = low.max(1, keepdims=True)
    is_early = np.arange(low.shape[1]) <= low.argmax(1)[:, None]
    allowed = (high > least) | ((high == least) & is_early)
    return Argmax(x.value.argmax(1)[:, None] * 1.0, np.where(np.isnan(least), np.nan, 0.0), allowed)
