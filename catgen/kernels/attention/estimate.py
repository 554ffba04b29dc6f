"""A launch's time in closed form. It only ranks tiles, so its rates are round numbers near the timing model's."""

from catgen.base.integers import ceil_div, round_up
from catgen.hardware.arch import FRACTAL_ROWS
from catgen.hardware.chips import Chip, fitted_rates
from catgen.ir.attention import KEYS, QUERIES
from catgen.ir.axes import BATCHES, Sizes
from catgen.kernels.attention.layout import UNIT, Layout
from catgen.kernels.attention.shares import Shares

_MULTIPLIES = FRACTAL_ROWS**3  # of the cube, in a cycle
_CORE_RATE = 55  # bytes a cycle between a core and GM
_FIXPIPE_RATE = 128
_PEAK_SHARE = 0.85  # of the bandwidths of HBM and L2
_JOIN_CYCLES = 2500
# By whether results pass on chip.
_SCORE_CYCLES = {True: 0.08, False: 0.2}  # of a vector core
_STEP_CYCLES = {True: 400, False: 800}
_LATENCY_CYCLES = {True: 4500, False: 5000}  # from the launch to the first output, with no work


def estimate_us(layout: Layout, shares: Shares, sizes: Sizes, chip: Chip) -> float:
    """A mask is taken to be causal."""
    attention, on_chip = layout.attention, layout.on_chip
    batches, queries, keys = (axis.extent(sizes) for axis in (BATCHES, QUERIES, KEYS))
    tile_queries = min(layout.tile_queries, queries)
    rows, width = tile_queries * layout.tile_heads, attention.head_dim + attention.value_dim
    kept = keys - (min(queries, keys) - min(tile_queries, keys)) // 2 if attention.mask else keys

    def moved(keys: int) -> tuple[int, int]:
        """The bytes that a tile's cube core loads, and those that it gives to the vector cores."""
        loaded = 2 * (keys * width + rows * (attention.head_dim + (0 if on_chip else keys)))
        return loaded, 4 * rows * (keys + ceil_div(keys, layout.keys) * attention.value_dim)

    def stages(keys: int) -> tuple[float, ...]:
        """The cycles that each pipe spends on a tile."""
        (loaded, given), steps = moved(keys), ceil_div(keys, layout.keys)
        elements = round_up(keys, UNIT) * _SCORE_CYCLES[on_chip] + (steps + 1) * attention.value_dim / 32
        return (
            loaded / _CORE_RATE,
            round_up(rows, FRACTAL_ROWS) * keys * width / _MULTIPLIES,
            given / (_FIXPIPE_RATE if on_chip else _CORE_RATE),
            min(round_up(rows, FRACTAL_ROWS) // 2, rows) * elements + (steps + 1) * _STEP_CYCLES[on_chip],
            (rows * attention.value_dim + (0 if on_chip else given / 2 + rows * keys)) / _CORE_RATE,
        )

    rounds, part = ceil_div(shares.whole, shares.cores), ceil_div(keys, shares.parts)
    of_core = max(stages(kept if rounds > 1 else keys)) * rounds
    if shares.parts > 1:
        of_part = max(stages(part)) + 4 * rows * attention.value_dim / _CORE_RATE
        of_core += ceil_div(shares.all_parts, shares.cores) * of_part + _JOIN_CYCLES
    loaded, given = moved(kept)
    of_tile = loaded + 2 * rows * attention.value_dim + (0 if on_chip else 2 * (given + rows * kept))
    cache = attention.kv_heads * keys * (attention.head_dim if attention.shared_kv else width)
    in_hbm = 2 * batches * (cache + queries * attention.heads * attention.head_dim)
    of_chip = max(shares.tiles * of_tile / chip.l2_bandwidth, in_hbm / chip.hbm_bandwidth) / _PEAK_SHARE
    step = stages(min(keys if rounds else part, layout.keys))
    filling = sum(step) - max(step) + _LATENCY_CYCLES[on_chip]
    launch_us = fitted_rates(chip.arch).launch_time_us(shares.cores, 2 * shares.cores)
    return launch_us + max(of_core / chip.megahertz, of_chip * 1e6) + filling / chip.megahertz
