"""What a kernel should compute, in float64, how far from that it may be, and the inputs that would show it.

This evaluates the graph as the user wrote it, before any pass, and shares no code with the lowering or the emulator.
"""
