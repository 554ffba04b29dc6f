"""A package's ops on CPU tensors. They lay out their own arguments, so catgen's Python call is a second opinion."""

import subprocess
import sys
import weakref

import numpy as np
import pytest
from kernel_specs import ROOT, make_spec

import catgen
from catgen.ir.case import Case
from catgen.oracle.inputs.attention import AttentionData
from catgen.oracle.inputs.data import SteeredData
from catgen.runner.tensors import as_array, as_tensor

torch = pytest.importorskip("torch")

HALF, VECTOR = {"dtype": "float16"}, {"dtype": "float32", "shape": "n"}
EXAMPLES = ("add_rms_norm_quant", "rope", "moe_w8a8", "w4a16", "mx_fp4", "block_fp8", "paged_decode", "sliding_window")
SPECS = {
    name: catgen.load(ROOT / f"examples/{name}.toml").model_copy(update={"arch": "ascend950"}) for name in EXAMPLES
}
SPECS["linear"] = make_spec(
    "acc + bias + x", name="linear", b={**HALF, "layout": "column_major"}, inputs={"bias": VECTOR, "x": HALF}
)
SPECS["scaled"] = make_spec("acc * alpha", name="scaled", inputs={"alpha": {"dtype": "float32", "shape": "scalar"}})
SPECS["affine"] = make_spec(
    "acc * alpha + beta", name="affine", inputs=dict.fromkeys(("alpha", "beta"), SPECS["scaled"].inputs["alpha"])
)
SPECS["batched"] = make_spec(name="batched", kernel={"kind": "batched"})
SPECS["sums"] = make_spec("col_sum(acc)", name="sums", b={**HALF, "layout": "zN"}, kernel={"kind": "batched"})
for layout in ("row_major", "column_major"):
    mx = {"dtype": "float8_e4m3fn", "scale": "mx"}
    SPECS[layout] = make_spec(name=layout, a=mx, b={**mx, "layout": layout})
SPECS["prepacked"] = make_spec("col_max(acc)", name="prepacked", b={**HALF, "layout": "zN"})


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    catgen.package(list(SPECS.values()), "cpu_ops", folder / "source")
    options = "--quiet", "--no-build-isolation", "--no-deps", "--no-index", "--target", folder / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", *options, folder / "source"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder / "site")
        yield __import__("cpu_ops")


@pytest.fixture
def ops(installed):
    return torch.ops.cpu_ops


def whole(*shape):
    return torch.randint(-3, 4, shape, generator=torch.Generator().manual_seed(sum(shape))).half()


def linear_arguments(*leading):
    return whole(*leading, 40), whole(24, 40).t(), whole(24).float(), whole(*leading, 24)


def linear(a, b, bias, x):
    return a.float() @ b.float() + bias + x


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_gives_the_bits_of_the_python_call(installed, ops, name):
    spec = SPECS[name]
    shape = (2, 3, 150) if spec.attention else spec.signature.nearest((21, 136, 160)[: len(spec.program.axes)])
    case = Case("", shape, 3, stops_short=True)
    arrays = (AttentionData(spec.program) if spec.attention else SteeredData(spec.program, case)).arrays(case)

    def for_torch(tensor):
        array = np.asarray(arrays[tensor.name])
        if tensor.dtype.bits == 4:
            items = array.view(np.uint8) if tensor.dtype.is_float else array.astype(np.int8)
            return installed.pack(name, tensor.name, torch.from_numpy(items))
        if tensor.is_number:
            return float(array) if tensor.dtype.is_float else int(array)
        return as_tensor(array.copy())

    given = {tensor.name: for_torch(tensor) for tensor in spec.signature.given}
    results = getattr(ops, name)(**given)
    with catgen.compile(spec) as kernel:
        expected = kernel(**arrays)
    results = results if len(expected) > 1 else (results,)
    for result, array in zip(results, expected.values(), strict=True):
        assert (result.shape, as_array("", result).tobytes()) == (array.shape, array.tobytes())
    torch.library.opcheck(getattr(ops, name).default, (), given, test_utils="test_faketensor")


