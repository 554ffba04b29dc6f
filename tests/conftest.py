import sys

import pytest

from catgen.cli import main


def pytest_addoption(parser):
    parser.addoption("--sweep", type=int, default=12, help="how many kernels of the seeded sweep to run")


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs the command line in this process. Returns its status, and what it printed to either stream."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["catgen", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capfd.readouterr())

    return run
