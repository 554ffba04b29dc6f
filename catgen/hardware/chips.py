"""The chips that can be timed, and the rates of their architectures. docs/profiling.md gives every source."""

import functools
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from catgen.base.errors import InputError
from catgen.base.suggest import did_you_mean
from catgen.hardware.arch import ASCEND950, ATLAS_A2, Arch, arch_named

MIB = 1 << 20
FITTED_RATES = Path(__file__).with_name("fitted_rates.json")


@dataclass(frozen=True)
class Published:
    """From the devkit's tables of theoretical performance. Rates are bytes a cycle on one core."""

    to_l0a: int
    to_l0b: int
    to_tables: int
    from_l0c: int
    float32_cycles: int  # for a product of two fractals; every other type takes 1
    slow_vector_cycles: int  # for exp, ln, sqrt or a division on 256 bytes; other ops take 1
    register_ops_at_once: int  # in a vector function
    line_bytes: int  # the alignment that rows in GM should have
    l2_bandwidth: float  # bytes a second, for each cube core of the chip
    mmad_latency: int  # cycles from the end of an Mmad to its result
    load_latency: int  # the same for a copy on chip


@dataclass(frozen=True)
class Fitted:
    """What nobody has published. benchmarks/fit_timing.py fits these to published timings."""

    launch_us: float
    cube_start_us: float  # more for each core that is started
    vector_start_us: float
    mixed_launch_us: float  # more, for a kernel with both kinds of core
    mixed_start_us: float  # and for each of its blocks
    head_cycles: float  # of the scalar unit, before its first call
    call_cycles: float  # of the scalar unit, for each instruction or flag
    index_cycles: float  # more for a copy whose place in GM has to be worked out
    first_call_cycles: float  # more for a core's first instruction of a kind, whose code is not in its cache
    gm_latency_cycles: float
    copy_cycles: float  # for each copy to or from GM, however short
    l2_read_rate: float  # bytes a cycle that one core gets, from L2
    miss_cycles: float  # more for each KiB that comes from HBM, where a shorter request counts as a line
    contention_cycles: float  # more for each KiB that another core is reading
    write_rate: float
    row_cycles: float  # for each row in GM, which is what makes short rows slow
    split_load_cycles: float  # more for a row that straddles one line more than it has to
    split_store_cycles: float
    split_fixpipe_cycles: float
    # Rows are read in pieces, no longer than their starts are aligned. These are for each piece more than a line needs.
    piece_cycles: float  # of 128 or 256 bytes
    ragged_load_cycles: float  # of 32 or 64 bytes
    hbm_efficiency: float  # the share of the peak that is reached
    hbm_write_cost: float  # how many bytes could be read in the time that one is written between reads
    hbm_seek_bytes: float  # how many could be read in the time of a jump to another line
    l2_efficiency: float
    vector_start_cycles: float  # of an op on tensors
    function_start_cycles: float
    ub_cycles: float  # for each 256 bytes that go between UB and the 950's registers
    slow_op_cycles: float  # how long an exp, ln, sqrt or division keeps other ops from its unit
    register_cycles: float  # how much longer than at the published rate a vector function's ops take

    def launch_time_us(self, cube_cores: int, vector_cores: int) -> float:
        starting = cube_cores * self.cube_start_us + vector_cores * self.vector_start_us
        mixing = self.mixed_launch_us + cube_cores * self.mixed_start_us if cube_cores and vector_cores else 0
        return self.launch_us + starting + mixing


PUBLISHED = {
    ATLAS_A2.name: Published(256, 128, 32, 128, 2, 2, 1, 512, 5.2e12 / 24, 62, 24),
    ASCEND950.name: Published(256, 256, 32, 128, 8, 4, 2, 128, 5.2e12 / 32, 92, 16),
}
BURST_BYTES = 128  # the shortest request to GM that the bus is made for
QUEUE_DEPTH = 32  # instructions and flags, of the cube's pipe and of MTE1
# Assumed, since no published time depends on them enough for a fit.
CROSS_CORE_CYCLES = 200
SCALAR_ACCESS_CYCLES = 10


@dataclass(frozen=True)
class Chip:
    name: str
    arch: Arch
    cube_cores: int
    megahertz: int
    l2_bytes: int
    hbm_bandwidth: float  # peak, in bytes a second
    cores_used: int = 0  # 0 for all

    @property
    def cores(self) -> int:
        return self.cores_used or self.cube_cores

    @property
    def published(self) -> Published:
        return PUBLISHED[self.arch.name]

    @property
    def l2_bandwidth(self) -> float:
        return self.published.l2_bandwidth * self.cube_cores

    def per_cycle(self, per_second: float) -> float:
        return per_second / (self.megahertz * 1e6)


CHIPS = {
    chip.name: chip
    for chip in (
        Chip("Ascend910B1", ATLAS_A2, 24, 1850, 192 * MIB, 1.8e12),
        Chip("Ascend910B2", ATLAS_A2, 24, 1800, 192 * MIB, 1.8e12),
        Chip("Ascend910B3", ATLAS_A2, 20, 1800, 192 * MIB, 1.8e12),
        Chip("Ascend910B4", ATLAS_A2, 20, 1500, 96 * MIB, 0.9e12),  # assumed: half the HBM, so half the bandwidth
        Chip("Ascend910_9382", ATLAS_A2, 24, 1800, 192 * MIB, 1.8e12),
        Chip("Ascend910_9391", ATLAS_A2, 24, 1850, 192 * MIB, 1.8e12),
        Chip("Ascend950DT_9582", ASCEND950, 32, 1650, 128 * MIB, 4e12),
        Chip("Ascend950PR_9579", ASCEND950, 28, 1650, 128 * MIB, 1.4e12),
        Chip("Ascend950PR_9589", ASCEND950, 32, 1650, 128 * MIB, 1.6e12),
        Chip("Ascend950PR_9599", ASCEND950, 36, 1800, 128 * MIB, 1.6e12),
    )
}
_FAMILIES = {"950pr": "Ascend950PR_9589", "950dt": "Ascend950DT_9582", "a3": "Ascend910_9391", "910c": "Ascend910_9391"}


@functools.cache
def fitted_rates(arch: Arch) -> Fitted:
    return Fitted(**json.loads(FITTED_RATES.read_text())[arch.name])


def chip_named(name: str) -> Chip:
    """A chip in any usual spelling. The name of a family or an architecture gives its usual chip."""

    def bare(text: str) -> str:
        return re.sub(r"^(ascend|atlas)|[\s_-]", "", text.strip().lower())

    known = {bare(full): full for full in CHIPS} | _FAMILIES
    known |= {word: arch_named(word).soc for word in ("950", "3510", "a5", "a2", "910b", "2201")}
    if bare(name) not in known:
        raise InputError(f"unknown chip {name!r:.60}.{did_you_mean(name, CHIPS)} The chips are {', '.join(CHIPS)}")
    return CHIPS[known[bare(name)]]


def choose_chip(arch: Arch, name: str | None = None, cores: int | None = None) -> Chip:
    """The chip of that name, or the architecture's usual one, with `cores` of its cube cores in use."""
    chip = chip_named(arch.soc if name is None else name)
    if chip.arch != arch:
        raise InputError(f"{chip.name} is an {chip.arch.name} chip, and the kernel's arch is {arch.name}")
    if cores is not None and not 1 <= cores <= chip.cube_cores:
        raise InputError(f"{chip.name} has {chip.cube_cores} cube cores, so cores cannot be {cores}")
    return replace(chip, cores_used=cores or 0)