@pytest.mark.parametrize("leading", [(5,), (2, 7), (), (0,), (3, 0), (2, 1, 3)])
def test_leading_axes_fold_into_m(ops, leading):
    assert torch.equal(ops.linear(*linear_arguments(*leading)), linear(*linear_arguments(*leading)))


@pytest.fixture
def launches(monkeypatch):
    """The address of each array, for each launch."""
    seen, launch = [], catgen.CompiledKernel.launch

    def spying(self, **fields):
        seen.append({name: it.ctypes.data for name, it in fields.items() if isinstance(it, np.ndarray)})
        launch(self, **fields)

    monkeypatch.setattr(catgen.CompiledKernel, "launch", spying)
    return seen


def test_only_strides_that_the_layout_lacks_are_copied(ops, launches):
    _, _, bias, x = linear_arguments(2, 6)
    views = {
        (True, True): (whole(2, 6, 99)[..., 3:43], whole(24, 50)[:, 5:45].t()),
        (False, False): (whole(2, 6, 80)[..., ::2], whole(40, 24)),
        (False, True): (whole(40).expand(2, 6, 40), whole(30, 40)[6:].t()),
    }
    for shared, (a, b) in views.items():
        for _ in range(2):  # the second call is remembered, and must still read the weights anew
            assert torch.equal(ops.linear(a, b.neg_(), bias, x), linear(a, b, bias, x))
            assert (launches[-1]["a"] == a.data_ptr(), launches[-1]["b"] == b.data_ptr()) == shared
    a, b = whole(2, 3, 11, 30)[:, :, 2:9, :20], whole(20, 9).expand(2, 3, 20, 9)
    assert torch.equal(ops.batched(a, b), a.float() @ b.float())
    assert launches[-1]["a"] == a.data_ptr()


def test_a_call_keeps_no_tensor(ops):
    given = linear_arguments(13)
    references = [weakref.ref(tensor) for tensor in (*given, ops.linear(*given))]
    del given
    assert not any(reference() is not None for reference in references)


def test_no_rows_give_empty_results_and_sums_of_zero(ops, monkeypatch):
    empty = torch.empty
    monkeypatch.setattr(torch, "empty", lambda *shape, **options: empty(*shape, **options).fill_(7))
    assert torch.equal(ops.sums(whole(3, 0, 20), whole(3, 20, 16)), torch.zeros(3, 16))
    x, table = whole(2, 0, 128).bfloat16(), whole(0, 64).bfloat16()
    assert ops.rope(x, table, table).shape == x.shape
    q, cache, pages = whole(1, 0, 16, 128), whole(1, 128, 2, 128), torch.zeros(1, 1, dtype=torch.int32)
    assert ops.paged_decode(q, cache, cache, pages, pages[0])[0].shape == q.shape


@pytest.mark.parametrize("layout", ["row_major", "column_major"])
def test_packed_mx_scales_are_not_copied(installed, ops, launches, layout):
    a, b = whole(2, 3, 96), whole(96, 8)
    scales = [(whole(*shape) + 127).to(torch.uint8).view(torch.float8_e8m0fnu) for shape in ((2, 3, 3), (3, 8))]
    expected = (a * scales[0].float().repeat_interleave(32, -1)) @ (b * scales[1].float().repeat_interleave(32, 0))
    for b_scale in (scales[1], installed.pack(layout, "b_scale", scales[1])):
        d = getattr(ops, layout)(a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn), scales[0], b_scale)
        assert torch.equal(d, expected)
    assert b_scale.data_ptr() in launches[-1].values()


