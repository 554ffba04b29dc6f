"""Edits a source's three modules so that they link into one object, and its launches reach the runtime.

A kernel's stub in the host's module has the kernel's own signature. It puts each argument in a slot, and a body in each
core's module takes them out again.
"""

import ctypes
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from catgen.base.errors import CompileError
from catgen.emulator.native import wraps
from catgen.emulator.native.ir import NAME, Function, Module, Parameter, is_supplied
from catgen.emulator.native.kernels import Kernel
from catgen.emulator.native.passes import AUTO_SYNCS, CORES, AutoSync, Side
from catgen.emulator.native.probes import Body, size_of
from catgen.emulator.native.unset_values import UnsetValues
from catgen.emulator.scanning import Edit, edited

SLOT_BYTES = 16  # as in catemu/runtime.h
_STUB = "__device_stub__"
_BEGIN, _END = "_ZN6catemu19beginVectorFunctionEv", "_ZN6catemu17endVectorFunctionEv"
_LINKAGE = re.compile(r"\b(?:linkonce_odr|weak_odr|weak|available_externally|dso_local|hidden|protected) ")
_COMDAT = re.compile(rf",? comdat\b(?:\(\${NAME}\))?")
_CORE_VARIABLE = "catemu_core_variable"
_VALUE_TYPE = re.compile(rf"\bglobal (%{NAME}|\w+|(?:\[\d+ x )+(?:%{NAME}|\w+)\]+|<?\{{.*?\}}>?) ")
_C_LIBRARY = ctypes.CDLL("libm.so.6")


def descriptor(unit: str, number: int) -> str:
    """The symbol of a kernel's catemu::Kernel. `unit` is a name that no other object has."""
    return f"catemu_kernel_{unit}_{number}"


def is_exported(module: Module, function: Function) -> bool:
    """Whether another source's device code may call it."""
    is_local = re.search(r"\b(internal|private|linkonce_odr|available_externally)\b", function.prefix)
    return not is_local and "kernel" not in module.annotations[function.name]


def checked_functions(
    module: Module, functions: Sequence[Function], log: str, linked: Container[Function] = ()
) -> tuple[list[Edit], list[str]]:
    """Device functions with their checks, and what those need declared. The `linked` stay visible to other sources."""
    edits: list[Edit] = []
    probed, parts = _probed(module, functions, log)
    for function in functions:
        prefix, signature = function.prefix, function.signature
        body = _with_calls(module, function, probed.get(function.name, function.body))
        if function not in linked:
            signature = _COMDAT.sub("", signature)
            if not is_exported(module, function):  # then the other core type, and the host, may have their own
                prefix = "internal " + _LINKAGE.sub("", prefix).removeprefix("internal ").removeprefix("private ")
        edits.append(replace(function, prefix=prefix, signature=signature).rewritten(body))
    parts += [f"declare void @{name}()" for name in (_BEGIN, _END) if name not in module.declared]
    return edits, [*parts, "declare void @catemu_set_system_workspace(ptr)"]


def device_text(module: Module, core: Side, kernels: Sequence[Kernel], unit: str, log: str) -> str:
    edits, probes = checked_functions(module, list(module.functions.values()), log)
    text = re.sub(
        rf"(?m)^@({NAME}) = (.*)", lambda found: _variable(found[1], found[2], core), edited(module.text, edits)
    )
    parts = [_renamed(_with_core_variables(text, module), dict(_new_names(module, core, unit)))]
    parts += ["declare void @catemu_note_argument(ptr, i64, i1 zeroext)", *probes]
    for number, kernel in enumerate(kernels):
        if kernel.runs_on(core) and kernel.symbol in module.functions:
            parts.append(_body(f"{descriptor(unit, number)}.{core}", module.functions[kernel.symbol]))
    return "\n".join(parts)


