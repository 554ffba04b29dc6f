"""softmax(score) x v, over the keys that a mask keeps."""

from dataclasses import dataclass
from functools import cached_property

from catgen.base.integers import ceil_div
from catgen.hardware.dtypes import FLOAT32, INT32, DType
from catgen.ir.axes import BATCHES, Axis, K, M, N, Shape, Sizes
from catgen.ir.graph import Graph, Node
from catgen.ir.tensors import Role, Tensor

QUERIES, KEYS, PAGES, MOST_PAGES = Axis("queries"), Axis("keys"), Axis("pages"), Axis("mostPages")

# What the score and the mask read. There, M is queries and N is keys.
S = Tensor("s", FLOAT32, role=Role.PRODUCT)  # q.k / sqrt(head_dim)
Q_INDEX = Tensor("q_index", INT32, (M,), Role.PRODUCT)  # the last query's is that of the last key
KV_INDEX = Tensor("kv_index", INT32, (N,), Role.PRODUCT)
# What the outputs read besides acc. There, a row is one (batch, query, head), and N is value_dim.
LSE = Tensor("lse", FLOAT32, (M,), Role.PRODUCT)

PAGE_TABLE = Tensor("page_table", INT32, (M, N), Role.PAGE_TABLE, layout="dense", dims=(BATCHES, MOST_PAGES))
KV_LENGTHS = Tensor("kv_lengths", INT32, (M,), Role.LENGTHS, dims=(BATCHES,))


def fixed(*extents: int) -> Shape:
    return tuple(Axis("", fixed=extent) for extent in extents)


@dataclass(frozen=True)
class Attention:
    dtype: DType
    heads: int
    kv_heads: int
    head_dim: int
    value_dim: int
    page_size: int  # 0 without pages
    graph: Graph  # of the score and, if there is a mask, of where(mask, 1, 0). An input of shape (M,) differs by head.
    shared_kv: bool = False  # a head of v is the start of that of k

    @property
    def score(self) -> Node:
        return self.graph.results[0]

    @property
    def mask(self) -> Node | None:
        """A condition, which holds for what is kept."""
        return self.graph.results[1].args[0] if len(self.graph.results) > 1 else None

    @property
    def group(self) -> int:
        """How many neighbouring query heads share a K and a V."""
        return self.heads // self.kv_heads

    @cached_property
    def operands(self) -> tuple[Tensor, ...]:
        cache = (PAGES, *fixed(self.page_size)) if self.page_size else (BATCHES, KEYS)
        return tuple(
            Tensor(name, self.dtype, (M, K), Role.OPERAND, layout="dense", dims=(*rows, *fixed(heads, width)))
            for name, rows, heads, width in (
                ("q", (BATCHES, QUERIES), self.heads, self.head_dim),
                ("k", cache, self.kv_heads, self.head_dim),
                ("v", cache, self.kv_heads, self.value_dim),
            )[: 2 if self.shared_kv else 3]
        )

    @property
    def v_width(self) -> int:
        """Of a head in the array that holds v."""
        return self.head_dim if self.shared_kv else self.value_dim

    @property
    def tables(self) -> tuple[Tensor, ...]:
        return (PAGE_TABLE, KV_LENGTHS) if self.page_size else ()

    def with_pages(self, sizes: Sizes) -> Sizes:
        """The sizes of a cache that has just the pages for a shape."""
        if not self.page_size:
            return sizes
        most = ceil_div(KEYS.extent(sizes), self.page_size)
        return {
            **sizes,
            KEYS.name: most * self.page_size,
            PAGES.name: most * sizes[BATCHES.name],
            MOST_PAGES.name: most,
        }
