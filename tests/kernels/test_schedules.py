"""What the cores really do, read from the emulator's counters and instruction records."""

from collections import Counter

import numpy as np
import pytest
from kernel_specs import assert_exact, make_spec, whole_numbers

import catgen
from catgen.kernels.gemm.steps import Extent

BIAS = {"bias": {"dtype": "float32", "shape": "n"}}


def first_reads_of_a(trace):
    """For each core, the offset in bytes at which it first reads `a`."""
    reads = ((record.core, offset) for record in trace for name, offset, _ in record.reads if name == "a")
    return dict(reversed(list(reads)))


def flops_by_core(trace):
    flops = Counter()
    for record in trace:
        if record.pipe == "M" and record.name == "Mmad":
            flops[record.core] += record.work
    return flops


@pytest.mark.parametrize(("arch", "layout"), [("ascend950", "row_major"), ("atlas_a2", "column_major")])
def test_the_steps_count_what_the_emulator_counts(arch, layout):
    mmad = {"l1_tile": (64, 96, 160), "l0_tile": (64, 96, 64), "k_stagger": True}
    b = {"dtype": "float16", "layout": layout}
    spec = make_spec("acc + bias", out="float16", arch=arch, b=b, inputs=BIAS, mmad=mmad)
    ragged, padded = Extent(150, 217, 405), Extent(160, 224, 416)
    with catgen.compile(spec) as kernel:
        loop, tiling = kernel.plan.loop, kernel.plan.tiling
        counted = {
            shape: assert_exact(kernel, whole_numbers(spec, *shape), lambda acc, bias: acc + bias).counters
            for shape in (ragged, padded)
        }
    for shape, counters in counted.items():
        fill, load_a, load_b, mma, store = (step.work(tiling, shape) for step in loop.steps)
        assert counters["mmad_count"] == mma.calls
        assert counters["mmad_flops"] == mma.useful_flops
        assert counters["gm_read_bytes"] == fill.bytes_read + load_a.bytes_read + load_b.bytes_read
        assert counters["gm_write_bytes"] == store.bytes_written
        assert counters.get("ub_bytes", 0) == 0
    assert counted[padded]["mmad_flops"] == loop.mma.work(tiling, ragged).padded_flops
    into_l0 = loop.load_a.work(tiling, padded).bytes_written + loop.load_b.work(tiling, padded).bytes_written
    assert counted[padded]["l1_to_l0_bytes"] == into_l0 + loop.fill.work(tiling, padded).bytes_read


@pytest.mark.parametrize("k_stagger", [True, False])
def test_staggered_cores_start_on_different_k_tiles(k_stagger):
    m, n, k = 768, 2048, 6144
    spec = make_spec(mmad={"k_stagger": k_stagger}, kernel={"cores": 24})
    with catgen.compile(spec) as kernel:
        outcome = kernel.run({"a": np.ones((m, k), np.float16), "b": np.ones((k, n), np.float16)}, trace=True)
        starts = [offset // 2 % k / kernel.plan.l1_tile.k for offset in first_reads_of_a(outcome.trace).values()]
    assert not outcome.findings
    assert (outcome.outputs["d"] == k).all()
    assert sorted(starts) == (list(range(24)) if k_stagger else [0] * 24)


@pytest.mark.parametrize(
    ("kernel", "tiles", "busiest"),
    [
        ({}, 7, 24),
        ({"tail_split": True}, 7, 12 + 2),
        ({"tail_split": True}, 10, 24),
        ({"kind": "stream_k"}, 10, 12 + 8),
        ({"kind": "split_k"}, 2, 4),
        ({"kind": "split_k", "splits": 2}, 9, 18),
    ],
)
def test_splitting_k_evens_out_the_work_and_is_deterministic(kernel, tiles, busiest):
    """Six cores, and twelve K tiles. `busiest` counts the K tiles of the core that has most."""
    spec = make_spec("acc + bias", inputs=BIAS, mmad={"l1_tile": (32, 32, 32)}, kernel=kernel | {"cores": 6})
    m, n, k = 32 * tiles, 32, 32 * 12
    rng = np.random.default_rng(0)
    arrays = {"a": rng.normal(size=(m, k)).astype(np.float16), "b": rng.normal(size=(k, n)).astype(np.float16)}
    arrays["bias"] = np.full(n, 100, np.float32)
    with catgen.compile(spec) as compiled:
        outcome, again = compiled.run(arrays, trace=True), compiled(**arrays)
    work = flops_by_core(outcome.trace).values()
    assert max(work) * tiles * 12 == sum(work) * busiest
    np.testing.assert_array_equal(outcome.outputs["d"], again["d"])
    np.testing.assert_allclose(again["d"], arrays["a"].astype(float) @ arrays["b"].astype(float) + 100, atol=1e-3)


@pytest.mark.parametrize(
    ("direction", "order"),
    [(0, [0, 3, 1, 4, 2, 5, 8, 7, 6]), (1, [0, 1, 3, 4, 6, 7, 8, 5, 2])],
    ids=["rows", "columns"],
)
def test_the_swizzle_walks_bands_and_turns_round(direction, order):
    kernel = {"cores": 1, "swizzle_offset": 2, "swizzle_direction": direction}
    spec = make_spec(mmad={"l1_tile": (16, 16, 16)}, kernel=kernel)
    with catgen.compile(spec) as compiled:
        trace = assert_exact(compiled, whole_numbers(spec, 48, 48, 16), lambda acc: acc, trace=True).trace
    corners = [divmod(record.writes[0][1] // 4, 48) for record in trace if record.pipe == "FIX" and record.writes]
    assert [row // 16 * 3 + column // 16 for row, column in corners] == order
