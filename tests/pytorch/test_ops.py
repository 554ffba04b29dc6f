"""A package's ops on CPU tensors. They lay out their own arguments, so catgen's Python call is a second opinion."""

import subprocess
import sys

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
SPECS["batched"] = make_spec(name="batched", kernel={"kind": "batched"})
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


def test_only_strides_that_the_layout_lacks_are_copied(ops, monkeypatch):
    addresses, launch = [], catgen.CompiledKernel.launch

    def spying(self, **fields):
        addresses.append([fields[name].ctypes.data for name in "ab"])
        launch(self, **fields)

    monkeypatch.setattr(catgen.CompiledKernel, "launch", spying)
    _, _, bias, x = linear_arguments(2, 6)
    views = {
        (True, True): (whole(2, 6, 99)[..., 3:43], whole(24, 50)[:, 5:45].t()),
        (False, False): (whole(2, 6, 80)[..., ::2], whole(40, 24)),
        (False, True): (whole(40).expand(2, 6, 40), whole(30, 40)[6:].t()),
    }
    for shared, (a, b) in views.items():
        assert torch.equal(ops.linear(a, b, bias, x), linear(a, b, bias, x))
        assert (addresses[-1][0] == a.data_ptr(), addresses[-1][1] == b.data_ptr()) == shared
    a, b = whole(2, 3, 11, 30)[:, :, 2:9, :20], whole(20, 9).expand(2, 3, 20, 9)
    assert torch.equal(ops.batched(a, b), a.float() @ b.float())
    assert addresses[-1][0] == a.data_ptr()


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


@pytest.mark.parametrize(
    ("place", "wrong", "message"),
    [
        (0, lambda a: a.float(), "a is float32, and must be float16"),
        (1, lambda b: b[:39], r"b has shape \(39, 24\); beside the others it must be \(40, 24\)"),
        (2, lambda bias: bias[None], r"bias has shape \(1, 24\); it must be \(n\)"),
        (3, lambda x: x.transpose(0, 1), r"x has shape \(5, 2, 24\)"),
        (3, lambda x: x.to("meta"), "x is on meta, and a is on cpu"),
        (0, lambda a: a[..., :0], "a has shape .* k cannot be 0"),
    ],
)
def test_a_wrong_argument_is_named(ops, place, wrong, message):
    given = list(linear_arguments(2, 5))
    given[place] = wrong(given[place])
    with pytest.raises((TypeError, ValueError), match=f"linear: {message}"):
        ops.linear(*given)


def test_a_gradient_is_an_error(ops):
    a, *others = linear_arguments(3)
    with pytest.raises(RuntimeError, match="linear has no gradient"):
        ops.linear(a.clone().requires_grad_(), *others).sum().backward()
    with pytest.raises(RuntimeError, match="no gradient"):
        torch.func.jvp(lambda a: ops.linear(a, *others), (a,), (a,))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="no gradient"):
        ops.linear(torch.autograd.forward_ad.make_dual(a, a), *others)
