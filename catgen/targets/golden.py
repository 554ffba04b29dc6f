"""The host sample's check of the outputs: the reference's own formulas, as C++."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from catgen.base.cpp import block, listed
from catgen.ir.attention import KEYS, KV_INDEX, KV_LENGTHS, Q_INDEX, S
from catgen.ir.axes import GROUPS, Axis, M
from catgen.ir.graph import ordered
from catgen.ir.program import Program
from catgen.ir.tensors import Role, Tensor
from catgen.oracle.bounds import Bounded, share_of_tolerance
from catgen.oracle.rows import from_reach
from catgen.oracle.softmax import results_of
from catgen.oracle.terms import Term
from catgen.oracle.tracing import Symbol, double, statements

_OF_ATTENTION = {
    S: "attention.Products(line)",
    Q_INDEX: "Exact(attention.QueryIndex(line))",
    KV_INDEX: "Columns(attention.keys)",
    KV_LENGTHS: "Exact(attention.Length(line))",
}


def golden_code(program: Program) -> str:
    """The function CountMismatches, which takes the problem, then each input and output as dense doubles."""
    graph = program.graph
    parameters = ["const Problem& problem", *(["const Attention& attention"] if program.attention else [])]
    for tensor in (*graph.inputs, *graph.outputs):
        parameters.append(f"{'double' if tensor.is_number else 'const double*'} {tensor.identifier}")

    functions, results = _Functions(), results_of(program)
    by_row = [result.args[0] if result.name in ("total", "argmax") else result for result in results]
    names = {term: f"v{number}" for number, term in enumerate(ordered(by_row))}
    before, after = ["Checker checker;"], []
    per_row = [f"Row {name} = {_value(term, names, functions)};" for term, name in names.items()]
    for output, result, term in zip(graph.outputs, results, by_row, strict=True):
        subject, row = f'"{output.name}", out_{output.name}', names[term]
        if result.name == "argmax":
            per_row.append(f"checker.CheckArgmax({subject}, line, Spread({row}, {_extent(result.settings[0])}));")
            continue
        share = functions.named("share_of_tolerance", share_of_tolerance, 2, (output.dtype,))
        width = _extent(output.columns)
        if result.name == "total":
            totals, (fold,) = f"totals_{output.name}", result.settings
            count = _extent(output.stack)
            before.append(f"std::vector<Row> {totals}({count}, Row({width}, EMPTY_{fold.upper()}));")
            total = f"{totals}[{_stack_index(output)}]"
            per_row.append(f"{total} = Map({fold.capitalize()}, {total}, {row});")
            expected = f"{totals}[at]"
            if fold == "max":
                expected = f"Map({functions.named('from_reach', from_reach, 1, ())}, {expected})"
            check = f"checker.Check({subject}, at, {expected}, {share});"
            after += block(f"for (size_t at = 0; at < {totals}.size(); ++at)", [check])
        else:
            per_row.append(f"checker.Check({subject}, line, Spread({row}, {width}), {share});")
    rows = block("for (size_t line = 0; line < problem.lines; ++line)", per_row)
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


def _extent(axis: Axis | None) -> str:
    return axis.cpp("attention." if axis == KEYS else "problem.") if axis else "1"


def _value(term: Term, names: dict[Term, str], functions: _Functions) -> str:
    operands = [names[arg] for arg in term.args]
    if term.formula:
        function = functions.named(term.name, term.formula, len(term.args), term.settings)
        return f"Map({', '.join([function, *operands])})"
    match term.name, term.settings:
        case "load", [tensor]:
            return _read(tensor)
        case "const", [number]:
            return f"Exact({double(number)})"
        case "extent", [axis]:
            return f"Exact({_extent(axis)})"
        case "row_index", []:
            return "Exact(line % problem.m)"
        case "col_index", [axis]:
            return f"Columns({_extent(axis)})"
        case "fold", [fold, axis]:
            return f"Fold({fold.capitalize()}, Spread({operands[0]}, {_extent(axis)}))"
        case "weigh", []:
            return f"attention.Weigh(line, {operands[0]})"
        case "gather", [axis]:
            return f"Gather(Spread({operands[0]}, {_extent(axis)}), {operands[1]})"
    raise AssertionError(term)


def _read(tensor: Tensor) -> str:
    if tensor in _OF_ATTENTION:
        return _OF_ATTENTION[tensor]
    if tensor.dims:
        return f"Read({tensor.identifier}, line % attention.heads, 1)"
    name = "problem.acc" if tensor.role is Role.PRODUCT else tensor.identifier
    if tensor.is_number:
        return f"Exact({name})"
    line = ("line" if tensor.stack else "line % problem.m") if M in tensor.shape else _stack_index(tensor)
    if tensor.wraps:
        line = "line % problem.m % problem.positions" + (
            " + line / problem.m * problem.positions" if tensor.stack else ""
        )
    period = f", {tensor.period}, {tensor.hold}" if tensor.period else ""
    return f"Read({name}, {line}, {_extent(tensor.columns)}{period})"
