"""Compiles Ascend C source and runs it on the emulated chip, in processes of its own."""

import lazy_loader

# The names are in __init__.pyi. They load on first use, so that the compiler can start before most of them have.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
