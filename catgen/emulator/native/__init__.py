"""Compiles users' sources with clang, into real objects that link to the emulator's runtime.

Ascend C is C++ with CUDA's division into host and device, so clang reads it in its CUDA mode, with this processor as
the device. `objects` leads a source through the other modules.
"""
