"""Every exception that catgen raises on purpose."""

from catgen.base.findings import Finding


class CatgenError(Exception):
    """The base of all of catgen's exceptions."""


class SpecError(CatgenError):
    """A spec, or an expression in it, is wrong or asks for something that does not fit."""


class InputError(CatgenError):
    """An array, a shape, a path or an option is wrong."""


class OperatorError(InputError):
    """An operator refuses its arguments. `code` is what its aclnn form returns."""

    def __init__(self, code: int, cause: str) -> None:
        super().__init__(code, cause)
        self.code = code
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause} (status {self.code})"


class SetupError(CatgenError):
    """Something that the emulator needs is missing from this machine."""


class CompileError(CatgenError):
    """C++ source does not compile."""


class LinkError(CompileError):
    """C++ source uses something that none of its files defines."""


class KernelError(CatgenError):
    """The checker found an error while a kernel ran."""

    def __init__(self, findings: tuple[Finding, ...]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))
