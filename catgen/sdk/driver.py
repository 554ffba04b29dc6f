"""The SDK's bisheng. Its first argument is the SDK's folder."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from catgen.base.errors import CatgenError, InputError, KernelError, SetupError
from catgen.base.files import write_file
from catgen.emulator.native.linking import RUNTIME, link
from catgen.emulator.native.objects import Object, compile_unit, each
from catgen.emulator.native.passes import Unit
from catgen.emulator.native.sources import source_path
from catgen.emulator.scratch import Scratch
from catgen.emulator.toolchain import runtime_library
from catgen.emulator.tools import NOTICE, run_tool
from catgen.hardware.arch import Arch, arch_named
from catgen.sdk.command import Command, parse
from catgen.sdk.launchers import with_launchers

# A program finds the libraries that are installed with it.
OWN_LIBRARIES = "$ORIGIN:$ORIGIN/../lib:$ORIGIN/../lib64"


def main() -> None:
    sdk, *arguments = sys.argv[1:]
    try:
        _bisheng(Path(sdk), parse(arguments))
    except (CatgenError, OSError) as error:
        print(
            f"bisheng (catgen's stand-in): {'' if isinstance(error, KernelError) else 'error: '}{error}",
            file=sys.stderr,
        )
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _bisheng(sdk: Path, command: Command) -> None:
    if command.values("--version"):
        print("catgen's stand-in for bisheng. It builds for a CPU emulator, and not for an NPU.")
        return
    command.refuse_unknown_options()
    files = [word for word in command.linked if isinstance(word, Path)]
    if not (command.sources if command.values("-c") else files):
        raise InputError("no .asc, .cpp or .c file is given")
    if command.values("-c") and command.output and len(command.sources) > 1:
        raise InputError("-o names one object, and -c is given several sources")
    if command.values("-c") and (skipped := [path for path in files if path not in command.sources]):
        raise InputError(f"-c compiles sources, and {skipped[0]} is none: give -x asc or -x c++ before it if it is")
    outputs = [*filter(None, [command.output]), *map(Path, command.values("-MF"))]
    for path in files:
        if not path.is_file():
            raise InputError(f"cannot read {path}: it is not a file")
        if any(output.exists() and output.samefile(path) for output in outputs):
            raise InputError(f"{path} is an input, and would be written over")
    scratch = Scratch()
    compiled = each(lambda source: _compile(command, source, scratch.path), command.sources)
    objects = dict(zip(command.sources, compiled, strict=True))
    if command.values("-fsyntax-only"):
        return
    if command.values("-c"):
        for source, each_object in objects.items():
            target = command.output or Path(f"{source.stem}.o")
            write_file(target, each_object.path.read_bytes())
            _write_dependencies(command, target, each_object.files)
        return
    inputs = [objects[word].path if word in objects else word for word in command.linked]
    output, product = command.output or Path("a.out"), scratch.path / "product"
    if command.values("-lib"):
        run_tool("ar", "qcs", product, *(word for word in inputs if isinstance(word, Path)))
    else:
        _link(sdk, command, inputs, product)
    write_file(output, product.read_bytes(), executable=not command.values("-lib"))
    if compiled:
        _write_dependencies(command, output, {file for each_object in compiled for file in each_object.files})
    print(f"catgen: {output} is {NOTICE}", file=sys.stderr)


def _compile(command: Command, source: Path, scratch: Path) -> Object:
    arch = _architecture(command) if command.is_ascend_c(source) else None
    headers, debugs = command.values("--catgen-launchers"), command.is_for_debugging()
    options = command.preprocessor_options()
    has_types = debugs or bool(headers)
    unit = Unit(source_path(source), arch, options, _dialect(command), not debugs, has_types, command.auto_sync())
    compiled = compile_unit(unit, scratch)
    return with_launchers(compiled, Path(headers[-1]), scratch) if headers else compiled


def _dialect(command: Command) -> tuple[str, ...]:
    """With the options for code generation that change what a program means."""
    names = [name for name, _ in command.options]
    for name in names:
        if re.fullmatch(r"-f(short-enums|short-wchar|pack-struct.*)|-m32", name):
            raise InputError(f"the stand-in compiler has no option {name}, since the runtime shares the types' layout")
        if name.startswith("-fsanitize="):  # or the run would pass for a sanitised one
            print(f"catgen: {name} has no effect with the stand-in compiler", file=sys.stderr)
    chars = [name for name in names if re.fullmatch(r"-f(no-)?(un)?signed-char", name)]
    dialect = list(command.dialect())
    if chars[-1:] in (["-funsigned-char"], ["-fno-signed-char"]):
        dialect.append("-fno-signed-char")
    if "-fwrapv" in names:
        dialect.append("-fwrapv")
    return tuple(dialect)


def _write_dependencies(command: Command, target: Path, files: Iterable[str]) -> None:
    if command.values("-MD", "-MMD"):
        targets = command.values("-MT", "-MQ") or [_for_make(str(target))]
        needed = list(map(_for_make, sorted(files)))
        rule = f"{' '.join(targets)}: {' '.join(needed)}\n"
        rule += "".join(f"{file}:\n" for file in needed if command.values("-MP"))  # so that a header may be deleted
        write_file(Path(next(reversed(command.values("-MF")), target.with_suffix(".d"))), rule)


def _link(sdk: Path, command: Command, inputs: list[str | Path], product: Path) -> None:
    runtime = sdk / "lib64"
    if (runtime / RUNTIME).read_bytes() != runtime_library().read_bytes():
        raise SetupError(f"catgen or this machine has changed since the SDK was written; run `catgen sdk {sdk}` again")
    folders = [Path(folder) for folder in command.values("-L")]
    folders += [word.parent for word in inputs if isinstance(word, Path) and ".so" in word.suffixes]
    search = ":".join([OWN_LIBRARIES, *dict.fromkeys(str(folder.resolve()) for folder in folders)])
    options = [f"-L{runtime}", "-Xlinker", f"-rpath={search}"]
    link([*inputs, *options], product, runtime, shared=bool(command.values("-shared")))


def _architecture(command: Command) -> Arch:
    for option in ("--npu-arch", "--npu-soc"):
        if stated := command.values(option):
            try:
                return arch_named(re.sub(r"(?i)^ascend(910b|950|910_93).*", _family, stated[-1]))
            except ValueError as error:
                raise InputError(f"{option}: {error}") from None
    raise InputError("Ascend C needs --npu-arch=dav-3510 or --npu-arch=dav-2201")


def _family(chip: re.Match[str]) -> str:
    return "dav-3510" if chip[1] == "950" else "dav-2201"


def _for_make(path: str) -> str:
    return re.sub(r"([ #])", r"\\\1", path).replace("$", "$$")


if __name__ == "__main__":
    main()
