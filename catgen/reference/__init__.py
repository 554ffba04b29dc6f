"""What a kernel should compute, in float64, and how far from that it may be.

This evaluates the graph as the user wrote it, before any pass, and shares no arithmetic with the emulator.
"""
