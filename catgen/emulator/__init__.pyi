from .arguments import Argument, Blank, In, Out
from .discovery import program_sources
from .headers import Headers, catlass_headers
from .native.executable import Executable
from .native.language import check_language
from .native.sources import UserSources
from .outcome import Outcome, Record, Timed
from .program import Program, close_programs
from .scratch import Scratch
from .translate import Sources
from .workers import warm_up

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
