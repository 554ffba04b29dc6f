"""An epilogue's plan as C++, in pieces for the project's templates."""

from catgen.emit.epilogue.evg import EpilogueCode, epilogue_code
from catgen.emit.epilogue.golden import golden_code

__all__ = ["EpilogueCode", "epilogue_code", "golden_code"]
