import re
import sys

import pytest

from catgen.cli import main


def pytest_addoption(parser):
    parser.addoption("--sweep", type=int, default=16, help="how many kernels of the seeded sweep to run")


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs the command line in this process. Returns its status, and what it printed to either stream.

    That leaves out what a cold cache adds.
    """

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["catgen", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = "".join(capfd.readouterr())
        return stop.value.code, re.sub(r"catgen: (compiling the emulator|waiting for another).*\n", "", printed)

    return run
