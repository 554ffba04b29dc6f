import re
from pathlib import Path

import pytest

import catgen
from catgen.kernels.variants import Variants

EXAMPLES = Path(__file__).parents[2] / "examples"
HALF = {"dtype": "float16"}
PLAIN = {"name": "plain", "a": HALF, "b": HALF, "outputs": {"d": {**HALF, "expr": "acc"}}}


def example(name, **keys):
    return catgen.load(EXAMPLES / f"{name}.toml").model_copy(update={"shape": None, **keys})


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        # CATLASS's kernel beside ours, behind an operator library.
        ("matmul_add", {"library": True, "variants": [{"shape": "4x64x64", "kernel": {"kind": "split_k"}}]}),
        ("swiglu", {"variants": [{"shape": "200x6", "epilogue": {"compute_length": 512}}], "shapes": ["300x900"]}),
        ("causal_gqa", {"variants": [{"shape": "2x1x90", "kernel": {"cores": 3}}], "shapes": ["1x100x100"]}),
    ],
)
def test_every_family_has_variants(name, keys):
    report = catgen.verify(example(name, **{"shapes": ["300x64x64"], **keys}))
    assert report.ok, report.findings
    assert {"variant 0", "variant 1", "between variants"} < {case.label.partition(":")[0] for case in report.cases}


def test_launch_picks_the_variant_that_was_made_for_the_shape():
    shapes = ["1x1024x2048", "1024x1024x2048", "1x64x2048"]
    together = catgen.Spec(**PLAIN, shapes=shapes)
    alone = [catgen.profile(catgen.Spec(**PLAIN, shape=shape)).time_us for shape in shapes]
    assert [catgen.profile(together, shape).time_us for shape in shapes] == alone
    assert catgen.profile(catgen.Spec(**PLAIN, shape=shapes[0]), shapes[1]).time_us > 1.5 * alone[1]


def test_verify_finds_a_fault_in_any_variant_and_at_a_boundary(tmp_path):
    spec = catgen.Spec(**PLAIN, shapes=["1x512x512", "512x512x512"])
    folder, most = catgen.generate(spec, tmp_path / "plain"), Variants(spec).rule.most

    def failures(file, old, new):
        text = (folder / file).read_text()
        (folder / file).write_text(re.sub(old, new, text, count=1))
        failed = {case.label for case in catgen.verify(folder).cases if not case.ok}
        (folder / file).write_text(text)
        return failed

    refuses = r"(inline \S*Status Launch.*\n)", r"\1if (args.m == %d) return Catlass::Status::kInvalid;\n"
    assert failures("plain_variant1.hpp", refuses[0], refuses[1] % 1) == {"variant 1: one row"}
    assert failures("plain.hpp", refuses[0], refuses[1] % (most + 1)) == {f"between variants: m = {most + 1}"}


def test_each_typical_shape_is_served_by_its_own_variant_and_twins_share_a_file(tmp_path):
    shapes = [(m, n, k) for m in (1, 2, 4096, 8192) for n, k in ((4096, 4096), (14336, 4096), (4096, 14336))]
    spec = catgen.Spec(**PLAIN, shapes=shapes)
    assert [Variants(spec).pick(spec.signature.sizes(shape)) for shape in shapes] == list(range(12))
    assert 2 <= len(list(catgen.generate(spec, tmp_path / "plain").glob("plain_variant*"))) < 12


def test_a_variants_keys_lie_over_the_specs_own_and_survive_a_file(tmp_path):
    variant = catgen.Variant(shape="8x8x8", mmad=catgen.BlockMmad(l1_stages=2))
    spec = catgen.Spec(**PLAIN, shape="9x9x9", mmad={"l1_stages": 3, "l0c_stages": 2}, variants=[variant])
    (tmp_path / "spec.toml").write_text(catgen.dump(spec))
    schedules = catgen.load(tmp_path / "spec.toml").schedules
    assert [(it.mmad.l1_stages, it.mmad.l0c_stages) for it in schedules] == [(3, 2), (2, 2)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shapes": "1x2x3"}, "give a list of shapes"),
        ({"shapes": [1, 2, 3]}, "one alone is `shape`"),
        ({"shapes": ["1x2"]}, "shapes: this kernel's is MxNxK"),
        ({"shapes": [(m, 8, 8) for m in range(1, 18)]}, "the limit is 16"),
        ({"variants": [{"shape": "1x2x3"}] * 2}, "two are for 1x2x3"),
        ({"variants": [{"shape": "1x2x3", "kernel": {"kind": "batched"}}]}, "all variants share"),
        (
            {"shape": "2x2x2", "variants": [{"shape": "1x2x3", "mmad": {"l1_tile": "4096x4096x64"}}]},
            "shape 1x2x3, mmad",
        ),
        ({"count": 4}, "count: .* has neither"),
    ],
)
def test_bad_variants_are_refused(keys, message):
    with pytest.raises(catgen.SpecError, match=message):
        catgen.explain(catgen.Spec(**PLAIN, **keys))


