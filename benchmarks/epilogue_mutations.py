"""Changes each constant, operator and operand in the examples' generated epilogues, and sees whether `verify` fails.

Run it as python -m benchmarks.epilogue_mutations [EXAMPLE...]. A mutant that passes is run on two million values.
It is equivalent if its outputs have the same bits as the original's there, or if it is right to the same tolerance.
"""

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import catgen
from catgen.base.errors import CompileError
from catgen.ir.case import Case
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.usual import make_arrays
from catgen.runner import CompiledKernel
from catgen.verification.trials import run_trials

EXAMPLES = Path(__file__).parent.parent / "examples"
SURVIVES = "SURVIVES"
_OPERATORS = {
    **{"Add": "Sub", "Sub": "Add", "Mul": "Add", "Div": "Mul", "Max": "Min", "Min": "Max", "Exp": "Abs"},
    **{"Adds": "Muls", "Muls": "Adds", "Mins": "Maxs", "Maxs": "Mins", "LeakyRelu": "Muls", "ReduceSum": "ReduceMax"},
    **{"LT": "GE LE", "CAST_RINT": "CAST_FLOOR CAST_ROUND", "/": "*"},
}
_OPERATOR = re.compile(rf"(?<=::)({'|'.join(_OPERATORS)})\b|(?<= )/(?= )")
_CONSTANT = re.compile(r"-?\d[\d.]*(e[-+]\d+)?f\b")
_INSTRUCTION = re.compile(r"^\s*(Reg|AscendC)::(?P<name>\w+)(<.*>)?\((?P<arguments>.+)\);")
_REGISTER = re.compile(r"\b[fhbisc]\d+\b")
_OFFSET = re.compile(r"(?<=\+ )(at|col|row)\b")


class Mutant(NamedTuple):
    kind: str
    line: int
    text: str


def epilogue_lines(header: list[str]) -> dict[int, str]:
    """Its instructions, its visitors, and what Launch gives them."""
    launch = next(number for number, line in enumerate(header) if "Status Launch(" in line)
    return {
        number: line
        for number, line in enumerate(header)
        if (_INSTRUCTION.match(line) and "PipeBarrier" not in line)
        or re.search(r"Visitor\w+<|float scalar\d+ =", line)
        or (number > launch and ("args.in_" in line or _CONSTANT.search(line)))
    }


def mutants(spec: catgen.Spec, lines: dict[int, str]) -> Iterator[Mutant]:
    written: list[str] = []  # the registers and buffers that hold something, the latest last
    for number, line in lines.items():
        code = line.partition("//")[0]
        edits = [("constant", m, f"{by * float(m[0][:-1])!r}f") for m in _CONSTANT.finditer(code) for by in (-1, 1.5)]
        edits += [("operator", m, other) for m in _OPERATOR.finditer(code) for other in _OPERATORS[m[0]].split()]
        edits += [("operand", m, "col" if m[0] == "at" else "0") for m in _OFFSET.finditer(code)]
        edits += [("operand", m, other) for m, other in _other_inputs(spec, code)]
        if call := _INSTRUCTION.match(code):
            registers = list(_REGISTER.finditer(code, call.start("arguments")))
            result = (
                [] if call["name"] == "StoreAlign" else [m for m in registers if m.start() == call.start("arguments")]
            )
            for source in registers[len(result) :]:
                others = [name for name in written if name[0] == source[0][0] and name != source[0]]
                edits += [("operand", source, other) for other in others[-1:]]
            written += [m[0] for m in result]
        yield from (Mutant(kind, number, line[: m.start()] + text + line[m.end() :]) for kind, m, text in edits)


def _other_inputs(spec: catgen.Spec, code: str) -> Iterator[tuple[re.Match[str], str]]:
    """A scalar becomes 1, an array that Launch hands over becomes A, and a buffer in UB becomes another."""
    for name in re.finditer(r"(args\.)?\bin_(\w+)|\bscalar\d+\b(?! =)|\bacc(?=,)", code):
        if name[0].startswith("scalar") or (name[2] and spec.inputs[name[2]].shape == "scalar"):
            yield name, "1.0f"
        elif name[1]:
            yield name, "args.a"
        elif code.lstrip().startswith("AscendC::"):
            yield name, f"in_{next(iter(spec.inputs))}" if name[0] == "acc" else "acc"


def dense_arrays(spec: catgen.Spec) -> dict[str, Any]:
    """`acc` is an outer product, from 2 ** -14 to 2 ** 15 in size, with some 35,000 values to each doubling."""
    arrays = make_arrays(spec.program, Case("", (2048, 1024, 1), 3 if spec.kernel.kind == "grouped" else 1))
    if spec.program.product.dtype.is_float:
        arrays["a"][..., 0] = np.outer([-1, 1], np.geomspace(2.0**-14, 2.0**14, 1024)).flat
        arrays["b"][..., 0, :] = np.linspace(1, 2, 1024)
    return arrays


def verdict(project: Path, original: dict[str, Any]) -> str:
    with CompiledKernel(project, sample=True) as kernel:
        try:
            kernel.wait()
        except CompileError:
            return "does not compile"
        for case in run_trials(kernel, None, lambda label: None):
            if not case.ok:
                return f"fails: {case.label}"
        outputs = kernel(**(arrays := dense_arrays(kernel.spec)))
    if all(outputs[name].tobytes() == array.tobytes() for name, array in original.items()):
        return "equivalent: the same bits"
    comparisons = {
        output: Comparison(output, outputs[output.name]) for output in kernel.spec.program.graph.unreduced.outputs
    }
    for output, index, expected in expected_blocks(kernel.spec.program, arrays):
        comparisons[output].add(index, expected)
    return SURVIVES if any(each.worst > 1 for each in comparisons.values()) else "equivalent: within the tolerance"


def verdicts(spec: catgen.Spec, seen: set[str]) -> Iterator[tuple[Mutant, str]]:
    if not spec.program.product or not spec.program.graph.unreduced.is_elementwise:
        return  # a row program has other lines than those that `epilogue_lines` finds
    with tempfile.TemporaryDirectory() as scratch:
        project = catgen.generate(spec, Path(scratch, spec.name))
        path = project / f"{spec.name}.hpp"
        header = path.read_text().splitlines()
        lines = epilogue_lines(header)
        if (text := "\n".join(lines.values())) in seen:
            return
        seen.add(text)
        if not catgen.verify(project):
            sys.exit(f"{spec.name} fails with nothing changed.")
        with catgen.compile(project) as kernel:
            original = kernel(**dense_arrays(spec))
        for mutant in mutants(spec, lines):
            path.write_text("\n".join([*header[: mutant.line], mutant.text, *header[mutant.line + 1 :], ""]))
            yield mutant, verdict(project, original)


def main() -> None:
    totals: Counter[str] = Counter()
    seen: set[str] = set()
    for path in map(Path, sys.argv[1:] or sorted([*EXAMPLES.glob("*.toml"), *EXAMPLES.glob("*.py")])):
        for mutant, result in verdicts(catgen.load(path), seen):
            totals[result] += 1
            print(f"{path.stem:<19}{mutant.kind:<10}{result:<34}{mutant.line + 1}: {mutant.text.strip()}", flush=True)
    print(
        *(f"{count:>5} {result}" for result, count in sorted(totals.items())), f"{totals.total():>5} mutants", sep="\n"
    )
    sys.exit(totals[SURVIVES] > 0)


if __name__ == "__main__":
    main()
