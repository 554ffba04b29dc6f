"""What a kernel should compute, in float64, and how far from that it may be.

This evaluates the graph as the user wrote it, before any pass, and shares no arithmetic with the emulator.
"""

from catgen.reference.evaluate import Index, expected_blocks
from catgen.reference.formulas import Bounded

__all__ = ["Bounded", "Index", "expected_blocks"]
