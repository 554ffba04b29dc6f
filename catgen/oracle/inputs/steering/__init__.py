"""Finds the values at which an epilogue does each thing that it can do.

It works on points, which give one number to each leaf of the graph, or two if it looks along rows, and knows nothing of
matmuls.
"""

from catgen.oracle.inputs.steering.regions import choose_regions, pick_regions
from catgen.oracle.inputs.steering.search import Search
from catgen.oracle.inputs.steering.space import Leaf, Points, Region, Space
from catgen.oracle.inputs.steering.trace import Side, Tracer

__all__ = ["Leaf", "Points", "Region", "Search", "Side", "Space", "Tracer", "choose_regions", "pick_regions"]
