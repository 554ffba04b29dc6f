"""Generated projects as C++ users meet them: the host sample, and the header in their own code."""

import numpy as np
import pytest
from kernel_specs import ROOT, make_spec

import catgen
from catgen.emulator import In, Out, Program, Sources, catlass_headers
from catgen.hardware.arch import ASCEND950
from catgen.runner import CompiledKernel


@pytest.mark.parametrize("folder", sorted((ROOT / "generated").iterdir()), ids=lambda folder: folder.name)
def test_every_generated_project_verifies(folder):
    spec = catgen.load(folder / "spec.toml")
    shape = (2, 301, 277) if spec.attention else (257, 301, 277)[: len(spec.program.axes)]
    report = catgen.verify(folder, [spec.signature.nearest(shape)])
    assert report.ok
    assert not report.findings
    assert not report.unchecked  # so the language's rules hold too


def test_an_edit_that_changes_the_result_fails_verify_and_the_sample(cli, tmp_path):
    folder = catgen.generate(catgen.load(ROOT / "examples/matmul_add.toml"), tmp_path / "p")
    header = folder / "matmul_add.hpp"
    header.write_text(header.read_text().replace("Fusion::Add", "Fusion::Sub"))
    assert cli("verify", folder, "--shape", "33x40x50")[0] == 1
    with CompiledKernel(folder, sample=True) as kernel:
        wrong, misused = kernel.run_sample((33, 40, 50)), kernel.run_sample((33, 0, 50))
    assert (wrong.status, misused.status) == (1, 2)
    assert "Compare failed" in wrong.output
    assert "Usage" in misused.output


def run_with(tmp_path, specs, body, arguments):
    headers = tuple(catgen.generate(spec, tmp_path / spec.name) / f"{spec.name}.hpp" for spec in specs)
    text = f"int catemu_entry(const catemu::Argument* given) {{\n{body}\n}}"
    folders = tuple(header.parent for header in headers)
    with Program(Sources(headers, ASCEND950, catlass_headers(None), include_dirs=folders, text=text)) as program:
        outcome = program.call(arguments, strict=True)
    assert not outcome.findings, "\n".join(map(str, outcome.findings))
    return outcome


def test_two_headers_share_a_program_and_write_halves_of_one_output(tmp_path):
    specs = make_spec("acc * 2", name="left"), make_spec("relu(acc)", name="right"), make_spec("-acc", name="class")
    body = "".join(
        f"""{{
        catgen_{name}::Arguments args;
        args.m = 20, args.n = 24, args.k = 30, args.ldb = args.ld_d = 48;
        args.a = given[0].pointer, args.b = given[1].pointer + {start} * 2, args.out_d = given[2].pointer + {start} * 4;
        void* workspace = nullptr;
        aclrtMalloc(&workspace, catgen_{name}::WorkspaceSize(args) + 1, ACL_MEM_MALLOC_HUGE_FIRST);
        catgen_{name}::Launch(args, static_cast<uint8_t*>(workspace), nullptr);
        args.ld_d = 23;
        auto tooShort = catgen_{name}::Launch(args, static_cast<uint8_t*>(workspace), nullptr);
        if (tooShort != Catlass::Status::kInvalid) return 1;
        aclrtSynchronizeStream(nullptr);
        aclrtFree(workspace);
        }}"""
        for name, start in (("left", 0), ("right", 24))
    )
    rng = np.random.default_rng(0)
    a, b = rng.integers(-3, 4, (20, 30)), rng.integers(-3, 4, (30, 48))
    arguments = [In("a", a.astype(np.float16)), In("b", b.astype(np.float16)), Out("d", (20, 48), np.dtype("float32"))]
    outcome = run_with(tmp_path, specs, body + "return 0;", arguments)
    assert outcome.status == 0
    np.testing.assert_array_equal(outcome.outputs["d"], np.hstack([2 * a @ b[:, :24], np.maximum(a @ b[:, 24:], 0)]))


def test_workspace_is_bounded_by_cores_stages_and_tile(tmp_path):
    tiles = {"basic": 3 * 32, "grouped": 3 * 32, "split_k": 4 * 32, "stream_k": 5 * 32}
    specs = [make_spec(name=kind, kernel={"kind": kind, "workspace_stages": 3}) for kind in tiles]
    specs.append(make_spec(name="cube"))
    body = "".join(
        f"""{{
        catgen_{spec.name}::Arguments args;
        args.m = args.n = args.k = 30000;
        args.a = args.b = args.out_d = given[0].pointer;
        {"args.groups = 8, args.groupSizes = args.a;" * (spec.name == "grouped")}
        size_t tiles = catgen_{spec.name}::WorkspaceSize(args) / (256 * 256 * 4);
        if (tiles > {tiles.get(spec.name, 0)} || tiles < {3 * 32 * (spec.name in tiles)}) return {number};
        }}"""
        for number, spec in enumerate(specs, 1)
    )
    assert run_with(tmp_path, specs, body + "return 0;", [In("unused", np.zeros(8, np.int8))]).status == 0


def test_batches_may_be_interleaved(tmp_path):
    """Heads as attention has them: (rows, heads, k) in memory, so a batch starts inside the first row."""
    body = """
        catgen_k::Arguments args;
        args.m = 20, args.n = 24, args.k = 30, args.batches = 3;
        args.a = given[0].pointer, args.lda = 3 * 30, args.strideA = 30;
        args.b = given[1].pointer, args.ldb = 3 * 24, args.strideB = 24;
        args.out_d = given[2].pointer;
        catgen_k::Launch(args, nullptr, nullptr);
        return aclrtSynchronizeStream(nullptr);"""
    rng = np.random.default_rng(0)
    a, b = rng.integers(-3, 4, (20, 3, 30)), rng.integers(-3, 4, (30, 3, 24))
    d = Out("d", (3, 20, 24), np.dtype("float32"))
    arguments = [In("a", a.astype(np.float16)), In("b", b.astype(np.float16)), d]
    outcome = run_with(tmp_path, [make_spec(kernel={"kind": "batched"})], body, arguments)
    np.testing.assert_array_equal(outcome.outputs["d"], np.einsum("mhk,khn->hmn", a, b))
