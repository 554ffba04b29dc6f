"""Times users' programs beside `import cppyy`: python -m benchmarks.programs"""

import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from catgen.sdk.folder import write_sdk

ROUNDS = 7
FLAGS = "SetFlag<HardEvent::MTE2_V>(0); WaitFlag<HardEvent::MTE2_V>(0); Muls("
SOURCE = (Path(__file__).parents[1] / "docs/pictures/scale.asc").read_text().replace("Muls(", FLAGS)


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        source, built = Path(name, "scale.asc"), Path(name, "scale")
        source.write_text(SOURCE)
        seconds(write_sdk(Path(name, "sdk")).with_name("bin") / "bisheng", source, "--npu-arch=dav-3510", "-o", built)

        def run(is_new: bool) -> float:
            if is_new:
                source.write_text(f"{SOURCE}\nint unseen_{uuid.uuid4().hex};\n")
            return seconds(sys.executable, "-m", "catgen", "run", source)

        jobs: dict[str, Callable[[], float]] = {
            "import cppyy": lambda: seconds(sys.executable, "-c", "import cppyy"),
            "the first run": lambda: run(True),
            "a repeat": lambda: run(False),
            "the SDK's executable": lambda: seconds(built),
        }
        rounds = [[job() for job in jobs.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for label, median in zip(jobs, medians, strict=True):
        print(f"{label:<22}{median:7.3f} s{median / medians[0]:7.2f}")


if __name__ == "__main__":
    main()
