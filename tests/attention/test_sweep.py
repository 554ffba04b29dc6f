"""Seeded masks, scores, heads and shapes, against attention in plain NumPy."""

import numpy as np
import pytest
from plain_attention import MASKS, SCORES, attend, attention_spec

import catgen
from catgen.runner import CompiledKernel


def draw_spec(seed):
    random = np.random.default_rng(seed)
    score, mask = list(SCORES)[seed % len(SCORES)], list(MASKS)[seed % len(MASKS)]
    kv_heads, head_dim = random.choice([1, 2, 3]), random.choice([32, 64, 80, 128, 256])
    table = {
        "heads": kv_heads * random.choice([1, 2, 3, 8]),
        "kv_heads": kv_heads,
        "head_dim": head_dim,
        "value_dim": random.choice([head_dim, 64]),
        "page_size": random.choice([0, 0, 16, 128]),
    }
    arch, dtype = ("ascend950", "atlas_a2")[seed // 3 % 2], random.choice(["float16", "bfloat16"])
    return score, mask, attention_spec(score, mask, arch, dtype=str(dtype), **{key: int(x) for key, x in table.items()})


def draw_arrays(spec, shape, random):
    attention, (batches, _, keys) = spec.program.attention, shape
    shapes = spec.signature.given_shapes(shape)
    arrays = {name: random.standard_normal(shapes[name]).astype(attention.dtype.numpy) for name in "qkv"}
    others = {
        "slope": random.uniform(0.01, 0.2, attention.heads).astype(np.float32),
        "gain": float(np.float32(random.uniform(-3, 3))),
        "window": int(random.integers(1, keys + 1)),
        "prefix": int(random.integers(keys + 1)),
        "reach": random.integers(0, keys, attention.heads, np.int32),
    }
    if attention.page_size:
        others["page_table"] = random.permutation(len(arrays["k"])).reshape(batches, -1)
        others["kv_lengths"] = random.integers(0, keys + 1, batches)
    return arrays | {name: value for name, value in others.items() if name in shapes}


def draw_shapes(random):
    return [
        (random.integers(1, 4), 1, random.integers(300, 1500)),
        (2, random.integers(2, 60), random.integers(1, 60)),
        (1, random.integers(100, 200), random.integers(130, 500)),
    ]


def assert_close(found, wanted, dtype):
    """An output and each weight are rounded once, and |v| is seldom above 3."""
    np.testing.assert_allclose(found["o"].astype(float), wanted["o"], rtol=dtype.epsilon, atol=3 * dtype.epsilon)
    np.testing.assert_allclose(found["l"], wanted["l"], rtol=1e-5, atol=2e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_kernel_agrees_with_numpy(seed):
    (score, mask, spec), random = draw_spec(seed), np.random.default_rng(seed)
    with catgen.compile(spec) as kernel:
        for shape in draw_shapes(random):
            arrays = draw_arrays(spec, shape, random)
            wanted = attend(arrays, SCORES[score][1], MASKS[mask][1])
            assert_close(kernel(**arrays), wanted, spec.program.attention.dtype)


def test_the_sample_and_the_library_pass_and_the_sample_fails_another_mask(tmp_path):
    spec = attention_spec("alibi", "window", library=True, page_size=16)
    report = catgen.verify(spec, [(2, 3, 40)])
    assert not report.findings
    assert [case.label for case in report.cases[-2:]] == ["host sample", "operator library"]
    wider = spec.attention.model_copy(update={"mask": spec.attention.mask.replace("< window", "<= window")})
    wrong = catgen.generate(spec.model_copy(update={"attention": wider}), tmp_path / "wrong")
    (wrong / "attend.cpp").write_text((catgen.generate(spec, tmp_path / "right") / "attend.cpp").read_text())
    with CompiledKernel(wrong, sample=True) as kernel:
        assert "Compare failed" in kernel.run_sample((2, 3, 40)).output
