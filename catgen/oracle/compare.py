"""Holds an output against its reference."""

from typing import Any

import numpy as np

from catgen.hardware.dtypes import DType
from catgen.ir.tensors import Tensor
from catgen.oracle.blocks import Index
from catgen.oracle.bounds import Array, Bounded, share_of_tolerance, step, storable
from catgen.oracle.evaluate import Argmax
from catgen.oracle.places import where_wrong

_NEGLIGIBLE = 2.0**-6


def is_comparable(expected: Bounded) -> Array:
    """Not where the expression is undefined, nor where rounding errors may be larger than the value itself."""
    return expected.error <= np.maximum(np.abs(expected.value), _NEGLIGIBLE)


class Comparison:
    """An element may differ by its error bound and half a step of its type. A NaN is never within that.

    A tie that has no error must be rounded to even.
    """

    def __init__(self, output: Tensor, actual: Any) -> None:
        self.output, self.actual = output, actual
        self.worst = 0.0  # the largest error as a share of its tolerance
        self._unchecked = self._nans = 0
        self._wrong = np.zeros(actual.shape, bool)  # its pages take memory only once they are written
        self.worst_place: list[int] = []
        self._worst_element = ""

    @np.errstate(all="ignore")
    def add(self, index: Index, expected: Bounded) -> None:
        """Takes in one block of the output."""
        actual = self.actual[index].astype(np.float64)
        if isinstance(expected, Argmax):
            expected = _chosen(expected, actual)
        if not expected.error.min() > 0:
            expected = _ties_broken(expected, self.output.dtype)
        shares = share_of_tolerance(Bounded(actual, 0.0), expected, self.output.dtype)
        worst = shares.max()
        # A sum may cancel to less than its bound by chance, though every term of it was seen.
        compared = ~np.isnan(expected.error) if self.output.reduction == "sum" else is_comparable(expected)
        self._unchecked += actual.size - int(np.count_nonzero(compared))
        if worst > 1:
            self._wrong[index] = wrong = shares > 1
            self._nans += int(np.count_nonzero(np.isnan(actual[wrong])))
        if worst > max(self.worst, 1):
            at = np.unravel_index(shares.argmax(), shares.shape)
            offsets, (value, tolerance) = iter(at), storable(expected, self.output.dtype)
            place = [int(part.start + next(offsets)) if isinstance(part, slice) else part for part in index]
            self.worst_place = place
            self._worst_element = f"{place} = {actual[at]:.9g}, not {value[at]:.9g} +- {tolerance[at]:.2g}"
        self.worst = max(self.worst, float(worst))

    @property
    def checked(self) -> float:
        """The share of elements that could be compared."""
        return 1 - self._unchecked / self._wrong.size

    def mismatch(self, tile: tuple[int, int], group_ends: list[int] | None = None) -> str:
        """Empty if every element is within its tolerance."""
        if self.worst <= 1:
            return ""
        nans = f" ({self._nans} are NaN)" if self._nans else ""
        return (
            f"{np.count_nonzero(self._wrong)} of {self._wrong.size} elements are wrong{nans}, "
            f"{where_wrong(self.output, self._wrong, tile, group_ends)}. "
            f"The worst is {self.output.name}{self._worst_element}"
        )


def _chosen(expected: Argmax, actual: Array) -> Bounded:
    """The kernel's own column, where that may be the maximum."""
    columns = np.clip(actual, 0, expected.allowed.shape[1] - 1).astype(np.intp)
    return Bounded(
        np.where(expected.allowed[np.arange(len(columns)), columns], columns, expected.value), expected.error
    )


def _ties_broken(expected: Bounded, dtype: DType) -> Bounded:
    """Moves an exact tie a quarter of a step towards its even neighbour, which puts the other one out of reach."""
    (value, error), spacing = expected, step(expected.value, dtype)
    rest = np.rint(value / spacing) - value / spacing
    return Bounded(np.where((error == 0) & (np.abs(rest) == 0.5), value + rest * spacing / 2, value), error)
