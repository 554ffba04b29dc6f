"""Runs a generated kernel on the emulator, with NumPy arrays."""

from catgen.runner.kernel import CompiledKernel, compile

__all__ = ["CompiledKernel", "compile"]
