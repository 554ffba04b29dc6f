"""Advice for a spec can be pasted into it."""

import tomllib
from pathlib import Path
from typing import get_args

import pytest

import catgen
from catgen.kernels import make_plan
from catgen.timing.remedies import Remedy, keys_for

EXAMPLES = Path(__file__).parents[2] / "examples"
HALF = {"dtype": "float16"}


def matmul(**keys):
    return catgen.Spec(name="m", a=HALF, b=HALF, outputs={"d": HALF}, **keys)


def remedies(spec, shape):
    plan = make_plan(spec)
    sizes = plan.signature.sizes(shape, 4 if spec.program.stack else 1)
    return {remedy: keys for remedy in get_args(Remedy) if (keys := keys_for(remedy, plan, sizes))}


@pytest.mark.parametrize(
    ("spec", "shape"),
    [
        (matmul(), (256, 256, 8192)),
        (matmul(arch="atlas_a2"), (1023, 2047, 1023)),
        (matmul(mmad={"l0_tile": (64, 64, 32)}), (4096, 4096, 4096)),
        (matmul(mmad={"l1_tile": (128, 128, 256), "l1_stages": 1}), (4096, 4096, 1024)),
        (catgen.load(EXAMPLES / "matmul_add.toml"), (512, 512, 512)),
        (catgen.load(EXAMPLES / "moe_w8a8.toml"), (64, 256, 4096)),
        (catgen.load(EXAMPLES / "rms_norm.toml"), (64, 4096)),
    ],
)
def test_the_plan_accepts_every_remedy(spec, shape):
    found = remedies(spec, shape)
    assert found
    for keys in found.values():
        fields = spec.model_dump(exclude_unset=True)
        for section, values in tomllib.loads(f"change = {{{keys}}}")["change"].items():
            fields[section] = fields.get(section, {}) | values
        assert make_plan(catgen.Spec(**fields)).given != make_plan(spec).given


def test_no_larger_tile_is_suggested_when_l0c_is_full():
    assert "larger tile" in remedies(matmul(mmad={"l1_tile": (64, 64, 256)}), (4096, 4096, 4096))
    assert "larger tile" not in remedies(matmul(mmad={"l1_tile": (256, 256, 128)}), (4096, 4096, 4096))


def test_batch_invariance_rules_out_another_order_of_sums():
    found = remedies(matmul(batch_invariant=True), (16, 256, 16384))
    assert not any(word in keys for keys in found.values() for word in ("stagger", "tail_split"))


def test_unaligned_rows_are_sent_to_a_key_and_not_to_padding():
    advice = " ".join(catgen.profile(matmul(arch="atlas_a2"), (1023, 2047, 1023)).advice)
    assert "mmad.repack" in advice
    assert "Pad" not in advice


@pytest.mark.parametrize(
    ("keys", "count", "expected"),
    [
        ({}, None, {"shape": "256x256x1024"}),
        ({"shapes": ["4096x4096x1024"]}, None, {"shapes": ["4096x4096x1024", "256x256x1024"]}),
        ({"shape": "256x256x1024", "kernel": {"kind": "batched"}, "count": 64}, 1, {"count": 1}),
    ],
)
def test_a_shape_that_the_plan_did_not_know_is_the_first_advice(keys, count, expected):
    before = catgen.profile(matmul(**keys), "256x256x1024", count=count)
    assert tomllib.loads(before.advice[0].partition("Try ")[2].removesuffix(".")) == expected
    after = catgen.profile(matmul(**keys | expected), "256x256x1024")
    assert after.time_us < 0.9 * before.time_us
    assert not any("planned" in line for line in after.advice)


def test_keys_for_one_variant_say_which():
    slow = {"shape": "16x256x8192", "mmad": {"l1_tile": "256x256x128"}}
    advice = catgen.profile(matmul(shape="512x512x512", variants=[slow]), slow["shape"]).advice
    assert any(line.endswith("in the entry of `variants` for 16x256x8192.") for line in advice)
