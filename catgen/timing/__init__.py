"""Predicts how long a kernel takes on a chip, and why, from the instructions that it issues in the emulator."""

from catgen.timing.profiles import Profile, profile, profile_program

__all__ = ["Profile", "profile", "profile_program"]
