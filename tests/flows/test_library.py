"""A project's two-phase operator library."""

import numpy as np
import pytest
from kernel_specs import make_spec

import catgen
from catgen.emulator import In, Program, Sources, catlass_headers
from catgen.hardware.arch import ASCEND950
from catgen.spec.names import operator_name

HARNESS = """
// The arguments are an array and the seven numbers of its view, for each of a, b, x and d; then the workspace's size.
int catemu_entry(const catemu::Argument* given) {
    aclTensor* tensors[4];
    for (aclTensor*& tensor : tensors) {
        int64_t shape[] = {given[1].integer, given[2].integer}, strides[] = {given[3].integer, given[4].integer};
        tensor = given[1].integer < 0 ? nullptr : aclCreateTensor(shape, 2, aclDataType(given[6].integer), strides,
            given[5].integer, aclFormat(given[7].integer), shape, 2, given[0].pointer);
        given += 8;
    }
    uint64_t size = 0;
    aclOpExecutor* executor = nullptr;
    void* workspace = nullptr;
    aclnnStatus status = MyOpGetWorkspaceSize(tensors[0], tensors[1], tensors[2], 0.5, tensors[3], &size, &executor);
    if (status == 0) {
        aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
        status = MyOp(workspace, size - given[0].integer, executor, nullptr);
    }
    float d[200];
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(d, sizeof d, given[-8].pointer, sizeof d, ACL_MEMCPY_DEVICE_TO_HOST);
    for (int i = 0; status == 0 && i < 200; ++i) {
        std::printf("%g ", d[i]);
    }
    return 0;
}
"""
STORAGE = np.arange(200, dtype=np.float32) % 5
# Rows, columns, their strides and an offset.
VIEWS = {"a": (3, 5, 8, 1, 3), "b": (5, 4, 1, 7, 1), "x": (3, 4, 6, 1, 2), "d": (3, 4, 9, 1, 5)}


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    inputs = {"x": {"dtype": "float32"}, "stream": {"dtype": "float32", "shape": "scalar"}}
    b = {"dtype": "float32", "layout": "column_major"}
    spec = make_spec("stream * acc + x", "float32", name="my_op", b=b, inputs=inputs, library=True)
    folder = catgen.generate(spec, tmp_path_factory.mktemp("library"))
    sources = Sources((folder / "my_op_op.cpp",), ASCEND950, catlass_headers(), (folder,), text=HARNESS)

    def run(shortfall=0, **changes):
        views = VIEWS | changes
        outcome = program.call([*(x for n in views for x in (In(n, STORAGE), *(*views[n], 0, 2)[:7])), shortfall])
        assert outcome.ok, outcome
        return outcome.output

    with Program(sources) as program:
        yield run


def test_views_with_a_pitch_and_an_offset_need_no_copy(call):
    a, b, x, d = (
        at + down * np.arange(m)[:, None] + across * np.arange(n) for m, n, down, across, at in VIEWS.values()
    )
    wanted = STORAGE.copy()
    wanted[d] = 0.5 * STORAGE[a] @ STORAGE[b] + STORAGE[x]
    np.testing.assert_array_equal(np.array(call().split(), float), wanted)


@pytest.mark.parametrize(
    ("changes", "code", "cause"),
    [
        ({"a": (3, 5, 8, 1, 0, 1, 2), "d": (-1, 0, 0, 0, 0)}, 161001, "out_d is null"),
        ({"a": (3, 5, 8, 1, 0, 1, 2)}, 161002, "a has aclDataType 1; it must have 0"),
        ({"a": (3, 5, 8, 1, 0, 0, 29)}, 161002, "a must be ND"),
        ({"a": (0, 5, 8, 1, 0)}, 161002, "a has shape [0, 5]"),
        ({"b": (6, 4, 1, 7, 0)}, 161002, "b has shape [6, 4]; it must be [5, 4]"),
        ({"b": (5, 4, 4, 1, 0)}, 161002, "b has strides [4, 1]; its layout needs ones like [1, 5]"),
        ({"x": (3, 4, 0, 1, 0)}, 161002, "in_x has strides [0, 1]"),
        ({"x": (3, 4, 2**32 + 16, 1, 0)}, 161002, "ld_x (n if dense) must be at most 1073741823"),
        ({"shortfall": 1}, 161002, "workspaceSize must be at least"),
    ],
)
def test_wrong_arguments_get_aclnns_codes(call, changes, code, cause):
    output = call(**changes)
    assert cause in output
    assert f"(status {code})" in output


def test_verify_runs_the_library_as_it_stands(cli, tmp_path):
    spec = make_spec(
        "row_sum(acc * scale)",
        name="1st_try",
        arch="atlas_a2",
        a={"dtype": "bfloat16", "layout": "column_major"},
        b={"dtype": "bfloat16", "layout": "zN"},
        inputs={"scale": {"dtype": "float32", "shape": "scalar"}},
        kernel={"kind": "batched"},
    )
    (tmp_path / "spec.toml").write_text(catgen.dump(spec))
    assert cli("generate", tmp_path / "spec.toml", "-o", tmp_path / "p", "--library")[0] == 0
    source = tmp_path / "p/1st_try_op.cpp"
    text = source.read_text()
    assert catgen.verify(tmp_path / "p", [(33, 40, 50)]).ok
    source.write_text(text.replace("= in_scale;", "= 2 * in_scale;"))
    report = catgen.verify(tmp_path / "p", [(33, 40, 50)])
    assert [case.label for case in report.cases if not case.ok] == ["operator library"]
    assert "Compare failed" in report.findings[0].message


def test_a_name_that_is_taken_gets_a_prefix():
    assert [operator_name(name) for name in ("ffn_up", "catlass")] == ["FfnUp", "OpCatlass"]
