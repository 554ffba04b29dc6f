"""A paged cache's table and lengths. The kernel trusts them, since they are in device memory."""

from collections.abc import Mapping

import numpy as np

from catgen.base.errors import InputError
from catgen.ir.attention import KEYS, KV_LENGTHS, MOST_PAGES, PAGE_TABLE, PAGES
from catgen.ir.axes import Sizes
from catgen.ir.tensors import Tensor
from catgen.runner.tensors import Array


def check_pages(arrays: Mapping[Tensor, Array], sizes: Sizes, page_size: int) -> None:
    """Entries past a sequence's pages may hold anything."""
    for tensor in (PAGE_TABLE, KV_LENGTHS):
        if arrays[tensor].dtype.kind not in "iu":
            raise InputError(f"{tensor.name} must be whole numbers, and not {arrays[tensor].dtype}")
    table, lengths = arrays[PAGE_TABLE], arrays[KV_LENGTHS]
    keys, pages, most = (axis.extent(sizes) for axis in (KEYS, PAGES, MOST_PAGES))
    for batch in np.flatnonzero((lengths < 0) | (lengths > keys)):
        raise InputError(
            f"{KV_LENGTHS.name}[{batch}] is {lengths[batch]}; it must be 0 to {keys}, "
            f"since a row of {PAGE_TABLE.name} has {most} pages of {page_size}"
        )
    is_used = np.arange(most) * page_size < lengths[:, None]
    for batch, entry in np.argwhere(is_used & ((table < 0) | (table >= pages))):
        raise InputError(
            f"{PAGE_TABLE.name}[{batch}, {entry}] is {table[batch, entry]}, and k and v have pages 0 to {pages - 1}; "
            f"{KV_LENGTHS.name}[{batch}] is {lengths[batch]}, so that entry is read"
        )


def full_pages(tensor: Tensor, sizes: Sizes) -> Array:
    """Its array when every sequence is as long as it can be, and has pages of its own."""
    if tensor == KV_LENGTHS:
        return np.full(tensor.array_shape(sizes), KEYS.extent(sizes), np.int32)
    return np.arange(PAGES.extent(sizes), dtype=np.int32).reshape(tensor.array_shape(sizes))
