"""Expression text to nodes. The text is parsed by operator precedence, without recursion, and never evaluated."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

from catgen.dtypes import FLOAT32, dtype_named
from catgen.errors import SpecError
from catgen.graph.ir import Node, const
from catgen.ops import COMPARISONS, FUNCTIONS, OPERATORS, REDUCTIONS
from catgen.suggest import did_you_mean, pointing_at

MAX_LENGTH = 100_000
MAX_NESTING = 1000
MAX_EXPONENT = 16

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<call>[^\W\d]\w*)\s*\(
      | (?P<name>[^\W\d]\w*)
      | (?P<string>"[^"]*"|'[^']*')
      | (?P<symbol>\*\*|[<>=!]=|\S)""",
    re.VERBOSE,
)
_BINARY = {op.symbol: op.name for op in (*OPERATORS, *COMPARISONS) if op.name != "neg"}
_FUNCTIONS = {op.name: op for op in FUNCTIONS}
_COMPARISONS = {op.name for op in COMPARISONS}
_REDUCTIONS = {op.name for op in REDUCTIONS}
PRECEDENCE = dict.fromkeys(_COMPARISONS, 1) | {"add": 2, "sub": 2, "mul": 3, "div": 3, "neg": 4, "pow": 5}
_ADVICE = {
    "gelu": ' GELU has two forms: "gelu_erf" (exact) and "gelu_tanh" (the approximation).',
    "ln": ' Did you mean "log"?',
    "swish": ' Did you mean "silu"?',
    "clip": ' Did you mean "clamp"?',
    "pow": " Write a power as x ** 2.",
    "^": " Write a power as x ** 2.",
    "=": " Compare with ==.",
    "if": " Write a choice as where(x > y, p, q).",
}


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


_Operand = tuple[Node, _Token]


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
        if node.op == "string":
            self.fail(token, "quoted text can only be the type in cast(x, type).")
        return node

    def operand(self, token: _Token) -> bool:
        """Take a token where a value must start. Returns whether one is still wanted."""
        if token.kind == "call" or token.text == "(":
            if token.kind == "call" and token.text not in _FUNCTIONS:
                advice = _ADVICE.get(token.text.lower()) or did_you_mean(token.text, _FUNCTIONS)
                self.fail(token, f'unknown function "{token.text:.70}".{advice}')
            self.depth += 1
            if self.depth > MAX_NESTING:
                self.fail(token, f"brackets nest more than {MAX_NESTING} deep; name some parts under [values].")
            self.pending.append(_Pending(token, "(", len(self.operands)))
        elif token.text == "-":
            self.pending.append(_Pending(token, "neg", len(self.operands)))
        elif token.text != "+":
            self.operands.append((self.leaf(token), token))
            return False
        return True

    def leaf(self, token: _Token) -> Node:
        if token.kind == "number":
            if float(token.text) > FLOAT32.largest * (1 + FLOAT32.epsilon / 2):
                self.fail(token, "this number is too large for float32.")
            return const(float(token.text))
        if token.kind == "string":
            return Node("string", attr=token.text[1:-1])
        if token.kind != "name":
            self.fail(token, f"expected a value, not {token.text!r:.70}.{_ADVICE.get(token.text, '')}")
        if token.text not in self.names:
            advice = did_you_mean(token.text, self.names) or " Declare it under [inputs], or earlier under [values]."
            self.fail(token, f'unknown name "{token.text:.70}".{advice}')
        return self.names[token.text]

    def operator(self, token: _Token) -> bool:
        """Take a token that follows a value. Returns whether a value must come next."""
        if token.text in _BINARY:
            op = _BINARY[token.text]
            self.reduce(PRECEDENCE[op] + (op == "pow"))  # ** groups to the right
            self.pending.append(_Pending(token, op, len(self.operands) - 1))
            return True
        if token.text not in (",", ")"):
            self.fail(token, f"expected an operator, not {token.text!r:.70}.{_ADVICE.get(token.text, '')}")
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
        while self.pending and PRECEDENCE.get(self.pending[-1].op, -1) >= precedence:
            pending = self.pending.pop()
            self.finish(pending, pending.op)

    def finish(self, pending: _Pending, op: str) -> None:
        operands = self.operands[pending.first_operand :]
        if op in _FUNCTIONS and len(operands) != (arity := _FUNCTIONS[op].arity):
            self.fail(pending.token, f"{op} takes {arity} argument{'s' * (arity > 1)}, not {len(operands)}.")
        self.operands[pending.first_operand :] = [(self.build(op, operands), pending.token)]

    def build(self, op: str, operands: list[_Operand]) -> Node:
        last, last_token = operands[-1]
        if op == "cast":
            if last.op != "string":
                self.fail(last_token, 'cast takes a type in quotes, as in cast(x, "float16").')
            try:
                return Node(op, (self.number(operands[0]),), dtype_named(last.attr))
            except ValueError as error:
                self.fail(last_token, str(error))
        if op == "pow":
            if last.op != "const" or not last.attr.is_integer() or abs(last.attr) > MAX_EXPONENT:
                self.fail(
                    last_token,
                    f"an exponent must be a whole number from -{MAX_EXPONENT} to {MAX_EXPONENT}; "
                    "for others use sqrt, rsqrt, or exp and log.",
                )
            return Node(op, (self.number(operands[0]),), int(last.attr))
        if op == "where":
            condition, token = operands[0]
            if condition.op not in _COMPARISONS:
                self.fail(token, "where's first argument must be a comparison, such as x > 0.")
            return Node(op, (condition, *map(self.number, operands[1:])))
        if op == "neg" and last.op == "const":
            return const(-last.attr)
        return Node(op, tuple(map(self.number, operands)))

    def number(self, operand: _Operand) -> Node:
        node, token = operand
        if node.op == "string":
            self.fail(token, "quoted text can only be the type in cast(x, type).")
        if node.op in _COMPARISONS:
            self.fail(token, "a comparison can only be where's first argument, as in where(x > y, 1, 0).")
        if node.op in _REDUCTIONS:
            self.fail(token, f"{node.op} must be outermost in an output: its result is known only after every tile.")
        return node

    def fail(self, token: _Token, message: str) -> NoReturn:
        place = pointing_at(self.text, token.start, len(token.text))
        raise SpecError(f"{self.field}, column {token.start + 1}: {message}{place}")