@pytest.mark.parametrize("leading", [(), (2,), (2, 3)])
def test_batches_of_zn_weights_have_any_leading_axes(installed, ops, leading):
    a, b = whole(*leading, 5, 20), whole(*leading, 20, 32)
    for weights in (b, installed.pack("sums", "b", b)):
        assert torch.equal(ops.sums(a, weights), (a.float() @ b.float()).sum(-2))


def test_zn_weights_are_taken_plain_or_packed(installed, ops):
    a, b = whole(9, 21), whole(21, 48)
    packed = installed.pack("prepacked", "b", b)
    assert packed.numpy().tobytes() == catgen.pack_zn(b.numpy()).tobytes()
    for weights in (b, packed, b[:, :37]):
        assert torch.equal(
            ops.prepacked(a, weights), (a.float() @ b.float()).amax(0)[: 37 if weights.shape[1] == 37 else 48]
        )
    with pytest.raises(ValueError, match="d is the maximum of each column"):
        ops.prepacked(a[:0], b)


def test_opcheck_and_compile_with_no_graph_break(ops):
    torch.library.opcheck(ops.linear.default, linear_arguments(2, 5))
    compiled = torch.compile(
        lambda *given: ops.linear(*given).relu(), fullgraph=True, dynamic=True, backend="aot_eager"
    )
    with torch._dynamo.config.patch(error_on_recompile=True):
        for leading in ((2, 5), (3, 11)):
            assert torch.equal(compiled(*linear_arguments(*leading)), linear(*linear_arguments(*leading)).relu())


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_a_new_float_does_not_compile_again(ops, mode):
    a, b = whole(5, 8).requires_grad_(), whole(8, 6)
    torch._dynamo.reset()
    compiled = torch.compile(lambda alpha: ops.scaled(a, b, alpha), fullgraph=True, dynamic=True, backend="aot_eager")
    with mode(), torch._dynamo.config.patch(error_on_recompile=True):
        for alpha in (0.5, 3.0, -0.25):
            assert torch.equal(compiled(alpha), (a @ b).float() * alpha)


def test_an_op_with_a_float_passes_opcheck_and_exports(ops):
    class Scaled(torch.nn.Module):
        def forward(self, a, b):
            return ops.scaled(a, b, 0.5)

    a, b = whole(5, 8), whole(8, 6)
    torch.library.opcheck(ops.scaled.default, (a, b, 0.5))
    assert torch.equal(torch.export.export(Scaled(), (a, b)).run_decompositions().module()(a, b), (a @ b).float() / 2)


def test_a_float_is_any_real_number_that_float32_holds(ops):
    a, b = torch.ones(1, 1).half(), torch.ones(1, 1).half()
    for alpha in (2, True, np.float32(2), torch.tensor(2.0), float("inf"), torch.finfo(torch.float32).max):
        assert ops.scaled(a, b, alpha).item() == float(alpha)
    with pytest.raises(ValueError, match="scaled: alpha is too large for float32"):
        ops.scaled(a, b, -1e39)
    with pytest.raises(TypeError, match="scaled: alpha must be a real number"):
        ops.scaled(a, b, 1j)


def test_compile_takes_rows_that_the_data_selects(ops):
    def chosen(function, a, b, bias, x):
        return function(a[a[:, 0] > 0], b, bias, x[a[:, 0] > 0])

    compiled = torch.compile(chosen, fullgraph=True, backend="aot_eager")
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert torch.equal(compiled(ops.linear, *linear_arguments(9)), chosen(linear, *linear_arguments(9)))


@pytest.mark.parametrize(
    ("place", "wrong", "message"),
    [
        (0, lambda a: a.float(), "a is float32, and must be float16"),
        (1, lambda b: b[:39], r"b has shape \(39, 24\); beside the others it must be \(40, 24\)"),
        (2, lambda bias: bias[None], r"bias has shape \(1, 24\); it must be \(n\)"),
        (3, lambda x: x.transpose(0, 1), r"x has shape \(5, 2, 24\)"),
        (3, lambda x: x.to("meta"), "x is on meta, and a is on cpu"),
        (1, lambda b: None, "b must be a dense tensor"),
    ],
)
def test_a_wrong_argument_is_named(ops, place, wrong, message):
    given = list(linear_arguments(2, 5))
    given[place] = wrong(given[place])
    with pytest.raises((TypeError, ValueError), match=f"linear: {message}"):
        ops.linear(*given)


