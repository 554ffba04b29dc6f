"""Expression text to nodes. The text is parsed by operator precedence, without recursion, and never evaluated."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

from catgen.base.errors import SpecError
from catgen.base.suggest import did_you_mean, pointing_at
from catgen.hardware.dtypes import FLOAT32
from catgen.ir.axes import M, ShapeError
from catgen.ir.graph import Node, const
from catgen.ir.ops import OPS, Op
from catgen.spec.advice import ADVICE
from catgen.spec.widths import applied

MAX_LENGTH = 100_000
MAX_NESTING = 1000

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<call>[^\W\d]\w*)\s*\(
      | (?P<name>[^\W\d]\w*)
      | (?P<string>"[^"]*"|'[^']*')
      | (?P<symbol>\*\*|//|[<>=!]=|\S)""",
    re.VERBOSE,
)
_PREFIX = {op.symbol: op.name for op in OPS.values() if op.symbol and op.arity == 1 and not op.setting}
_BINARY = {op.symbol: op.name for op in OPS.values() if op.symbol and op.name not in _PREFIX.values()}
_FUNCTIONS = {op.name: op for op in OPS.values() if op.is_function}
_ONLY_IN_CAST = "quoted text can only be the type in cast(x, type)."


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    start: int


@dataclass(frozen=True)
class _Pending:
    """An operator or an open bracket that waits for its operands."""

    token: _Token
    op: str  # "(" for a bracket or a call
    first_operand: int


_Operand = tuple[Node | str, _Token]  # quoted text is a str


def parse(text: str, names: Mapping[str, Node], field: str) -> Node:
    """The node for `text`, in which `names` are known. `field` says in errors where the text came from."""
    if len(text) > MAX_LENGTH:
        raise SpecError(f"{field}: the expression has {len(text)} characters; the limit is {MAX_LENGTH}")
    return _Parser(text, names, field).parse()


