"""The rules of the language that clang does not know, checked on the code that it has made for a core."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from catgen.emulator.native import dialect
from catgen.emulator.native.ir import NAME, Function, Module, Place
from catgen.hardware.arch import Arch

# They compute nothing at run time, or the NPU compiler has a function of that name.
_HARMLESS_STANDARD = re.compile(
    r"_Z(NK?)?St(14numeric_limits|17integral_constant|16initializer_list|\d(move|forward|abs|sqrt)[A-Zf])"
)
_DOUBLE = re.compile(
    r"= (?:f(?:add|sub|mul|div|rem|neg|cmp \w+|ptrunc|pto.i)(?: \w+)*|(?:fpext|.itofp) .* to) (?:double|x86_fp80)\b.*"
)
_HALF_ARITHMETIC = re.compile(r"= f(?:add|sub|mul|div|rem)(?: \w+)* half .*")
_BFLOAT16_CAST = re.compile(r"@_ZN(?:10bfloat16_tC[12]Ef\(.*, float noundef %|K10bfloat16_tcvfEv).*")
_IN_VECTOR_FUNCTION = re.compile(r"_ZN6catemu\d+(hostPointer|vectorModes|print|failAssertion|inKernel|chipInfo)")
_ON_HOST = re.compile(
    r"_ZN6catemu\d+(chipInfo|inKernel|print|failAssertion|unsupported|assertionFailed|library\d+[a-zA-Z]+ScratchE"
    r"|matmul12chooseTiling)"
)
_VECTOR_SCOPE = "_ZN6catemu11VectorScopeC"


class Violation(NamedTuple):
    place: Place
    what: str
    instead: str

    def __str__(self) -> str:
        return (
            f"{self.place.file}:{self.place.line}:{self.place.column or 1}: error: {self.what}\nhelp: {self.instead}\n"
        )


class Rules:
    def __init__(
        self, module: Module, roots: Sequence[str], arch: Arch, text: str, log: str, tree: Callable[[str], str]
    ) -> None:
        """`text` is what the module was compiled from, with `log`. `tree` gives a function's syntax, by its name."""
        self._module, self._arch, self._text, self._tree = module, arch, text, tree
        functions = (module.functions[name] for name in module.reached(roots) if name in module.functions)
        self.functions = [function for function in functions if module.place_in(function).is_users]
        widened = re.findall(r":(\d+):(\d+): warning: .*_Float16.* to 'float'", log)
        self._silently_widened = {(int(line), int(column)) for line, column in widened}

    def violations(self) -> Iterator[Violation]:
        for function in self.functions:
            yield from self._parameters(function)
            yield from self._features(function)
            yield from self._numbers(function)
        yield from self._recursion()
        yield from self._vector_calls()

    def _at(self, function: Function, instruction: str, what: str, instead: str) -> Violation:
        return Violation(self._module.place_in(function, instruction), what, instead)

    def _calls(self, function: Function) -> Iterator[tuple[Function, str]]:
        """Each function that it calls, with the first instruction that does."""
        for name in function.references:
            if name in self._module.functions:
                yield self._module.functions[name], next(function.lines_with(name))

    def _parameters(self, function: Function) -> Iterator[Violation]:
        words = self._module.annotations[function.name]
        owner = "kernel" if "kernel" in words else "vector function" if "vector function" in words else ""
        if words.get("cores", [1, 2]) not in ([1, 0], [0, 1], [1, 1], [1, 2]):
            yield self._at(
                function, "", "no kernel has these cores", "write __mix__ with (1, 0), (0, 1), (1, 1) or (1, 2)"
            )
        if words.get("schedule", [0]) not in ([0], [1]):
            yield self._at(function, "", "no kernel has this schedule mode", "write __schedmode__ with 0 or 1")
        for parameter in function.parameters if owner else ():
            if parameter.type != "ptr" or "byval(" in parameter.declaration or ".coerce" in parameter.name:
                continue
            name = "a parameter" if parameter.name.isdecimal() else f"the parameter '{parameter.name}'"
            is_stored = re.search(rf"store ptr %{re.escape(parameter.name)}, ptr %\S*\.addr", function.body)
            if is_stored and "dereferenceable" in parameter.declaration:
                yield self._at(function, "", f"{name} of a {owner} is a reference", "pass it by value")
            elif not is_stored and owner == "kernel":
                instead = "pass numbers, pointers into GM, or a struct of them with no destructor or virtual function"
                yield self._at(function, "", f"{name} of a kernel is not plain data", instead)

    def _features(self, function: Function) -> Iterator[Violation]:
        module = self._module
        for name in function.references:
            leads_to = module.reached([name]) if name in module.variables else [name]
            if any(other.startswith(("_ZTV", "_ZTT")) for other in leads_to) and not name.startswith("_ZTI"):
                what, instead = "virtual functions and virtual bases", "choose at compile time, with a template"
            elif name.startswith(("_ZTI", "__dynamic_cast")):
                what, instead = "typeid and dynamic_cast", "choose at compile time, with a template"
            elif re.match(r"_Zn[wa]m(?!Pv)|_Zd[la]Pv(?!S_)|malloc$|free$", name):
                what, instead = "new, delete and malloc", "use a local variable, or a buffer from TPipe"
            elif re.match(r"_Z(NK?)?St", name) and not _HARMLESS_STANDARD.match(name):
                title = module.title(module.functions[name]).partition("<")[0] if name in module.functions else name
                what = f"the C++ standard library, and '{title}' is from there"
                instead = "use a plain array, AscendC::Std, or an __aicore__ function of your own"
            else:
                continue
            yield self._at(function, next(function.lines_with(name)), f"device code cannot use {what}", instead)
        for found in re.finditer(r"%vtable\d* = load.*", function.body):
            what = "device code cannot use virtual functions and virtual bases"
            yield self._at(function, found[0], what, "choose at compile time, with a template")

    def _numbers(self, function: Function) -> Iterator[Violation]:
        body = function.body
        for found in _DOUBLE.finditer(body) if "double" in body or "x86_fp80" in body else ():
            instead = "compute in float, and write constants as 0.5f"
            yield self._at(function, found[0], "device code cannot compute with double", instead)
        if self._arch.number != 2201:
            return
        chip = f"on {self._arch.name}, scalar code cannot"
        for line in [*_HALF_ARITHMETIC.findall(body), *self._mixed_half_arithmetic(function)] if "half" in body else ():
            instead = "convert each half first, with static_cast<float>"
            yield self._at(function, line, f"{chip} do arithmetic on half", instead)
        for line in _BFLOAT16_CAST.findall(body):
            instead = "use AscendC::ToFloat and AscendC::ToBfloat16, or Cast a tensor"
            yield self._at(function, line, f"{chip} cast to or from bfloat16_t", instead)
        for line in re.findall(r"= uitofp .*", body):
            if self._module.place_in(function, line)[:2] in self._unsigned_casts(function):
                instead = "go by way of a signed type: static_cast<float>(static_cast<int64_t>(x))"
                yield self._at(function, line, f"{chip} cast an unsigned integer to a floating-point type", instead)

    def _mixed_half_arithmetic(self, function: Function) -> Iterator[str]:
        """As in `1.0f / h`. Only clang's warning tells that from an explicit cast."""
        for found in re.finditer(rf"%({NAME}) = fpext half .*", function.body):
            if self._module.place_in(function, found[0])[1:] in self._silently_widened:
                use = rf"= f(?:add|sub|mul|div)(?: \w+)* float .*%{re.escape(found[1])},.*"
                yield from re.findall(use, function.body)

    def _unsigned_casts(self, function: Function) -> Iterator[tuple[str, int]]:
        """Only explicit ones are refused: CANN's own operators have implicit ones."""
        for node in self._syntax(function):
            if node.get("castKind") == "IntegralToFloating" and node.get("isPartOfExplicitCast"):
                ends = (end.get("expansionLoc", end)["offset"] for end in node["range"].values())
                (file, first), (_, last) = (dialect.line_at(self._text, offset) for offset in ends)
                kind = node["inner"][0]["type"]
                if re.search("unsigned|bool", kind.get("desugaredQualType", kind["qualType"])):
                    yield from ((file, line) for line in range(first, last + 1))

    def _syntax(self, function: Function) -> list[dict[str, Any]]:
        """The nodes of every declaration of that name."""
        nodes: list[dict[str, Any]] = []
        title = self._module.title(function)
        # A lambda's body is found under the function around it.
        outer = re.match(r"_ZZ(?:NK?)?L?(\d+)", function.name)
        name = function.name[outer.end() :][: int(outer[1])] if outer else title.partition("<")[0] or title

        def note(node: dict[str, Any]) -> dict[str, Any]:
            nodes.append(node)
            return node

        text, decoder, position = self._tree(name), json.JSONDecoder(object_hook=note), 0
        while (position := text.find("{", position)) >= 0:
            position = decoder.raw_decode(text, position)[1]
        return nodes

    def _is_constexpr(self, function: Function) -> bool:
        own = (
            node for node in self._syntax(function) if node.get("mangledName") == function.name.replace("C2E", "C1E")
        )
        return any(node.get("constexpr") or node.get("isImplicit") for node in own)

    def _recursion(self) -> Iterator[Violation]:
        done: set[Function] = set()
        for root in self.functions:
            path = {} if root in done else {root: self._calls(root)}
            while path:
                caller = next(reversed(path))
                callee, instruction = next(path[caller], (None, ""))
                if callee is None:
                    done.add(path.popitem()[0])
                elif callee in path and self._module.place_in(caller).is_users:
                    what = f"device code cannot recurse, and this calls '{self._module.title(callee)}' again"
                    yield self._at(caller, instruction, what, "write a loop, or recurse on a template's parameter")
                elif callee not in done and callee not in path:
                    path[callee] = self._calls(callee)

    def _vector_calls(self) -> Iterator[Violation]:
        module = self._module
        marked = {name for name, words in module.annotations.items() if {"vector function", "vector callee"} & {*words}}
        scopes = [each.name for each in self.functions if each.name in marked or _VECTOR_SCOPE in each.body]
        inside = module.reached(scopes)
        for function in self.functions if marked else ():
            for callee, instruction in self._calls(function):
                is_callee, title = "vector callee" in module.annotations[callee.name], module.title(callee)
                if is_callee and function.name not in inside:
                    what = f"'{title}' is __simd_callee__, and this is outside any vector function"
                    yield self._at(function, instruction, what, "call it from a __simd_vf__ function")
                elif not is_callee and function.name in marked and not self._suits_vector_function(callee):
                    what = f"a vector function cannot call '{title}'"
                    instead = "call only AscendC::Reg and __simd_callee__ functions, and pass other values in"
                    yield self._at(function, instruction, what, instead)

    def _suits_vector_function(self, callee: Function) -> bool:
        if self._module.place_in(callee).is_users:
            return self._is_constexpr(callee)
        if not re.match(r"_ZNK?7AscendC(?!3Reg)", callee.name):
            return True
        return all(map(_IN_VECTOR_FUNCTION.match, _runtime_calls(self._module, callee.name)))


def host_violations(host: Module) -> Iterator[Violation]:
    """To clang the emulator's API is both sides', since launches and constants need parts of it on the host."""
    if all(_ON_HOST.match(name) for name in host.declared if name.startswith("_ZN6catemu")):
        return
    for function in host.functions.values():
        for name in function.references if "7AscendC" in function.body else ():
            is_api = name in host.functions and re.match(r"_ZNK?7AscendC", name)
            if is_api and host.place_in(function).is_users and not all(map(_ON_HOST.match, _runtime_calls(host, name))):
                what = f"host code cannot call '{host.title(host.functions[name])}', which runs on a core"
                place = host.place_in(function, next(function.lines_with(name)))
                yield Violation(place, what, "call it from a kernel, or from an __aicore__ function")


def _runtime_calls(module: Module, name: str) -> list[str]:
    return [other for other in module.reached([name]) if other in module.declared and other.startswith("_ZN6catemu")]