def host_text(
    host: Module, devices: Mapping[Side, Module], kernels: Sequence[Kernel], unit: str, auto_sync: AutoSync
) -> str:
    stubs = [function for function in host.functions.values() if _STUB in function.name]
    numbers = {kernel.symbol: number for number, kernel in enumerate(kernels)}
    kernels, edits = list(kernels), []
    for stub in stubs:
        found = [numbers[name] for name in _kernel_names(stub.name) if name in numbers]
        # A kernel's symbol has its address spaces in it where the source overloads on them.
        own = host.qualified_title(stub).replace(_STUB, "")
        namesakes = [number for number, kernel in enumerate(kernels) if kernel.title == own and "U3AS" in kernel.symbol]
        number = found[0] if found else namesakes[0] if len(namesakes) == 1 else len(kernels)
        if number == len(kernels):  # only the host's pass sees it
            kernels.append(Kernel("", host.title(stub).replace(_STUB, ""), (0, 1), 0))
        edits.append((*stub.span, _stub(stub, descriptor(unit, number))))
    parts = [edited(host.text, edits), "declare void @catemu_launch(ptr, ptr)"]
    for number, kernel in enumerate(kernels):
        name, bodies = descriptor(unit, number), []
        for core in CORES:
            if kernel.runs_on(core) and kernel.symbol in devices[core].functions:
                parts.append(f"declare hidden void @{name}.{core}(ptr)")
                bodies.append(f"ptr @{name}.{core}")
            else:
                bodies.append("ptr null")
        title = kernel.title.encode(errors="surrogateescape") + b"\0"
        letters = ", ".join(f"i8 {letter}" for letter in title)
        values = (*kernel.type, kernel.schedule_mode, AUTO_SYNCS.index(auto_sync))
        fields = [f"ptr @{name}.name", *bodies, *(f"i32 {value}" for value in values)]
        parts.append(f"@{name}.name = private constant [{len(title)} x i8] [{letters}]")
        parts.append(f"@{name} = constant {{ ptr, ptr, ptr, i32, i32, i32, i32 }} {{ {', '.join(fields)} }}")
    return "\n".join(parts)


def _kernel_names(stub: str) -> Iterator[str]:
    """A mangled name has each part's length before it, and the part before may end in digits too."""
    before, _, after = stub.partition(_STUB)
    yield before + after
    for digits in (2, 3):
        if before[-digits:].isdecimal():
            yield f"{before[:-digits]}{int(before[-digits:]) - len(_STUB)}{after}"


def _probed(module: Module, functions: Sequence[Function], log: str) -> tuple[dict[str, str], list[str]]:
    """The bodies of the user's functions with the checks on their values, and what those call."""
    bodies = [Body(function) for function in functions if module.place(function.subprogram).is_users]
    unset, narrowed = UnsetValues(module), wraps.Wraps(module, bodies, log)
    for body in bodies:
        narrowed.add_to(body)
    for body in bodies:
        unset.add_to(body)
    return {body.function.name: body.text() for body in bodies}, [unset.definitions(), wraps.DEFINITIONS]


def _with_calls(module: Module, function: Function, body: str) -> str:
    """The body, with the calls into the runtime that its qualifiers stand for."""

    def parameter(found: re.Match[str]) -> str:
        is_workspace = module.string(found[2]) == "system workspace"
        return f"call void @catemu_set_system_workspace(ptr {found[1]})" if is_workspace else found[0]

    if "llvm.var.annotation" in body:
        body = re.sub(rf"call void @llvm.var.annotation\S*\(ptr (\S+), ptr @({NAME}).*", parameter, body)
    if "vector function" in module.annotations[function.name]:
        first = re.search(r", !dbg !\d+", body)
        body = re.sub(r"(?m)^  ret void(.*)", rf"  call void @{_END}()\1\n\g<0>", body)
        body = body.replace("\n", f"\n  call void @{_BEGIN}(){first[0] if first else ''}\n", 1)
    return body


def _with_core_variables(text: str, module: Module) -> str:
    """A `__BLOCK_LOCAL__` variable is a thread's to clang. It becomes the first value of each core's own copy."""
    if "llvm.threadlocal.address" not in text:
        return text

    def use(found: re.Match[str]) -> str:
        definition = module.variables[found[1]]
        if definition.startswith("external "):
            raise CompileError(f"error: the __BLOCK_LOCAL__ variable {found[1]} must be defined in each source: inline")
        size = size_of(_VALUE_TYPE.findall(definition)[0])
        return f"call ptr @{_CORE_VARIABLE}(ptr @{found[1]}, i64 {size})"

    text = re.sub(rf"call [\w ]*ptr @llvm\.threadlocal\.address\S*\(ptr [\w ]*@({NAME})\)", use, text)
    text = re.sub(rf"(?m)^(@{NAME} = [\w ]*)thread_local(?:\(\w+\))? ", r"\1", text)
    return f"{text}\ndeclare ptr @{_CORE_VARIABLE}(ptr, i64)"