def test_tune_writes_a_variant_for_each_shape_and_keeps_the_others():
    kept = {"shape": "900x900x64", "kernel": {"swizzle_offset": 5}}
    shapes = [(4, 64, 4096), (256, 256, 64)]
    tuned = catgen.tune(catgen.Spec(**PLAIN, mmad={"l1_stages": 3}, variants=[kept]), shapes, candidates=1)
    first, *others = tuned.spec.schedules
    assert (first.shape, first.mmad.l1_stages, first.kernel.swizzle_offset) == ((900, 900, 64), 3, 5)
    assert [schedule.shape for schedule in others] == shapes
    assert tuple(catgen.profile(tuned.spec, shape).time_us for shape in shapes) == tuned.winner.times_us


def test_tune_gives_no_variant_the_keys_of_another():
    few = {"shape": "1x64x64", "kernel": {"cores": 2}}
    spec = catgen.Spec(**PLAIN, kernel={"kind": "grouped"}, variants=[few, {"shape": "512x512x64"}])
    tuned = catgen.tune(spec, ["1x64x64"], count=3, candidates=1).spec
    assert [schedule.kernel.cores for schedule in tuned.schedules] == [2, None]
    assert tuned.count == 3
    assert 'shape = "512x512x64"' in catgen.dump(tuned)


def test_one_schedule_is_compared_with_all_the_variants_that_it_replaces():
    spec = catgen.Spec(**PLAIN, variants=[{"shape": "1x64x64", "kernel": {"cores": 2}}, {"shape": "512x512x64"}])
    tuned = catgen.tune(spec, candidates=1, variants=False)
    assert [schedule.kernel.cores for schedule in tuned.spec.schedules] == [None]
    assert tuned.given.times_us[1] == catgen.profile(spec, "512x512x64").time_us


def test_a_boundary_that_is_too_large_to_run_is_put_to_the_host_code(tmp_path):
    tile = {"l1_tile": "32x32x64"}
    spec = catgen.Spec(**PLAIN, mmad=tile, shapes=["8x90000x64", "90000x90000x64", "90000x900000x64"])
    folder = catgen.generate(spec, tmp_path / "plain")
    *_, last = Variants(spec).boundaries()
    header, start = folder / "plain.hpp", "Refusal(Arguments const& args) {"
    header.write_text(header.read_text().replace(start, f'{start} if (args.n == {last.shape[1]}) return "no";'))
    far = [case.ok for case in catgen.verify(folder).cases if case.label.endswith("host code only")]
    assert far == [True, False]


@pytest.mark.parametrize(
    ("spec", "tile", "cause"),
    [
        (catgen.Spec(**PLAIN, kernel={"kind": "split_k", "splits": 2}), "64x64x32", "the K of mmad.l1_tile"),
        (example("causal_gqa", arch="atlas_a2"), "64x128x128", "the keys of a block"),
    ],
)
def test_variants_with_other_bits_are_told_why(spec, tile, cause):
    keys = {"shape": "9x9x9", "variants": [{"shape": "1x2x3", "mmad": {"l1_tile": tile}}], "batch_invariant": True}
    with pytest.raises(catgen.SpecError, match=f"9x9x9 and 1x2x3 .* differ in {cause}"):
        catgen.explain(spec.model_copy(update=keys))


def test_uneven_groups_are_profiled():
    spec = catgen.Spec(**PLAIN, shape="512x256x256", count=4, kernel={"kind": "grouped"})
    even, one = (catgen.profile(spec, group_sizes=sizes).longest.roofline for sizes in (None, [0, 512, 0, 0]))
    assert even.hbm_bytes - one.hbm_bytes == pytest.approx(3 * 256 * 256 * 2, rel=0.01)
    with pytest.raises(catgen.InputError, match="add up to 513"):
        catgen.profile(spec, group_sizes=[1, 512])


def test_experts_may_hold_more_elements_than_32_bits_count():
    fields = {**PLAIN, "a": {"dtype": "int8"}, "b": {"dtype": "int8"}, "kernel": {"kind": "grouped"}}
    spec = catgen.Spec(**fields, shape="130x8192x4096", count=130)
    assert catgen.profile(spec).longest.roofline.hbm_bytes > 130 * 8192 * 4096 > 2**32
    with pytest.raises(catgen.InputError, match="in all"):
        catgen.profile(spec, count=4000)
