"""The host sample's check of the outputs: the reference's own formulas, as C++."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from catgen.base.cpp import block, listed
from catgen.ir.axes import GROUPS, M, N
from catgen.ir.graph import ordered
from catgen.ir.program import Program
from catgen.ir.tensors import Role, Tensor
from catgen.oracle.bounds import Bounded, share_of_tolerance
from catgen.oracle.terms import Term, Terms
from catgen.oracle.tracing import Symbol, double, statements


def golden_code(program: Program) -> str:
    """The function CountMismatches, which takes the problem, then each input and output as dense doubles."""
    graph = program.graph.unreduced
    parameters = ["const Problem& problem"]
    for tensor in (*graph.inputs, *graph.outputs):
        parameters.append(f"{'double' if tensor.is_number else 'const double*'} {tensor.identifier}")

    functions, results = _Functions(), Terms(graph).results
    names = {term: f"v{number}" for number, term in enumerate(ordered(results))}
    before, after = ["Checker checker;"], []
    per_row = [f"Row {name} = {_value(term, names, functions)};" for term, name in names.items()]
    for output, result in zip(graph.outputs, results, strict=True):
        share = functions.named("share_of_tolerance", share_of_tolerance, 2, (output.dtype,))
        check = f'checker.Check("{output.name}", out_{output.name}, {{}}, {{}}, {share});'
        expected = f"Spread({names[result]}, problem.n)"
        if output.shape == (N,):
            totals, combine = f"totals_{output.name}", output.reduction.capitalize()
            count = f"problem.{'groups' if output.stack == GROUPS else 'batches'}" if output.stack else 1
            before.append(f"std::vector<Row> {totals}({count}, Row(problem.n, EMPTY_{combine.upper()}));")
            total = f"{totals}[{_stack_index(output)}]"
            per_row.append(f"{total} = Map({combine}, {total}, {names[result]});")
            after += block(f"for (size_t at = 0; at < {totals}.size(); ++at)", [check.format("at", f"{totals}[at]")])
        else:
            reduced = f"Fold({output.reduction.capitalize()}, {expected})" if output.reduction else expected
            per_row.append(check.format("line", reduced))
    rows = block("for (size_t line = 0; line < size_t(problem.batches) * problem.m; ++line)", per_row)
    main = block(
        listed("inline size_t CountMismatches(", parameters, ")"),
        [*before, *rows, *after, "return checker.mismatches;"],
    )
    return "\n\n".join(
        [
            "namespace Catgen::Golden {",
            *functions.definitions.values(),
            "\n".join(main),
            "} // namespace Catgen::Golden",
        ]
    )


class _Functions:
    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}

    def named(self, name: str, formula: Callable[..., Any], arity: int, settings: Sequence[Any]) -> str:
        words = "_".join([name, *(str(setting).replace("-", "minus_") for setting in settings)])
        name = "".join(word.capitalize() for word in words.split("_"))
        if name not in self.definitions:
            operands = list(inspect.signature(formula).parameters)[:arity]
            result = formula(*(Bounded(Symbol(f"{x}.value"), Symbol(f"{x}.error")) for x in operands), *settings)
            is_bounded = isinstance(result, Bounded)
            lines, texts = statements(result if is_bounded else [result])
            lines.append(f"return {{{', '.join(texts)}}};" if is_bounded else f"return {texts[0]};")
            head = (
                f"inline {'Bounded' if is_bounded else 'double'} {name}({', '.join(f'Bounded {x}' for x in operands)})"
            )
            self.definitions[name] = "\n".join(block(head, lines))
        return name


def _stack_index(tensor: Tensor) -> str:
    if not tensor.stack:
        return "0"
    return "problem.groupOfRow[line]" if tensor.stack == GROUPS else "line / problem.m"


def _value(term: Term, names: dict[Term, str], functions: _Functions) -> str:
    if term.formula:
        function = functions.named(term.name, term.formula, len(term.args), term.settings)
        return f"Map({', '.join([function, *(names[arg] for arg in term.args)])})"
    (setting,) = term.settings
    if term.name != "load":
        return f"Exact({double(setting) if term.name == 'const' else f'problem.{setting}'})"
    name = "problem.acc" if setting.role is Role.PRODUCT else setting.identifier
    if setting.is_number:
        return f"Exact({name})"
    line = "line" if setting.stack else "line % problem.m"
    index = _stack_index(setting) if setting.shape == (N,) else line
    return f"Read({name}, {index}, {1 if setting.shape == (M,) else 'problem.n'})"