class _Parser:
    def __init__(self, text: str, names: Mapping[str, Node], field: str) -> None:
        self.text, self.names, self.field = text, names, field
        self.operands: list[_Operand] = []
        self.pending: list[_Pending] = []
        self.depth = 0

    def parse(self) -> Node:
        wants_operand = True
        for match in _TOKEN.finditer(self.text):
            kind = str(match.lastgroup)
            token = _Token(kind, match[kind], match.start())
            wants_operand = self.operand(token) if wants_operand else self.operator(token)
        if wants_operand:
            self.fail(_Token("end", " ", len(self.text.rstrip())), "the expression ends where a value should be.")
        self.reduce(0)
        if self.pending:
            self.fail(self.pending[-1].token, "this bracket is never closed.")
        node, token = self.operands[0]
        if isinstance(node, str):
            self.fail(token, _ONLY_IN_CAST)
        return node

    def operand(self, token: _Token) -> bool:
        """Take a token where a value must start. Returns whether one is still wanted."""
        if token.kind == "call" or token.text == "(":
            if token.kind == "call" and token.text not in _FUNCTIONS:
                advice = ADVICE.get(token.text.lower()) or did_you_mean(token.text, _FUNCTIONS)
                self.fail(token, f'unknown function "{token.text:.70}".{advice}')
            self.depth += 1
            if self.depth > MAX_NESTING:
                self.fail(token, f"brackets nest more than {MAX_NESTING} deep; name some parts under [values].")
            self.pending.append(_Pending(token, "(", len(self.operands)))
        elif token.text in _PREFIX:
            self.pending.append(_Pending(token, _PREFIX[token.text], len(self.operands)))
        elif (
            token.text == ")"
            and self.pending
            and self.pending[-1].token.kind == "call"
            and self.pending[-1].first_operand == len(self.operands)
        ):
            return self.operator(token)  # a call with no arguments
        elif token.text != "+":
            self.operands.append((self.leaf(token), token))
            return False
        return True

    def leaf(self, token: _Token) -> Node | str:
        if token.kind == "number":
            if float(token.text) > FLOAT32.largest * (1 + FLOAT32.epsilon / 2):
                self.fail(token, "this number is too large for float32.")
            return const(float(token.text))
        if token.kind == "string":
            return token.text[1:-1]
        if token.kind != "name":
            self.fail(token, f"expected a value, not {token.text!r:.70}.{ADVICE.get(token.text, '')}")
        if token.text not in self.names:
            self.fail(token, f'unknown name "{token.text:.70}".{self.advice_on_name(token)}')
        return self.names[token.text]

    def advice_on_name(self, token: _Token) -> str:
        if token.text in ("acc", "not"):
            return ADVICE[token.text]
        if token.text in ("axis", "dim") and self.text[token.start + len(token.text) :].lstrip().startswith("="):
            return " A function takes no axis: row_sum(x) goes along a row, and col_sum(x) down a column."
        if token.text in ("row_index", "col_index"):
            return f" Call it, as {token.text}()."
        return did_you_mean(token.text, self.names) or " Declare it under [inputs], or earlier under [values]."

    def operator(self, token: _Token) -> bool:
        """Take a token that follows a value. Returns whether a value must come next."""
        if token.text in _BINARY:
            op = _BINARY[token.text]
            self.reduce(OPS[op].precedence + (op == "pow"))  # ** groups to the right
            self.pending.append(_Pending(token, op, len(self.operands) - 1))
            return True
        if token.text not in (",", ")"):
            self.fail(token, f"expected an operator, not {token.text!r:.70}.{ADVICE.get(token.text, '')}")
        self.reduce(0)
        if token.text == ",":
            if not self.pending or self.pending[-1].token.kind != "call":
                self.fail(token, "a comma can only separate a function's arguments.")
            return True
        if not self.pending:
            self.fail(token, "this bracket closes nothing.")
        self.depth -= 1
        bracket = self.pending.pop()
        if bracket.token.kind == "call":
            self.finish(bracket, bracket.token.text)
        return False

    def reduce(self, precedence: int) -> None:
        while self.pending and self.pending[-1].op != "(" and OPS[self.pending[-1].op].precedence >= precedence:
            pending = self.pending.pop()
            self.finish(pending, pending.op)

    def finish(self, pending: _Pending, name: str) -> None:
        op, operands = OPS[name], self.operands[pending.first_operand :]
        if len(operands) != (arity := op.arity + bool(op.setting)):
            self.fail(pending.token, f"{name} takes {arity} argument{'' if arity == 1 else 's'}, not {len(operands)}.")
        setting = self.setting(op, operands.pop()) if op.setting else None
        nodes = [(self.condition if at < op.conditions else self.number)(op, x) for at, x in enumerate(operands)]
        try:
            node = const(-nodes[0].attr) if name == "neg" and nodes[0].op == "const" else applied(name, nodes, setting)
        except ShapeError as error:
            self.fail(pending.token, f"{op.symbol or name}: {error}.")
        self.operands[pending.first_operand :] = [(node, pending.token)]

    def setting(self, op: Op, operand: _Operand) -> object:
        assert op.setting
        (what, check), (value, token) = op.setting, operand
        if what == "dtype" and not isinstance(value, str):
            self.fail(token, 'cast takes a type in quotes, as in cast(x, "float16").')
        try:
            return check(value.attr if isinstance(value, Node) and value.op == "const" else value)
        except ValueError as error:
            self.fail(token, str(error))

    def condition(self, op: Op, operand: _Operand) -> Node:
        node, token = operand
        if isinstance(node, str) or not OPS[node.op].is_condition:
            if op.symbol:
                self.fail(token, f"{op.symbol} works on comparisons, each in brackets, as in (x > 0) & ~(y > 0).")
            self.fail(token, f"{op.name}'s first argument must be a comparison, such as x > 0.")
        return node

    def number(self, op: Op, operand: _Operand) -> Node:
        node, token = operand
        if isinstance(node, str):
            self.fail(token, _ONLY_IN_CAST)
        if OPS[node.op].is_condition:
            self.fail(token, "a comparison can only be where's first argument, as in where(x > y, 1, 0).")
        if OPS[node.op].is_final:
            why = ": its result is known only after every tile" if OPS[node.op].reduces == M else ""
            self.fail(token, f"{node.op} must be outermost in an output{why}.")
        return node

    def fail(self, token: _Token, message: str) -> NoReturn:
        place = pointing_at(self.text, token.start, len(token.text))
        raise SpecError(f"{self.field}, column {token.start + 1}: {message}{place}")
