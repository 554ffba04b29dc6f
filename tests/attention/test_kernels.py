"""The attention kernel's results and its work, against NumPy."""

import numpy as np
import pytest
from kernel_specs import assert_workspace_is_the_plans
from plain_attention import MASKS, SCORES, attend, attention_spec

import catgen
from catgen.kernels import make_plan

ARCHS = ("ascend950", "atlas_a2")


def operands(spec, shape):
    random, shapes = np.random.default_rng(0), spec.signature.given_shapes(shape)
    return {
        name: random.standard_normal(shapes[name], np.float32).astype(np.float16) for name in "qkv" if name in shapes
    }


def run_and_compare(kernel, arrays, score, mask):
    outcome = kernel.run(arrays)
    assert not outcome.findings
    expected = attend(arrays, SCORES[score][1], MASKS[mask][1])
    np.testing.assert_allclose(outcome.outputs["o"], expected["o"], atol=3e-3)
    np.testing.assert_allclose(outcome.outputs["l"], expected["l"], atol=1e-4)
    return outcome


def changed(spec, **keys):
    return catgen.Spec(**spec.model_dump(exclude_defaults=True) | keys)


def with_cores(spec, cores):
    return changed(spec, kernel={"cores": cores})


@pytest.mark.parametrize("arch", ARCHS)
def test_a_window_is_right_and_skips_the_keys_that_it_drops(arch):
    spec = with_cores(attention_spec("cap", "window", arch, heads=1, kv_heads=1, head_dim=16), 2)
    with catgen.compile(spec) as kernel:
        arrays = operands(spec, (1, 1024, 1024))
        flops = {
            window: run_and_compare(kernel, arrays | {"window": window}, "cap", "window").counters["mmad_flops"]
            for window in (0, 129, 2**31 - 1)
        }
    of_unit = 4 * 128 * 128 * 16
    # Bounds cannot see that an empty window's two conditions exclude each other on the diagonal.
    assert flops[0] <= 8 * of_unit
    assert (flops[129], flops[2**31 - 1]) == (15 * of_unit, 36 * of_unit)


@pytest.mark.parametrize("arch", ARCHS)
def test_groups_of_any_size_take_values_for_each_head_from_shuffled_pages(arch):
    spec = attention_spec("alibi", "band by head", arch, heads=6, head_dim=40, value_dim=72, page_size=24)
    heads = {"slope": np.linspace(0, 0.1, 6, dtype=np.float32), "reach": np.int32([0, 5, 300, 2, 900, -1])}
    with catgen.compile(with_cores(spec, 12)) as kernel:
        for queries in (1, 50):  # with the keys cut into parts, and not
            arrays = operands(spec, (3, queries, 720)) | heads
            table = np.random.default_rng(1).permutation(90).astype(np.int32).reshape(3, 30)
            arrays["v"][table[2, 1], 7:] = arrays["k"][table[2, 1], 7:] = np.nan
            table[2, 2:] = -1
            arrays |= {"page_table": table, "kv_lengths": np.int32([701, 0, 31])}
            run_and_compare(kernel, arrays, "alibi", "band by head")


@pytest.mark.parametrize("arch", ARCHS)
def test_heads_that_share_wide_keys_read_them_once(arch):
    spec = attention_spec(mask="chunks", arch=arch, heads=16, kv_heads=1, head_dim=576, value_dim=512)
    with catgen.compile(with_cores(spec, 1)) as kernel:
        arrays = operands(spec, (1, 2, 48 * 12))
        outcome = run_and_compare(kernel, arrays, "plain", "chunks")
    assert outcome.counters["mmad_flops"] == 2 * 32 * 48 * (576 + 512)
    between_cores = 32 * (128 * 4 + 48 * 2 + 512 * 4) if arch == "atlas_a2" else 0
    assert outcome.counters["gm_read_bytes"] == (32 * 576 + 48 * (576 + 512)) * 2 + between_cores


@pytest.mark.parametrize("arch", ARCHS)
def test_the_workspace_does_not_grow_with_the_sequence(arch):
    plan = make_plan(attention_spec(arch=arch))
    short, long = (plan.workspace_bytes(plan.signature.sizes((1, length, length))) for length in (2**14, 2**20))
    assert short == long
    assert (long == 0) == (arch == "ascend950")


@pytest.mark.parametrize("arch", ARCHS)
def test_the_plan_and_the_host_share_tiles_alike(arch, tmp_path):
    assert_workspace_is_the_plans(attention_spec(mask="causal", arch=arch, heads=2, kv_heads=1), tmp_path)


