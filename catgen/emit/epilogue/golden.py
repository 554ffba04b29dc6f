"""The host sample's check of the outputs, from the graph as the user wrote it."""

from catgen.dtypes import DType
from catgen.emit.epilogue.cpp import block, identifier, listed
from catgen.graph.ir import Graph, Node, Tensor, is_exact, ordered
from catgen.ops import COMPARISONS, OPS


def golden_code(graph: Graph) -> str:
    """The function CountMismatches, which takes the problem, then each input and output as dense doubles."""
    parameters = ["const Catgen::Golden::Problem& problem"]
    for tensor in (*graph.inputs, *graph.outputs):
        parameters.append(f"{'double' if tensor.shape == 'scalar' else 'const double*'} {identifier(tensor, graph)}")

    before, after = ["namespace Golden = Catgen::Golden;", "Golden::Checker checker;"], []
    per_element = ["size_t at = line * problem.n + col;"]
    values: dict[tuple[Node, bool], str] = {}
    for output, result in zip(graph.outputs, graph.results, strict=True):
        exact = is_exact(output, result)
        for node in ordered([result]):
            if (node, exact) not in values and OPS.get(node.op) not in COMPARISONS:
                name = values[node, exact] = f"v{len(values)}"
                operands = [*node.args[0].args, *node.args[1:]] if node.op == "where" else node.args
                value = _value(node, [values[arg, exact] for arg in operands], graph, exact)
                per_element.append(f"auto {name} = {value};")
        if not output.reduction:
            per_element.append(_check(output, "at", values[result, exact]))
            continue
        totals, method = f"totals_{output.name}", output.reduction.capitalize()
        count = f"size_t(problem.{'groups' if _by_group(output, graph) else 'batches'}) * " * output.indexed
        before.append(f"std::vector<Golden::Reduction> {totals}({count}problem.{output.shape});")
        per_element.append(f"{totals}[{_index(output, graph)}].{method}({values[result, exact]});")
        after += block(
            f"for (size_t at = 0; at < {totals}.size(); ++at)", [_check(output, "at", f"{totals}[at].{method}Result()")]
        )
    columns = block("for (size_t col = 0; col < problem.n; ++col)", per_element)
    rows = block("for (size_t line = 0; line < size_t(problem.batches) * problem.m; ++line)", columns)
    body = [*before, *rows, *after, "return checker.mismatches;"]
    return "\n".join(block(listed("inline size_t CountMismatches(", parameters, ")"), body))


def _by_group(tensor: Tensor, graph: Graph) -> bool:
    return tensor.indexed and not graph.acc.indexed


def _index(tensor: Tensor, graph: Graph) -> str:
    if tensor.shape == "mn":
        return "at"
    if tensor.shape == "m":
        return "line" if tensor.indexed else "line % problem.m"
    leading = "problem.groupOfRow[line]" if _by_group(tensor, graph) else "line / problem.m"
    return f"{leading} * problem.n + col" if tensor.indexed else "col"


def _format(dtype: DType) -> str:
    return f"{{{dtype.precision}, {float(dtype.largest)!r}, {dtype.smallest_step!r}}}"


def _check(output: Tensor, index: str, expected: str) -> str:
    actual = f"out_{output.name}[{index}]"
    return f'checker.Check("{output.name}", {index}, {actual}, {expected}, {_format(output.dtype)});'


def _value(node: Node, operands: list[str], graph: Graph, exact: bool) -> str:
    leaf = "Golden::Exact" if exact else "Golden::Float"
    if node.op == "const":
        return f"{leaf}({node.attr!r})"
    if node.op == "load":
        if node.attr == graph.acc:
            return f"{leaf}(problem.acc[at]{', problem.accError' * (not exact)})"
        index = "" if node.attr.shape == "scalar" else f"[{_index(node.attr, graph)}]"
        return f"{leaf}({identifier(node.attr, graph)}{index})"
    if node.op == "where":
        operands.insert(0, f"{operands[0]}.value {OPS[node.args[0].op].symbol} {operands[1]}.value")
    elif node.op in ("cast", "pow"):
        operands.append(_format(node.attr) if node.op == "cast" else str(node.attr))
    value = f"Golden::{node.op.title().replace('_', '')}({', '.join(operands)})"
    return f"Golden::Exact({value}.value)" if exact else value
