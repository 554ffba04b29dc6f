"""The public functions, given the wrong kind of thing."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from kernel_specs import make_spec

import catgen

SPEC = make_spec(kernel={"kind": "batched"})
X = np.ones((16, 16), np.float16)
CALLS = {
    "load": {"path": "k.toml"},
    "dump": {"spec": SPEC},
    "generate": {"spec": SPEC, "directory": "p"},
    "install": {"directory": "p", "checkout": "c"},
    "explain": {"spec": SPEC, "shape": None},
    "compile": {"target": SPEC, "catlass": None},
    "verify": {"target": SPEC, "shapes": None, "catlass": None, "progress": None},
    "profile": {"target": SPEC, "shape": (16, 16, 16), "count": 2, "cores": None, "chip": None, "catlass": None},
    "tune": {"target": SPEC, "shapes": ["16x16x16"], "count": 2, "candidates": 1, "progress": print}
    | dict.fromkeys(("chip", "cores", "scheduler", "jobs", "journal", "catlass")),
    "fused_matmul": {"x1": X, "x2": X, "op": "", "cube_math_type": 0},
    "pack_zn": {"matrix": X},
}


@pytest.mark.parametrize(
    ("function", "name"), [(function, name) for function in CALLS for name in CALLS[function] if name[0] != "x"]
)
def test_a_wrong_kind_of_argument_is_named(function, name):
    for wrong in ([2, 3], 2.5, -1, object(), {"m": 1}, np.array(2.5), np.ones(2)):
        with pytest.raises(catgen.InputError, match="cube_math_type|cubeMathType" if "cube" in name else name):
            getattr(catgen, function)(**CALLS[function] | {name: wrong})


def test_an_op_that_is_not_text_is_unknown():
    with pytest.raises(catgen.SpecError, match="unknown op"):
        catgen.Compute(catgen.relu)


def test_shapes_may_be_text_or_arrays():
    expected = catgen.explain(SPEC, (16, 32, 48))
    assert catgen.explain(SPEC, "16x32x48") == catgen.explain(SPEC, np.array([16, 32, 48])) == expected


def test_a_journal_may_be_named_by_text(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(catgen.InputError, match="not tune's"):
        catgen.tune(SPEC, ["16x16x16"], count=np.int64(2), journal=str(tmp_path / "notes"), catlass=str(tmp_path))


def test_a_function_can_go_to_another_process():
    assert pickle.loads(pickle.dumps(catgen.verify)) is catgen.verify


class Tensor:
    """As much of torch's as catgen uses. Like it, it has no type that NumPy knows."""

    dtype, itemsize = "torch.float16", 2

    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def detach(self):
        return self.array


def test_pack_zn_of_a_tensor_is_a_tensor(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor, from_numpy=Tensor, bfloat16="bfloat16"))
    weights = np.arange(3 * 20, dtype=np.float16).reshape(3, 20)
    packed = catgen.pack_zn(Tensor(weights)).array
    assert packed.shape == (2, 16, 16)
    assert all(packed[n // 16, k, n % 16] == value for (k, n), value in np.ndenumerate(weights))
    assert packed.sum(dtype=float) == weights.sum(dtype=float)
