"""A stand-in for CANN's SDK, whose compiler builds programs for the emulator.

`folder` writes it, and `driver` is its bisheng.
"""