def test_only_the_rows_may_be_empty(ops):
    with pytest.raises(ValueError, match=r"batched: a has shape .* k cannot be 0"):
        ops.batched(whole(2, 3, 0), whole(2, 0, 4))


def test_a_gradient_is_an_error(ops):
    a, *others = linear_arguments(3)
    for op in (ops.linear, torch.compile(lambda *given: ops.linear(*given), fullgraph=True, backend="aot_eager")):
        d = op(a.clone().requires_grad_(), *others)
        assert torch.equal(d, linear(a, *others))
        with pytest.raises(RuntimeError, match="linear has no gradient"):
            d.sum().backward()
    with pytest.raises(RuntimeError, match="linear has no gradient"):
        torch.func.grad(lambda a: ops.linear(a, *others).sum())(a)
    with pytest.raises(RuntimeError, match="no gradient"):
        torch.func.jvp(lambda a: ops.linear(a, *others), (a,), (a,))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="no gradient"):
        ops.linear(torch.autograd.forward_ad.make_dual(a, a), *others)


@pytest.mark.parametrize("other", [2.0, torch.tensor(2.0)])
@pytest.mark.parametrize("name", ["alpha", "beta"])
def test_a_float_that_is_a_tensor_keeps_its_gradient_an_error_and_compiles(ops, name, other):
    a, b = whole(5, 8), whole(8, 6)

    def call(value):
        return ops.affine(a, b, **{"alpha": other, "beta": other, name: value})

    torch._dynamo.reset()
    for op in (call, torch.compile(call, fullgraph=True, backend="aot_eager")):
        for value in (3.0, -0.5):
            d = op(torch.nn.Parameter(torch.tensor(value)))
            assert torch.equal(d, call(value))
            with pytest.raises(RuntimeError, match="affine has no gradient"):
                d.sum().backward()
    with pytest.raises(RuntimeError, match="affine has no gradient"):
        torch.func.jvp(call, (torch.ones(()),), (torch.ones(()),))
    with pytest.raises(ValueError, match=rf"affine: {name} has shape \(2,\); it must be one number"):
        call(torch.ones(2))


def test_a_table_that_wraps_must_line_up_with_the_leading_axes(ops):
    x, table = whole(2, 5, 128).bfloat16(), whole(100, 64).bfloat16()
    each = torch.cat([ops.rope(sequence[None], table, table) for sequence in x])
    for rows in (table[:5], table[:5].repeat(2, 1)):
        assert torch.equal(ops.rope(x, rows, rows), each)
    heads_inside = whole(1, 6, 2, 128).bfloat16()
    for given, rows in ((x, table), (x, table[:4]), (heads_inside, table[:6])):
        with pytest.raises(ValueError, match=f"rope: cos has {len(rows)} rows, which do not line up"):
            ops.rope(given, rows, rows)


def test_a_length_past_int32_does_not_wrap_into_range(ops):
    q, cache, pages = whole(1, 1, 16, 128), whole(1, 128, 2, 128), torch.zeros(1, 1, dtype=torch.int64)
    with pytest.raises(catgen.InputError, match="kv_lengths"):
        ops.paged_decode(q, cache, cache, pages, torch.tensor([2**32 + 1]))


def test_pack_takes_a_name_and_a_tensor(installed, ops):
    with pytest.raises(TypeError, match="b must be a tensor, and not ndarray"):
        installed.pack("linear", "b", np.ones((2, 2)))
    with pytest.raises(ValueError, match="pack takes an op's name"):
        installed.pack(ops.linear, "b", whole(2, 2))
