"""The values that an epilogue's leaves can be given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from catgen.hardware.dtypes import DType
from catgen.ir.axes import M
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Array, step

Points = Array  # a row for each point, and a column for each leaf
FINEST = 2.0**-60  # well clear of the subnormal numbers, which chips may flush


@dataclass(frozen=True)
class Leaf:
    tensor: Tensor
    largest: float
    finest: float  # every value is a multiple of this
    is_sum: bool = False  # of random terms, so that its values lie under a bell and not between two ends

    @classmethod
    def of_input(cls, tensor: Tensor) -> Self:
        return cls(tensor, tensor.dtype.largest, max(tensor.dtype.smallest_step, FINEST))

    def spacing(self, values: Array) -> Array:
        return np.maximum(step(values, self.tensor.dtype), self.finest)

    def nearest(self, values: Array) -> Array:
        dtype: DType = self.tensor.dtype
        lowest = -self.largest - (not dtype.is_float and self.largest == dtype.largest)
        values = np.clip(values, lowest, self.largest)
        spacing = self.spacing(values)
        return np.rint(values / spacing) * spacing + 0.0  # no negative zero


class Region(NamedTuple):
    """A box of points. For a sum, it is the even spread that has the same deviation."""

    centre: Array
    radius: Array


class Space:
    """With `has_rows` a point is a row. A tensor with columns then has a second leaf, for all of them but the first."""

    def __init__(self, leaves: Sequence[Leaf], has_rows: bool) -> None:
        self.has_rows, self.tensors = has_rows, len(leaves)
        self.leaves = (*leaves, *(leaf for leaf in leaves if has_rows and leaf.tensor.columns))
        self._leaves_of: dict[Tensor, list[int]] = {}
        for at, leaf in enumerate(self.leaves):
            self._leaves_of.setdefault(leaf.tensor, []).append(at)
        self.twins = [self._leaves_of[leaf.tensor] for leaf in self.leaves]
        self.scalars = np.array([not leaf.tensor.shape for leaf in self.leaves], bool)
        self.per_launch = self.scalars | [has_rows and M not in leaf.tensor.shape for leaf in self.leaves]
        self._sums = np.array([leaf.is_sum for leaf in self.leaves], bool)

    def rows(self, points: Points, tensor: Tensor, width: int) -> Array:
        twins = self._leaves_of[tensor]
        return points[:, [twins[0], *[twins[-1]] * (width - 1)]]

    def levelled(self, points: Points, to: int = 0) -> Points:
        """With each row made the same all along: as in its first column or, for -1, as in the others."""
        return points[:, [twins[to] for twins in self.twins]]

    def nearest(self, points: Points) -> Points:
        return np.stack([leaf.nearest(points[..., at]) for at, leaf in enumerate(self.leaves)], -1)

    def offsets(self, count: int, tails: bool = False) -> Points:
        """Seeded draws from a region of radius 1. With `tails`, they crowd the farthest that a large array reaches."""
        random, shape = np.random.default_rng(count), (count, len(self.leaves))
        even = random.uniform(-1, 1, shape)
        if tails:
            return np.clip(1.5 * even, -1, 1) * np.where(self._sums, 3.5, 1)
        return np.where(self._sums, random.normal(0, 3**-0.5, shape), even)

    def sample(self, region: Region, count: int, tails: bool = False) -> Points:
        return self.nearest(region.centre + region.radius * self.offsets(count, tails))
