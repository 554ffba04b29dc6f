"""What the devkit's pages ask of a kernel for it to build and not to hang, where a lone emulated run cannot tell."""

import re
import shlex
import subprocess

import pytest
from kernel_specs import OLD_CANN, assert_exact, make_spec, whole_numbers

import catgen
from catgen.kernels import make_plan
from catgen.sdk.folder import write_sdk

SMALL_TILES = {"l1_tile": (32, 32, 32)}
SPLITS = [{"kind": "split_k", "splits": 3}, {"kind": "stream_k"}, {"tail_split": True}]


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_tilers_libraries_are_linked_into_the_sample_and_the_operator(tmp_path):
    set_env = write_sdk(tmp_path / "sdk")
    folder = catgen.generate(make_spec(kernel={"kind": "matmul_api"}, library=True), tmp_path / "p")
    script = f"source {shlex.quote(str(set_env))}; cmake -G 'Unix Makefiles' -B build"
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True, capture_output=True)
    for target in ("k", "k_op"):
        linked = (folder / f"build/CMakeFiles/{target}.dir/link.txt").read_text().split()
        assert linked.index("-ltiling_api") < linked.index("-lregister")


@pytest.mark.parametrize("stages", [{"l1_stages": 4}, {"l0_stages": 4}])
def test_four_stages_stay_clear_of_the_reserved_event_ids(stages):
    assert make_plan(make_spec("acc * 2", mmad=dict.fromkeys(stages, 3))).upstream
    assert not make_plan(make_spec("acc * 2", mmad=stages)).upstream


def test_the_first_tile_goes_to_ub_only_after_the_vector_cores_have_started(tmp_path):
    spec = make_spec("acc * 2", mmad=SMALL_TILES, epilogue={"workspace": "ub"}, kernel={"kind": "batched", "cores": 2})
    folder = catgen.generate(spec, tmp_path)
    start = "void RunTiles(Resource& resource, Params const& params, [[maybe_unused]] Feeder& feeder) {"
    still_in_use = "AscendC::Duplicate(resource.ubBuf.template GetBufferByByte<float>(0), 7.0f, 64);"
    replace(folder / "catgen/matmul/vector.hpp", start, start + still_in_use)
    with catgen.compile(folder) as kernel:
        assert_exact(kernel, whole_numbers(spec, 70, 40, 50), lambda acc: acc * 2)


def split_project(folder, kernel, arch, toolchain):
    """A project whose barrier is a crash outside batch mode, for a compiler that `toolchain` describes."""
    spec = make_spec("acc * 2", arch=arch, mmad=SMALL_TILES, kernel=kernel | {"cores": 3})
    catgen.generate(spec, folder)
    replace(folder / "k.hpp", "#include <acl/acl.h>", f"{toolchain}\ninline bool inBatchMode;\n#include <acl/acl.h>")
    for header in (folder / "catgen").rglob("*.hpp"):
        text = re.sub(r"(__schedmode__\(1\)[^{]*\{)", r"\1 inBatchMode = true;", header.read_text())
        text = re.sub(r"(AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES)", r"assert(inBatchMode); \1", text)
        header.write_text(text)
    assert "assert(inBatchMode)" in (folder / "catgen/matmul/vector.hpp").read_text()
    return spec


@pytest.mark.parametrize("kernel", SPLITS)
@pytest.mark.parametrize(("arch", "toolchain"), [("ascend950", ""), ("atlas_a2", OLD_CANN)])
def test_a_barrier_over_the_chip_is_held_only_in_batch_mode(tmp_path, kernel, arch, toolchain):
    spec = split_project(tmp_path, kernel, arch, toolchain)
    with catgen.compile(tmp_path) as compiled:
        for shape in ((60, 60, 200), (90, 30, 20)):
            assert_exact(compiled, whole_numbers(spec, *shape), lambda acc: acc * 2)


@pytest.mark.parametrize(("major", "minor", "has_it"), [(8, 5, 0), (9, 0, 0), (9, 1, 1), (10, 0, 1)])
def test_batch_mode_is_asked_for_from_cann_9_1_on(tmp_path, major, minor, has_it):
    folder = catgen.generate(make_spec(kernel={"kind": "stream_k"}), tmp_path)
    (folder / "version").mkdir()
    version = f"#define ASC_DEVKIT_MAJOR {major}\n#define ASC_DEVKIT_MINOR {minor}\n"
    (folder / "version/asc_devkit_version.h").write_text(version)
    macros = subprocess.check_output(["g++", "-E", "-dM", "-I.", "catgen/batch_mode.hpp"], cwd=folder, text=True)
    assert f"#define CATGEN_HAS_BATCH_MODE {has_it}\n" in macros
