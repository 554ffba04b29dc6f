"""No prediction beats the chip, whatever the program and whichever rates were fitted."""

import numpy as np
import pytest

from catgen.emulator.recording import PIPES, RECORD, SPACES, Launch, Trait
from catgen.hardware.chips import CHIPS, MIB, fitted_rates
from catgen.timing.costs import Workload
from catgen.timing.replay import replay

EACH_CORE = 40


def random_records(rng, chip, kinds):
    """Nothing waits for anything, which is the best that a program can do."""
    count = chip.cores * EACH_CORE
    records = np.zeros(count, RECORD)
    records["calls"], records["core"] = 1, np.arange(count) // EACH_CORE * 3
    records["step"] = records["entry"] = np.arange(count) % EACH_CORE
    records["pipe"] = [PIPES.index(kind) for kind in rng.choice(kinds, count)]
    multiplies = records["pipe"] == PIPES.index("M")
    records["passes"] = multiplies * rng.integers(1, 4096, count)
    records["rows"], records["row_bytes"] = ~multiplies * rng.integers(1, 128, count), rng.choice([512, 2048], count)
    records["stride"] = records["row_bytes"]
    records["target"][records["pipe"] == PIPES.index("FIX")] = SPACES.index("GM")
    return records


@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
@pytest.mark.parametrize("kinds", [["M"], ["MTE2"], ["FIX"], ["M", "MTE2", "FIX"]], ids="+".join)
def test_no_prediction_beats_the_cube_l2_or_hbm(chip, kinds):
    rng = np.random.default_rng(0)
    for places, traits in [(None, 0), (None, Trait.BYPASSES_L2), (7, 0)]:
        records = random_records(rng, chip, kinds)
        records["address"], records["traits"] = np.arange(len(records)) % (places or len(records)) * (MIB // 4), traits
        launch = Launch(1, 0, chip.cores, records, np.zeros(0, np.uint32), ("op",))
        timeline = replay(Workload(launch, chip), fitted_rates(chip.arch))
        seconds = (timeline.time_us - timeline.launch_us) / 1e6
        sizes = records["rows"] * records["row_bytes"].astype(float)
        read, written = (sizes[records["pipe"] == PIPES.index(pipe)].sum() for pipe in ("MTE2", "FIX"))
        assert seconds >= records["passes"].sum() / chip.cores / (chip.megahertz * 1e6)
        assert seconds >= (read + written) / chip.l2_bandwidth
        if not places:  # so every byte is another
            kept = 0 if traits else chip.l2_bytes
            assert seconds >= (read + max(written - kept, 0)) / chip.hbm_bandwidth


@pytest.mark.parametrize("chip", CHIPS.values(), ids=CHIPS)
@pytest.mark.parametrize(("name", "slow"), [("Add", False), ("Exp", True), ("vector function", False)])
def test_no_prediction_beats_the_vector_unit(chip, name, slow):
    records, registers = np.zeros(1, RECORD), 100_000
    records["pipe"], records["core"], records["calls"], records["passes"] = PIPES.index("V"), 1, 1, registers
    timeline = replay(
        Workload(Launch(0, 1, 1, records, np.zeros(0, np.uint32), (name,)), chip), fitted_rates(chip.arch)
    )
    least = registers * (chip.published.slow_vector_cycles if slow else 1) / chip.published.register_ops_at_once
    assert (timeline.end - timeline.start).sum() * chip.megahertz >= least
