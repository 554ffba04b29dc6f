"""Compiles Ascend C source and runs it on the emulated chip, in processes of its own."""

from catgen.emulator.arguments import Argument, Blank, In, Out
from catgen.emulator.discovery import program_sources
from catgen.emulator.headers import Headers, catlass_headers
from catgen.emulator.native.executable import Executable
from catgen.emulator.native.language import check_language
from catgen.emulator.native.sources import UserSources
from catgen.emulator.outcome import Outcome, Record, Timed
from catgen.emulator.program import Program, close_programs
from catgen.emulator.scratch import Scratch
from catgen.emulator.translate import Sources
from catgen.emulator.workers import warm_up

__all__ = [
    "Argument",
    "Blank",
    "Executable",
    "Headers",
    "In",
    "Out",
    "Outcome",
    "Program",
    "Record",
    "Scratch",
    "Sources",
    "Timed",
    "UserSources",
    "catlass_headers",
    "check_language",
    "close_programs",
    "program_sources",
    "warm_up",
]
