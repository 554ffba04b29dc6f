"""A stand-in for CANN's SDK, whose compilers build programs for the emulator.

`folder` writes it, `driver` is its compilers, and `products` is what they write.
"""

MARKER = "NOT_AN_NPU_SDK.txt"
