"""Small specs, and inputs on which a kernel's result is exact, with NumPy's answer."""

import random
from pathlib import Path

import numpy as np

import catgen
from catgen import Spec
from catgen.emulator import Program, Sources, catlass_headers
from catgen.hardware.dtypes import DTYPES
from catgen.kernels import make_plan

ROOT = Path(__file__).parent.parent
OLD_CANN = "#undef __schedmode__\n#include <version/asc_devkit_version.h>\n#undef ASC_DEVKIT_MAJOR"


def make_spec(expr="acc", dtype="float16", out="float32", **fields):
    defaults = {
        "name": "k",
        "a": {"dtype": dtype},
        "b": {"dtype": dtype},
        "outputs": {"d": {"dtype": out, "expr": expr}},
    }
    return Spec(**defaults | fields)


def whole_numbers(spec, m, n, k, count=1, seed=0):
    """A call's arguments. They are small whole numbers, so no order of addition rounds."""
    rng = np.random.default_rng(seed)
    dtypes = {name: item.dtype for name, item in {"a": spec.a, "b": spec.b, **spec.inputs}.items()}
    arrays = {
        name: rng.integers(-3, 4, shape).astype(DTYPES[dtypes[name]].numpy) if shape else 2.0
        for name, shape in spec.signature.given_shapes((m, n, k), count).items()
        if name != "group_sizes"
    }
    if spec.kernel.kind == "grouped":
        cuts = np.sort(rng.integers(0, m + 1, count - 1))
        cuts[1:2] = cuts[:1]  # an empty group
        arrays["group_sizes"] = np.diff([0, *cuts, m])
    return arrays


def broadcast(spec, arrays):
    """`acc` and the inputs in float64, each with the axes of an output."""
    a, b = arrays["a"].astype(float), arrays["b"].astype(float)
    if spec.kernel.kind == "grouped":
        rows = np.split(a, np.cumsum(arrays["group_sizes"])[:-1])
        values = {"acc": np.concatenate([part @ weights for part, weights in zip(rows, b, strict=True)])}
    else:
        values = {"acc": a @ b}
    for name, item in spec.inputs.items():
        value = np.asarray(arrays[name]).astype(float)
        if item.per_group:
            value = np.repeat(value, arrays["group_sizes"], axis=0)
        elif item.shape in ("m", "n"):
            value = np.expand_dims(value, -1 if item.shape == "m" else -2)
        values[name] = value
    return values


def assert_exact(kernel, arrays, formula, **options):
    """Runs the kernel. It must have no finding, and give `formula`'s result or results, rounded once."""
    outcome = kernel.run(arrays, **options)
    assert not outcome.findings, "\n".join(map(str, outcome.findings))
    wanted = formula(**broadcast(kernel.spec, arrays))
    for name, values in (wanted if isinstance(wanted, dict) else {"d": wanted}).items():
        got = outcome.outputs[name]
        assert got.dtype == DTYPES[kernel.spec.outputs[name].dtype].numpy
        np.testing.assert_array_equal(got.astype(float), values.astype(got.dtype).astype(float), strict=True)
    return outcome


def assert_workspace_is_the_plans(spec, folder):
    plan, chance = make_plan(spec), random.Random(0)
    fields = [field for field in plan.signature.fields if field.cpp in ("uint32_t", "GM_ADDR")]
    values = ("arguments[{}].integer", "reinterpret_cast<uint8_t*>(512)")
    statements = (
        f"args.{field.name} = {values[field.cpp == 'GM_ADDR'].format(at)};" for at, field in enumerate(fields)
    )
    harness = f"""int catemu_entry(const catemu::Argument* arguments) {{
        catgen_{spec.name}::Arguments args; {" ".join(statements)}
        return catgen_{spec.name}::WorkspaceSize(args) != size_t(arguments[{len(plan.signature.axes)}].integer);
    }}"""
    header = catgen.generate(spec, folder) / f"{spec.name}.hpp"
    with Program(Sources((header,), plan.arch, catlass_headers(None), text=harness)) as program:
        for _ in range(40):
            shape = plan.signature.nearest([int(np.exp(chance.uniform(0, 10))) for _ in plan.program.axes])
            sizes = plan.signature.sizes(shape, chance.randint(1, 9))
            assert program.call([*sizes.values(), plan.workspace_bytes(sizes)]).status == 0, sizes
        assert program.call([*sizes.values(), plan.workspace_bytes(sizes) + 1]).status == 1
