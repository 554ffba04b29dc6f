"""Group lists as sizes and as running totals, which may stop short of M."""

import numpy as np
import pytest
from kernel_specs import broadcast, make_spec, whole_numbers

import catgen
from catgen.emulator import In
from catgen.runner.arrays import Call

OUTPUTS = {
    "d": {"dtype": "float32", "expr": "acc + shift"},
    "r": {"dtype": "float32", "expr": "row_max(acc)"},
    "c": {"dtype": "float32", "expr": "col_sum(acc + 1)"},
}
INPUTS = {"shift": {"dtype": "int32", "shape": "scalar"}}
BY_SIZES = make_spec(outputs=OUTPUTS, inputs=INPUTS, kernel={"kind": "grouped"}, arch="atlas_a2")
BY_ENDS = make_spec(outputs=OUTPUTS, inputs=INPUTS, kernel={"kind": "grouped", "groups": "ends"})


@pytest.fixture(scope="module")
def kernels():
    with catgen.compile(BY_SIZES) as by_sizes, catgen.compile(BY_ENDS) as by_ends:
        yield by_sizes, by_ends


def operands():
    return {name: item for name, item in whole_numbers(BY_SIZES, 300, 33, 17, 3).items() if name != "group_sizes"}


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("sizes", [[100, 0, 200], [7, 270, 0], [0, 0, 1], [0, 0, 0]], ids=str)
def test_rows_past_the_end_are_zeros(kernels, sizes, padded):
    arrays, end = operands(), sum(sizes)
    acc = broadcast(BY_SIZES, arrays | {"a": arrays["a"][:end], "group_sizes": sizes})["acc"]
    for kernel, groups in zip(kernels, [{"group_sizes": sizes}, {"group_ends": np.cumsum(sizes)}], strict=True):
        outcome = kernel.run(arrays | groups, padded=padded)
        assert not outcome.findings
        np.testing.assert_array_equal(outcome.outputs["d"], np.pad(acc + 2, ((0, 300 - end), (0, 0))))
        np.testing.assert_array_equal(outcome.outputs["r"], np.pad(acc.max(axis=1), (0, 300 - end)))
        np.testing.assert_array_equal(outcome.outputs["c"], (acc + 1).sum(axis=0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"group_ends": [5, 4, 9]}, "group_ends are running totals, and entry 1 falls from 5 to 4"),
        ({"group_ends": [5, 6, 301]}, "group_ends reach 301, and a has 300 rows"),
        ({"group_ends": [-1, 6, 9]}, "group_ends must be whole numbers, none below 0"),
        ({"shift": float("nan")}, "shift is NaN, and int32 has no such value"),
    ],
)
def test_a_wrong_call_is_refused_by_name(kernels, change, message):
    with pytest.raises(catgen.InputError, match=message):
        kernels[1](**operands() | {"group_ends": [1, 2, 3]} | change)


def test_the_device_cuts_ends_that_fall_or_pass_m(kernels):
    kernel, arrays = kernels[1], operands() | {"group_ends": [50, 50, 300]}
    fields = Call(kernel.plan.signature, arrays).fields()
    fields["groupEnds"] = In("group_ends", np.array([50, -(2**63), 2**63 - 1]))
    outcome = kernel._program.call([*fields.values()])
    assert not outcome.findings
    np.testing.assert_array_equal(outcome.outputs["d"], kernel(**arrays)["d"])
