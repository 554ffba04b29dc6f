"""Runs a kernel in the emulator on cases that find bugs, and compares it with the reference."""

from catgen.verification.report import CaseResult, Report
from catgen.verification.run import verify

__all__ = ["CaseResult", "Report", "verify"]
