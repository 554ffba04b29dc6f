"""Cuts a launch of attention into blocks: some queries of a sequence, in the heads that share a K and a V."""

from collections.abc import Iterator

import numpy as np

from catgen.base.integers import cut
from catgen.ir.attention import KV_INDEX, KV_LENGTHS, PAGE_TABLE, Q_INDEX, Attention, S
from catgen.ir.tensors import Tensor
from catgen.oracle.blocks import Arrays, Block, Index, Place, as_launched
from catgen.oracle.bounds import Array, Bounded
from catgen.oracle.operands import Operands
from catgen.oracle.product import product_blocks

_SCORES = 1 << 18  # at a time: on a busy machine, each call of a threaded BLAS waits for milliseconds


def score_blocks(attention: Attention, arrays: Arrays) -> Iterator[tuple[Index, Block]]:
    """Each with its batch, queries and heads. A row of the block is a query in a head, and a column is a key."""
    q, group = np.asarray(arrays["q"]), attention.group
    for batch in range(len(q)):
        length, k, v = _sequence(attention, arrays, batch)
        for kv_head, heads in enumerate(cut(attention.heads, group)):
            values = v[:, kv_head].astype(np.float64)
            with_sizes = values, np.abs(values)
            for queries, products in _products(q[batch, :, heads], k[:, kv_head]):
                block = positions(attention, arrays, np.r_[queries] + length - q.shape[1], heads, length)
                block.leaves[S] = products
                yield (batch, queries, heads), block._replace(values=with_sizes)


def _products(q: Array, k: Array) -> Iterator[tuple[slice, Bounded]]:
    """Whole queries at a time, which a block of the product need not be."""
    keys = k.T.astype(np.float64)
    for queries in cut(len(q), max(_SCORES // (q.shape[1] * len(k)), 1)):
        operands = Operands(q[queries].reshape(-1, q.shape[2]), keys)
        parts = (part for *_, part in product_blocks(operands, False, False, _SCORES, True))
        yield queries, Bounded(*map(np.vstack, zip(*parts, strict=True)))


def positions(attention: Attention, arrays: Arrays, q_index: Array, heads: slice, length: int) -> Block:
    """All that a mask reads. A sequence of no keys has one column, past its end."""
    query, head = (part.reshape(-1, 1) for part in np.meshgrid(q_index, np.r_[heads], indexing="ij"))
    exact: dict[Tensor, Array] = {Q_INDEX: query, KV_INDEX: np.arange(max(length, 1)), KV_LENGTHS: length}
    for tensor in attention.graph.inputs:
        given = arrays[tensor.name]
        exact[tensor] = as_launched(tensor, given) if tensor.is_number else np.asarray(given)[head]
    leaves = {tensor: Bounded(np.asarray(value, np.float64), 0.0) for tensor, value in exact.items()}
    return Block(Place({}, slice(0, len(query)), slice(0, max(length, 1))), leaves, query)


def _sequence(attention: Attention, arrays: Arrays, batch: int) -> tuple[int, Array, Array]:
    """Its length, and its k and v as (keys, heads, width)."""
    k = np.asarray(arrays["k"])
    v = k[..., : attention.value_dim] if attention.shared_kv else np.asarray(arrays["v"])
    if not attention.page_size:
        return k.shape[1], k[batch], v[batch]
    if not (length := int(arrays[KV_LENGTHS.name][batch])):
        return 0, np.zeros_like(k[0, :1]), np.zeros_like(v[0, :1])
    entry, row = np.divmod(np.arange(length), attention.page_size)
    page = np.asarray(arrays[PAGE_TABLE.name])[batch, entry]
    return length, k[page, row], v[page, row]
