"""What the epilogue's tests share: short specs, and random graphs."""

import random

import catgen

SHAPE = (77, 109, 45)  # with SMALL_TILES: several tiles each way, all ragged
SMALL_TILES = {"l1_tile": [32, 96, 64]}


def make_spec(outputs, inputs=None, values=None, *, dtype="float16", **fields):
    """`outputs` is an expression, or maps names to "dtype: expression". `inputs` maps names to "dtype shape"."""
    outputs = {"d": f"float32: {outputs}"} if isinstance(outputs, str) else outputs

    def output(text):
        return text if isinstance(text, dict) else dict(zip(("dtype", "expr"), text.split(": "), strict=True))

    def tensor(text):
        return text if isinstance(text, dict) else dict(zip(("dtype", "shape"), text.split(), strict=False))

    return catgen.Spec(
        name="case",
        **({"a": {"dtype": dtype}, "b": {"dtype": dtype}} if dtype else {}),
        inputs={name: tensor(text) for name, text in (inputs or {}).items()},
        values=values or {},
        outputs={name: output(text) for name, text in outputs.items()},
        **fields,
    )


def assert_verifies(spec, shapes=(SHAPE,)):
    report = catgen.verify(spec, shapes)
    assert not report.findings, "\n".join(map(str, report.findings))
    return report


def verify_as(spec, built, folder, shapes=(SHAPE,)):
    """Holds the kernel of `built` against `spec`. The host sample, which has data of its own, is left out."""
    project = catgen.generate(spec, folder / "case")
    other = catgen.generate(built, folder / "other")
    for header in other.rglob("*.hpp"):
        (copy := project / header.relative_to(other)).parent.mkdir(exist_ok=True)
        copy.write_text(header.read_text())
    return {case.label: case for case in catgen.verify(project, shapes).cases if case.label != "host sample"}


def crowded(count):
    """An expression that keeps `count` values alive in any order, as each is used before and after their sum."""
    terms = [f"abs(acc - {number / count})" for number in range(count)]
    return "(" * count + " + ".join(terms) + "".join(f") * 0.5 - {term}" for term in terms)


# Each takes any real operands and gives finite values of a like size, so that every element can be compared.
_FORMS = [
    *("{} + {}", "{} - {}", "{} * {}") * 3,
    "{} / (abs({}) + 0.5)",
    "maximum({}, {})",
    "minimum({}, {})",
    "where({} > {}, {}, {})",
    "where({} <= 0.25, 1.5, {})",
    "clamp({}, -1.5, {})",
    "leaky_relu({}, 0.1)",
    "leaky_relu({}, {})",
    "-{}",
    "2 - {}",
    "0.3 * {} + 1",
    "{} / 4",
    "3 / (1 + {} ** 2)",
    "exp(-abs({}))",
    "log(abs({}) + 0.1)",
    "sqrt(abs({}) + 0.1)",
    "rsqrt(relu({}) + 1)",
    "cast({}, 'bfloat16')",
    *(f"{name}({{}})" for name in ("relu", "tanh", "erf", "sigmoid", "silu", "gelu_tanh", "gelu_erf")),
]


def random_epilogue(seed):
    """The outputs, inputs and values of a DAG with reused operands, broadcasts, and up to three outputs."""
    chance = random.Random(seed)
    floats = ["float16", "bfloat16", "float32"]
    inputs = {
        f"x{number}": f"{chance.choice(floats)} {chance.choice(['mn', 'mn', 'n', 'm', 'scalar'])}"
        for number in range(chance.randint(1, 4))
    }
    names, values = [*inputs, "acc"], {}
    for number in range(chance.randint(2, 7)):
        form = chance.choice(_FORMS)
        operands = [names[-1], *chance.choices(names, k=form.count("{}") - 1)]
        chance.shuffle(operands)
        values[f"v{number}"] = form.format(*operands)
        names.append(f"v{number}")
    outputs = {"d": f"{chance.choice([*floats, 'float32'])}: {names[-1]}"}
    for number in range(chance.randint(0, 2)):
        form = chance.choice(["{}", "{}", "{}", "row_sum({})", "row_max({})", "col_sum({})", "col_max({})"])
        dtype = chance.choice([*floats, "int8", "int32"] if form == "{}" else floats)
        outputs[f"e{number}"] = f"{dtype}: {form.format(chance.choice(names))}"
    return outputs, inputs, values