@pytest.mark.parametrize("arch", ARCHS)
def test_a_head_that_is_too_wide_is_refused_with_one_that_fits(arch):
    with pytest.raises(catgen.SpecError, match=r"attention\.value_dim: 4096 does not fit .*; \d+ does") as refusal:
        make_plan(attention_spec(arch=arch, head_dim=4096))
    make_plan(attention_spec(arch=arch, head_dim=4096, value_dim=int(str(refusal.value).split()[-2])))


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(
    ("mask", "units"),
    [("(q_index + shift) // size == (kv_index + shift) // size", 16), ("kv_index % 512 < size // 2", 16)],
)
def test_chunks_and_periods_skip_the_keys_that_they_drop(arch, mask, units):
    scalar = {"dtype": "int32", "shape": "scalar"}
    attention = {"dtype": "float16", "heads": 1, "head_dim": 16, "mask": mask}
    tables = {"inputs": {"size": scalar, "shift": scalar}, "kernel": {"cores": 2}}
    spec = catgen.Spec(name="k", arch=arch, attention=attention, outputs=attention_spec().outputs, **tables)
    arrays = operands(spec, (1, 1024, 1024)) | {"size": 256, "shift": -512}
    with catgen.compile(spec) as kernel:
        outcome = kernel.run(arrays)
    expected = attend(arrays, SCORES["plain"][1], lambda i, j, x: eval(mask, {"q_index": i, "kv_index": j, **x}))
    np.testing.assert_allclose(outcome.outputs["o"], expected["o"], atol=3e-3)
    assert outcome.counters["mmad_flops"] == units * 4 * 128 * 128 * 16


@pytest.mark.parametrize("arch", ARCHS)
def test_a_latent_cache_holds_v_and_a_last_round_is_cut_into_parts(arch):
    table = {"heads": 128, "kv_heads": 1, "head_dim": 576, "value_dim": 512, "shared_kv": True}
    spec = with_cores(attention_spec(mask="causal", arch=arch, **table), 3)
    assert "At 2x2x1700: 4 tiles on 3 cores, the last 1 with their keys cut into 3" in catgen.explain(
        spec, (2, 2, 1700)
    )
    with catgen.compile(spec) as kernel:
        for shape in ((2, 2, 1700), (1, 7, 3)):
            run_and_compare(kernel, operands(spec, shape), "plain", "causal")


@pytest.mark.parametrize("arch", ARCHS)
def test_a_cache_that_may_outgrow_l2_is_taken_in_bands(arch):
    spec = with_cores(attention_spec(mask="causal", arch=arch, heads=1, kv_heads=1, page_size=128), 2)
    table = np.zeros((5, 1500), np.int32)  # so two sequences fill a band
    table[:, :3] = np.arange(15).reshape(5, 3)
    arrays = operands(spec, (5, 260, 384)) | {"page_table": table, "kv_lengths": np.int32([384, 300, 261, 20, 333])}
    with catgen.compile(spec) as kernel:
        run_and_compare(kernel, arrays, "plain", "causal")


@pytest.mark.parametrize("arch", ARCHS)
def test_without_batch_mode_a_second_launch_joins_the_parts(arch, tmp_path):
    project = catgen.generate(spec := attention_spec(arch=arch), tmp_path / "p")
    header = project / "attend.hpp"
    header.write_text("#define CATGEN_HAS_BATCH_MODE 0\n" + header.read_text())
    with catgen.compile(project) as kernel:
        run_and_compare(kernel, operands(spec, (1, 3, 900)), "plain", "none")
    assert len(catgen.profile(project, (1, 3, 900)).launches) == 2


@pytest.mark.parametrize("arch", ARCHS)
def test_a_batch_invariant_row_has_the_same_bits_in_prefill_in_decode_and_in_any_tile(arch):
    spec = attention_spec("cap", "window", arch, heads=2, kv_heads=1)
    spec = changed(spec, batch_invariant=True, outputs={"o": {"dtype": "float32"}, "l": spec.outputs["l"]})
    keys = make_plan(spec).tile[1]
    assert make_plan(changed(spec, shape=(1, 64, 512))).tile[1] == keys
    small = changed(spec, mmad={"l1_tile": (32, keys, 128)})
    arrays = operands(spec, (2, 200, 2300)) | {"window": 1500}
    with catgen.compile(spec) as kernel, catgen.compile(small) as other:
        whole = run_and_compare(kernel, arrays, "cap", "window").outputs
        for first, stop in ((0, 1), (77, 78), (199, 200), (30, 151)):
            part = {name: arrays[name][1:, : 2100 + stop] for name in "kv"} | {"q": arrays["q"][1:, first:stop]}
            for each in (kernel, other):
                for name, found in each(**arrays | part).items():
                    np.testing.assert_array_equal(found, whole[name][1:, first:stop])


@pytest.mark.parametrize("arch", ARCHS)
def test_a_small_typical_shape_gets_a_tile_that_is_quicker_for_it(arch):
    spec, shape = attention_spec(arch=arch, heads=128, kv_heads=1, head_dim=512), (1, 1, 384)
    assert catgen.profile(changed(spec, shape=shape)).time_us < 0.95 * catgen.profile(spec, shape).time_us
    assert make_plan(changed(spec, shape=(1, 4096, 4096))).tile[0] == 128


@pytest.mark.parametrize("arch", ARCHS)
def test_each_core_may_take_two_parts(arch):
    spec = with_cores(attention_spec(mask="causal", arch=arch, head_dim=256, value_dim=200, shared_kv=True), 3)
    assert "2 tiles on 3 cores, the last 2 with their keys cut into 3" in catgen.explain(spec, (1, 37, 2300))
    arrays = operands(spec, (1, 37, 2300))
    with catgen.compile(spec) as kernel:
        outcome = kernel.run(arrays)
    expected = attend(arrays | {"v": arrays["k"][..., :200]}, SCORES["plain"][1], MASKS["causal"][1])
    assert not outcome.findings
    np.testing.assert_allclose(outcome.outputs["o"], expected["o"], atol=1e-3)
