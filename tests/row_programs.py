"""Seeded random programs with reductions and halves, and their meaning in plain NumPy. It uses nothing of catgen's."""

import random

import ml_dtypes  # noqa: F401  (it gives NumPy the name bfloat16)
import numpy as np

FLOATS = ["float16", "bfloat16", "float32"]


def _rotated(x, run):
    runs = x.reshape(*x.shape[:-1], -1, run)
    return np.concatenate([-runs[..., run // 2 :], runs[..., : run // 2]], -1).reshape(x.shape)


NUMPY = {
    **{name: getattr(np, name) for name in ("abs", "exp", "sqrt", "tanh", "maximum", "minimum", "where", "inf")},
    **{
        f"row_{name}": lambda x, name=name: getattr(x, name)(-1, keepdims=True)
        for name in ("sum", "mean", "max", "min")
    },
    **{f"col_{name}": lambda x, name=name: getattr(x, name)(0) for name in ("sum", "max")},
    "row_argmax": lambda x: x.argmax(-1),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "left": lambda x: np.split(x, 2, -1)[0],
    "right": lambda x: np.split(x, 2, -1)[1],
    "even": lambda x: x[..., 0::2],
    "odd": lambda x: x[..., 1::2],
    "rotate_half": _rotated,
    "rotate_pairs": lambda x: _rotated(x, 2),
}
# Each keeps its operands' size, and makes little of a small error. x and y are matrices of one width, o is any value.
_FORMS = [
    *("{x} + {o}", "{o} - {x}", "tanh({x}) * {o}", "maximum({x}, {o})", "{x} / (abs({o}) + 1)", "silu({x}) - {y}") * 2,
    "where((row_index() >= col_index()) | ~(col_index() > 2), {x}, {o})",
    "{x} * rsqrt(row_mean({x} * {x}) + 1)",
    "{x} - row_mean({y})",
    "exp({x} - row_max({x})) / row_sum(exp({x} - row_max({x})))",
    "exp(where(col_index() <= row_index(), {x}, -inf) - row_max({x}))",
]
_ROW_FORMS = [
    "row_mean({x})",
    "row_max({x})",
    "row_min({x} + {o})",
    "sqrt(row_mean({x} * {x}) + 1)",
    "row_max({x}) * {r}",
]


class RandomProgram:
    """With `matmul`, the first matrix is `acc`."""

    def __init__(self, seed, matmul=False):
        self.chance = chance = random.Random(seed)
        self.run, self.period = chance.choice([2, 6, 16, 32]), chance.choice([3, 8, 16, 48, 32])
        self.inputs = {} if matmul else {"x": {"dtype": chance.choice(FLOATS)}}
        self.matrices = {"acc" if matmul else "x": 1}  # and how many times narrower than N each is
        self.columns, self.rows, self.values, self.outputs = {}, ["0.75"], {}, {}
        self.multiple = 1
        for number in range(chance.randint(0, 4)):
            self._add_input(f"i{number}")
        for number in range(chance.randint(2, 7)):
            self._add_value(f"v{number}")
        for number in range(chance.randint(1, 3)):
            self._add_output(f"d{number}", number == 0)

    def _add_input(self, name):
        shape = self.chance.choice(["mn", "mn", "n", "m", "scalar", "mn/2", "n/2"])
        self.inputs[name] = entry = {"dtype": self.chance.choice([*FLOATS, "int8", "int32"]), "shape": shape}
        if shape in ("m", "scalar"):
            self.rows.append(name)
            entry |= {"on_device": True} if shape == "scalar" and self.chance.random() < 0.6 else {}
            return
        entry |= {"period": self.period} if self.chance.random() < 0.25 and self.matrices else {}
        entry |= {"hold": self.chance.choice([2, 3])} if "period" in entry and self.chance.random() < 0.5 else {}
        entry |= {"wraps": True} if shape.startswith("m") and self.chance.random() < 0.3 else {}
        divisor = 2 if "/" in shape else 1
        (self.matrices if shape.startswith("m") else self.columns)[name] = divisor
        self.multiple = np.lcm(self.multiple, 4 * self.period * entry.get("hold", 1) if "period" in entry else divisor)

    def _operands(self):
        names = list(self.matrices)
        x = names[-1] if self.chance.random() < 0.7 else self.chance.choice(names)
        alike = [name for name, divisor in self.matrices.items() if divisor == self.matrices[x]]
        vectors = [name for name, divisor in self.columns.items() if divisor == self.matrices[x]]
        others = {"y": alike, "o": alike + 2 * vectors + self.rows, "r": self.rows}
        return {"x": x} | {key: self.chance.choice(choices) for key, choices in others.items()}

    def _add_value(self, name):
        operands, kind = self._operands(), self.chance.random()
        divisor = self.matrices[operands["x"]]
        if kind < 0.2:
            form = self.chance.choice(_ROW_FORMS)
            self.rows.append(name)
        elif kind < 0.45 and divisor < 4:
            halves = [
                "silu(left({x})) * tanh(right({y}))",
                "even({x}) - odd({y})",
                "left({x}) + odd({y})",
                "right({x})",
            ]
            form, self.matrices[name] = self.chance.choice(halves), 2 * divisor
            self.multiple = np.lcm(self.multiple, 2 * divisor)
        elif kind < 0.6:
            form = self.chance.choice([f"rotate_half({{x}}, {self.run}) + {{o}}", "rotate_pairs({x}) - {y}"])
            self.matrices[name], self.multiple = divisor, np.lcm(self.multiple, 4 * self.run)
        else:
            form, self.matrices[name] = self.chance.choice(_FORMS), divisor
        self.values[name] = form.format(**operands)

    def _add_output(self, name, is_main):
        first = next(iter(self.matrices))
        forms = ["{x}"] if is_main else ["{x}", "{x}", "row_mean({x}) + {r}", "col_sum({x})", "col_max({x})", "argmax"]
        form, dtype = self.chance.choice(forms), self.chance.choice([*FLOATS, "float32"])
        if form == "argmax":  # of a value with no rounding, and with ties
            form, dtype = f"row_argmax(minimum({first}, 1.5))", "int32"
        elif form == "{x}" and self.chance.random() < 0.2:
            form, dtype = "{x} * 20", "int8"
        self.outputs[name] = {"dtype": dtype, "expr": form.format(**self._operands())}

    def fields(self):
        return {"inputs": self.inputs, "values": self.values, "outputs": self.outputs}

    def shapes(self):
        """Short, usual and long rows."""
        sizes = [
            (self.chance.randint(1, 700), 7),
            (self.chance.randint(1, 150), 600),
            (self.chance.choice([1, 3, 40]), 50000),
        ]
        return [(m, int(self.multiple) * self.chance.randint(1, max(n // self.multiple, 1))) for m, n in sizes]

    def arrays(self, m, n):
        generator, arrays = np.random.default_rng([m, n]), {}
        for name, entry in self.inputs.items():
            shape = entry.get("shape", "mn")
            columns = [entry.get("period") or n // (2 if "/" in shape else 1)] if "n" in shape else []
            rows = [n % 23 + 1 if "wraps" in entry else m]
            extents = [1] * ("on_device" in entry) if shape == "scalar" else rows * shape.startswith("m") + columns
            array = generator.uniform(-3, 3, extents).astype(entry["dtype"])
            arrays[name] = array if extents else array.item()
        return arrays

    def expected(self, arrays, m, n):
        """In float64. `arrays` has `acc` too, after a matmul."""
        names = {}
        for name, array in arrays.items():
            entry, value = self.inputs.get(name, {}), np.asarray(array).astype(float)
            if "period" in entry:
                value = value.repeat(entry.get("hold", 1), -1)
                value = np.tile(value, n // (self.matrices | self.columns)[name] // value.shape[-1])
            if "wraps" in entry:
                value = np.resize(value, (m, value.shape[1]))
            names[name] = value[:, None] if entry.get("shape") == "m" else value

        def evaluate(text, divisor):
            places = {"row_index": lambda: np.arange(m)[:, None], "col_index": lambda: np.arange(n // divisor)}
            return eval(text, NUMPY | places | names)

        for name, text in self.values.items():
            names[name] = evaluate(text, self.matrices.get(name, 1))
        return {name: evaluate(entry["expr"], 1) for name, entry in self.outputs.items()}

    def assert_agrees(self, actual, arrays, m, n):
        for name, wanted in self.expected(arrays, m, n).items():
            dtype, text = self.outputs[name]["dtype"], self.outputs[name]["expr"]
            wanted = wanted[:, 0] if text.startswith("row_mean") else wanted
            rounding = {"float16": 2.0**-11, "bfloat16": 2.0**-8}.get(dtype, 0)
            slack = {"int32": 0, "int8": 0.502}.get(dtype, 2e-5 * (m if text.startswith("col_sum") else 1))
            wanted = wanted.clip(-128, 127) if dtype == "int8" else wanted
            relative = 0 if dtype.startswith("int") else rounding + 2e-5
            assert actual[name].shape == wanted.shape, name
            np.testing.assert_allclose(actual[name].astype(float), wanted, relative, slack, err_msg=name)
