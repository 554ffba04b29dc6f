"""The instruction records of a run, as host_emulator/include/catemu/timed_record.h lays them out."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
SPACES = ("L1", "L0A", "L0B", "L0C", "bias table", "Fixpipe buffer", "UB", "GM")
CORES_PER_BLOCK = 3  # a core's id is 3 x its block, plus 1 or 2 for a vector core
RECORD = np.dtype(
    [(name, np.int64) for name in ("address", "stride", "work")]
    + [(name, np.uint32) for name in ("rows", "row_bytes", "bytes", "traffic", "passes", "slow_passes")]
    + [(name, np.uint16) for name in ("calls", "pass_flops")]
    + [(name, np.uint32) for name in ("step", "entry", "waits", "core")]
    + [(name, np.uint8) for name in ("pipe", "target", "name", "traits")]
)


class Trait(IntEnum):
    """The bits of a record's `traits`."""

    STREAMS = 1
    BYPASSES_L2 = 2
    IS_FIRST = 4
    REINDEXES = 8
    SHARES_BANKS = 16
    MISSES_LINE = 32
    IS_GUESSED = 128

    def of(self, records: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(records["traits"] & self.value > 0)


@dataclass(frozen=True)
class Launch:
    """One kernel's records, core after core and each core's in the order that they ran."""

    cubes: int  # cores in a block
    vectors: int
    blocks: int
    records: NDArray[Any]
    awaited: NDArray[np.uint32]  # for each record in turn, the `waits` records that must finish before it starts
    names: tuple[str, ...]

    def core_name(self, core: int) -> str:
        block, slot = divmod(core, CORES_PER_BLOCK)
        return f"vector core {block * self.vectors + slot - 1}" if slot else f"cube core {block}"


def read_launches(path: Path) -> tuple[Launch, ...]:
    launches = []
    with path.open("rb") as file:
        while len(header := np.fromfile(file, np.int64, 6)):
            cubes, vectors, blocks, count, waits, text = header.tolist()
            records, awaited = np.fromfile(file, RECORD, count), np.fromfile(file, np.uint32, waits)
            names = tuple(file.read(text).decode().splitlines())
            launches.append(Launch(cubes, vectors, blocks, records, awaited, names))
    return tuple(launches)
