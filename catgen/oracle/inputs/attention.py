"""Inputs on which attention's faults show.

One key among thousands weighs too little to be missed, so half of the queries lean towards the two keys at an edge of
their mask. A paged cache is shuffled, and is NaN wherever no sequence lies.
"""

import math
from typing import Any

import numpy as np

from catgen.base.integers import ceil_div, cut
from catgen.ir.attention import KV_LENGTHS, PAGE_TABLE
from catgen.ir.case import Case
from catgen.ir.domains import attention_range
from catgen.ir.program import Program
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Array
from catgen.oracle.evaluate import Evaluator
from catgen.oracle.product import BLOCK
from catgen.oracle.sequences import positions
from catgen.oracle.softmax import score_and_mask

_SPREAD = 1.5  # of s: a few keys of each block matter
_RISE = 16  # of s, from a sequence's first key to its last
_LARGE = 40  # for q and k: q.k is past float16's range, and exp(s) far past float32's
_FAR_BELOW = 2.0**14  # an s under numbers that may stand in for minus infinity
_POOL = 1 << 16
_NO_PAGE = 2**31 - 1


def _normal(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Picking from many normal numbers is several times as quick as drawing each."""
    if math.prod(shape) <= _POOL:
        return random.standard_normal(shape, np.float32)
    return random.standard_normal(_POOL, np.float32)[random.integers(0, _POOL, shape, np.uint16)]


class AttentionData:
    def __init__(self, program: Program) -> None:
        assert program.attention
        self._program, self._attention = program, program.attention
        self._mask = Evaluator({"mask": score_and_mask(self._attention)[1]})

    def arrays(self, case: Case) -> dict[str, Any]:
        attention, (batches, queries, keys) = self._attention, case.shape
        random = np.random.default_rng([case.seed, *case.shape])
        arrays = {tensor.name: self._input(tensor, keys, random) for tensor in attention.graph.inputs}
        q = _normal(random, (batches, queries, attention.heads, attention.head_dim)) * _SPREAD
        k = _normal(random, (batches, keys, attention.kv_heads, attention.head_dim))
        v = _normal(random, (batches, keys, attention.kv_heads, attention.value_dim))
        lengths = self._lengths(batches, keys, random)
        root = math.sqrt(attention.head_dim)
        if case.large:
            q, k = q * _LARGE, k * _LARGE
            k[..., 0] = _FAR_BELOW / 32
            q[..., 0] = random.choice([0, -32 * root], q.shape[:-1])
        elif case.rising:
            k[..., 0] = (np.minimum(np.arange(1, keys + 1) / np.maximum(lengths, 1)[:, None], 1) * _RISE)[..., None]
            q[..., 0] = root
        else:
            for batch in np.flatnonzero(lengths):
                self._lean(q[batch], k[batch, : lengths[batch]], arrays, random)
        drawn = zip(attention.operands, (q, k, v), strict=False)
        operands = {operand.name: array.astype(attention.dtype.numpy) for operand, array in drawn}
        return arrays | operands | (self._paged(operands, lengths, case, random) if attention.page_size else {})

    def _input(self, tensor: Tensor, keys: int, random: np.random.Generator) -> Any:
        values = random.uniform(*attention_range(self._program, tensor, keys), tensor.array_shape({}))
        values = np.asarray(values if tensor.dtype.is_float else np.rint(values)).astype(tensor.dtype.numpy)
        return float(values) if tensor.is_number else values

    def _lengths(self, batches: int, keys: int, random: np.random.Generator) -> Array:
        """With pages the last sequence is the longest, and of three or more the second is empty."""
        lengths = np.full(batches, keys)
        if self._attention.page_size:
            lengths[:-1] = random.integers(1, keys + 1, batches - 1)
            lengths[1:-1][:1] = 0
        return lengths

    def _lean(self, q: Array, k: Array, inputs: dict[str, Any], random: np.random.Generator) -> None:
        """The ends of the sequence are edges too."""
        attention, length = self._attention, len(k)
        rise = (math.log(length) + 2) / math.sqrt(attention.head_dim)  # so each weighs about as much as all the others
        for queries in cut(len(q), max(16 * BLOCK // (attention.heads * length), 1)):
            block = positions(attention, inputs, np.r_[queries] + length - len(q), slice(0, attention.heads), length)
            kept = np.broadcast_to(self._mask(block)["mask"].value != 0, (len(block.row_index), length))
            rows, edges = np.nonzero(np.diff(kept, prepend=False, append=False))
            rows, first, counts = np.unique(rows, return_index=True, return_counts=True)
            chosen = random.permutation(len(rows))[::2]
            query, head = np.divmod(rows[chosen], attention.heads)
            edges = edges[first[chosen] + (np.arange(len(chosen)) + random.integers(2)) % counts[chosen]]  # in turn
            for key in (edges - 1, edges):
                exists = ((key >= 0) & (key < length))[:, None]
                q[queries][query, head] += rise * exists * k[key % length, head // attention.group]

    def _paged(
        self, dense: dict[str, Array], lengths: Array, case: Case, random: np.random.Generator
    ) -> dict[str, Array]:
        size = self._attention.page_size
        is_used = np.arange(ceil_div(case.shape[2], size) + 2 * case.stops_short) * size < lengths[:, None]
        pages = np.count_nonzero(is_used) + 1
        table = np.full(is_used.shape, _NO_PAGE, np.int32)
        table[is_used] = random.permutation(pages)[1:]
        batch, key = np.nonzero(np.arange(case.shape[2]) < lengths[:, None])
        arrays = {PAGE_TABLE.name: table, KV_LENGTHS.name: lengths.astype(np.int32)}
        for name in list(dense)[1:]:
            arrays[name] = np.full((pages, size, *dense[name].shape[2:]), np.nan, dense[name].dtype)
            arrays[name][table[batch, key // size], key % size] = dense[name][batch, key]
        return arrays