def _is_constant(definition: str) -> bool:
    return bool(re.match(r"(?:[\w()]+ )*?constant ", definition))


def _is_shared(name: str, definition: str) -> bool:
    """Whether both core types must see one variable."""
    is_own_constant = _is_constant(definition) and re.match("private|internal|linkonce|weak|available", definition)
    return not name.startswith("llvm.") and not is_own_constant


def _variable(name: str, definition: str, core: Side) -> str:
    if name == "llvm.global.annotations":  # it would keep functions that have been inlined
        return ""
    if name.startswith(("llvm.", "_ZTV")) or definition.startswith(("external ", "private ")):
        return f"@{name} = {definition}"
    rest = _COMDAT.sub("", _LINKAGE.sub("", definition).removeprefix("internal "))
    if core == "vector" and not re.match("internal|linkonce|weak|available", definition):
        return f"@{name} = {rest}"  # the cube's copy yields to this one, and another source's cannot
    return f"@{name} = {'weak' if _is_shared(name, definition) else 'internal'} {rest}"


def _new_names(module: Module, core: Side, unit: str) -> Iterator[tuple[str, str]]:
    """Device code links only to its own kind."""
    for name, definition in module.variables.items():
        if _is_shared(name, definition) and not definition.startswith("private "):
            yield name, f"device.{unit}" if definition.startswith("internal ") else "device"
    for name, function in module.functions.items():
        if is_exported(module, function):
            yield name, core
    for name in module.declared:
        if not is_supplied(name) and not hasattr(_C_LIBRARY, name):
            yield name, core


def _renamed(text: str, suffixes: Mapping[str, str]) -> str:
    def rename(found: re.Match[str]) -> str:
        if found[1] not in suffixes:
            return found[0]
        name = found[1].strip('"')
        return f'@"{name}.{suffixes[found[1]]}"'

    return re.sub(rf'@({NAME})|"[^"]*"', rename, text) if suffixes else text


def _slots(parameters: Sequence[Parameter]) -> Iterator[tuple[int, Parameter, str]]:
    for number, parameter in enumerate(parameters):
        yield number, parameter, f"  %slot.{number} = getelementptr i8, ptr %slots.all, i64 {number * SLOT_BYTES}"


def _stub(stub: Function, kernel: str) -> str:
    signature = re.sub(r" !dbg !\d+", "", stub.signature)
    lines = [f"define {stub.prefix}@{stub.name}({signature} {{", "catemu.entry:"]
    lines.append(f"  %slots.all = alloca [{len(stub.parameters) * SLOT_BYTES} x i8], align {SLOT_BYTES}")
    for number, parameter, address in _slots(stub.parameters):
        lines += [address, f"  store {parameter.type} %{parameter.name}, ptr %slot.{number}"]
    return "\n".join([*lines, f"  call void @catemu_launch(ptr @{kernel}, ptr %slots.all)", "  ret void", "}", ""])


def _body(name: str, kernel: Function) -> str:
    lines = [f'define hidden void @{name}(ptr %slots.all) uwtable "frame-pointer"="all" "disable-tail-calls"="true" {{']
    for number, parameter, address in _slots(kernel.parameters):
        lines += [address, f"  %value.{number} = load {parameter.type}, ptr %slot.{number}, align 8"]
        if copied := re.search(r'byval\(((?:"[^"]*"|[^)])*)\)', parameter.declaration):
            noted = f"ptr %value.{number}, i64 {size_of(copied[1])}, i1 false"
        else:
            noted = f"ptr %slot.{number}, i64 {size_of(parameter.type)}, i1 zeroext {int(parameter.type == 'ptr')}"
        lines.append(f"  call void @catemu_note_argument({noted})")
    values = ", ".join(f"{each.declaration} %value.{number}" for number, each in enumerate(kernel.parameters))
    return "\n".join([*lines, f"  call void @{kernel.name}({values}) noinline", "  ret void", "}"])
