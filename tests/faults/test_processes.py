"""Whatever befalls a run, the caller's Python goes on, and nothing is left behind."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import psutil
import pytest
from kernel_specs import make_spec

import catgen
from catgen.base.errors import InputError, SetupError
from catgen.emulator import Program, program
from catgen.hardware.arch import ASCEND950
from emulator.device import Kernels, result

KERNELS = Kernels(ASCEND950, "__aicore__ int Deep(int n) { volatile char pad[512] = {}; return Deep(n + 1) + pad[0]; }")
copy = KERNELS.add("""
    DataCopy(At<float>(0), Gm<float>(x), option);
    Sync<HardEvent::MTE2_MTE3>();
    DataCopy(Gm<float>(out), At<float>(0), option);
    Drain();
""")
store_stale = KERNELS.add("DataCopy(Gm<float>(out), At<float>(0), 64); Drain();")
spin = KERNELS.add("""
    for (volatile bool stuck = GetBlockIdx() == 1; stuck;) {} // !
""")
overflow = KERNELS.add("Deep(0); // !\n")


def copied(value, length=64):
    return set(result(copy(np.full(length, value, np.float32), out=(length, np.float32), option=length)).tolist())


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))


def of_each_descendant(fact):
    """Those that are just ending are left out."""
    facts = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            facts[process] = fact(process)
    return facts


def busy_runner(caller):
    """Three levels down: the worker, the program's process, and the runner."""
    with suppress(psutil.NoSuchProcess):
        runners = (low for high in caller.children() for middle in high.children() for low in middle.children())
        return next((runner for runner in runners if runner.cpu_percent(0.05) > 20), None)


def test_an_endless_loop_is_ended_and_located():
    (finding,) = spin(blocks=2, timeout=0.3).findings
    assert finding.kind == "deadlock"
    assert "vector core 1" in finding.message
    assert {finding.locations[0].line} == spin.marked_lines


def test_a_time_limit_ends_with_its_call():
    assert spin(timeout=0.2).ok
    time.sleep(0.3)
    assert copied(1) == {1}


def test_a_program_serves_calls_after_a_stack_overflow():
    assert [finding.kind for finding in overflow().findings] == ["crash"]
    assert copied(1) == {1}


def test_a_call_inherits_nothing_from_the_one_before():
    counters = []
    for length in (64, 4096, 8, 64):
        assert copied(length, length) == {length}
        counters.append(copy(np.zeros(64, np.float32), out=(64, np.float32), option=64).counters)
    assert all(each == counters[0] for each in counters)
    half_written = copy(np.zeros(64, np.float32), out=(64, np.float32), option=32)
    assert [finding.kind for finding in half_written.findings] == ["uninitialized"]
    assert copied(2) == {2}
    assert [finding.kind for finding in store_stale(out=(64, np.float32)).findings] == ["uninitialized"]


def test_a_finding_in_generated_code_has_its_line(monkeypatch):
    with Program(replace(KERNELS.program.sources, is_generated=True)) as without_lines:
        monkeypatch.setattr(KERNELS, "program", without_lines)
        assert copied(3) == {3}
        assert {spin(blocks=2, timeout=0.2).findings[0].locations[0].line} == spin.marked_lines


def test_an_interrupted_call_ends_and_the_next_one_works():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    KERNELS.program.wait()
    threading.Timer(0.2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        spin(blocks=2)
    assert copied(1) == {1}


@pytest.mark.parametrize("level", [0, 1], ids=["runner", "program"])
def test_a_process_killed_during_a_call_is_named(level):
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(spin, blocks=2)
        runner = eventually(lambda: busy_runner(psutil.Process()))
        [runner, runner.parent()][level].kill()
        with pytest.raises(SetupError, match="was killed"):
            call.result()
    eventually(lambda: not alive([runner]))
    assert copied(4) == {4}


def test_processes_killed_between_calls_are_replaced():
    assert copied(5) == {5}
    family = [child for child, words in of_each_descendant(psutil.Process.cmdline).items() if "worker.py" in str(words)]
    assert len(family) >= 3
    for process in family:
        with suppress(psutil.NoSuchProcess):  # a runner goes with its parent
            process.kill()
    eventually(lambda: not alive(family))
    assert copied(6) == {6}


def test_closing_a_program_ends_another_threads_call(monkeypatch):
    with Program(KERNELS.program.sources) as own, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(KERNELS, "program", own)
        call = pool.submit(spin, blocks=2)
        runner = eventually(lambda: busy_runner(psutil.Process()))
        family = [runner, runner.parent()]
        own.close()
        with pytest.raises(InputError, match="closed"):
            call.result()
    eventually(lambda: not alive(family))


def test_calls_from_several_threads_do_not_mix():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copied, range(40))) == [{value} for value in range(40)]


def test_a_forked_process_has_calls_of_its_own():
    assert copied(7) == {7}
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(copied(8) != {8}))
    child.start()
    assert copied(9) == {9}
    child.join()
    assert child.exitcode == 0
    assert copied(10) == {10}


def test_calls_leave_no_descriptors_or_mappings():
    def held():
        descriptors = psutil.Process().num_fds() + sum(of_each_descendant(psutil.Process.num_fds).values())
        return descriptors, sum(of_each_descendant(lambda process: len(process.memory_maps(False))).values())

    copied(0)
    before = held()
    for value in range(50):
        copied(value)
    assert all(now < then + 10 for now, then in zip(held(), before, strict=True))


@pytest.fixture(scope="module")
def endless_project(tmp_path_factory):
    folder = catgen.generate(make_spec(name="endless"), tmp_path_factory.mktemp("projects") / "endless")
    header = folder / "endless.hpp"
    header.write_text(header.read_text().replace("Matmul matmul;", "Matmul matmul; for (volatile bool on = 1; on;) {}"))
    return folder


def test_verify_ends_a_kernel_that_loops_for_ever(cli, endless_project, monkeypatch):
    monkeypatch.setattr(program, "_CALL_SECONDS", 0.2)
    status, printed = cli("verify", endless_project, "--shape", "16x16x16")
    assert status == 1
    assert "still running after its time limit" in printed
    assert "volatile bool on" in printed


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_command_that_is_ended_leaves_nothing(endless_project, tmp_path, number, status):
    command = subprocess.Popen(
        [sys.executable, "-m", "catgen", "verify", endless_project],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: busy_runner(psutil.Process(command.pid)))
    family = psutil.Process(command.pid).children(recursive=True)
    assert any(tmp_path.iterdir())
    command.send_signal(number)
    assert "Traceback" not in command.communicate(timeout=20)[1]
    assert command.returncode == status
    eventually(lambda: not alive(family))
    assert not any(tmp_path.iterdir())


def test_a_temporary_folder_that_cannot_be_written_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(SetupError, match="TMPDIR"):
        catgen.compile(make_spec())


def test_a_report_that_cannot_be_saved_is_no_verdict():
    assert copied(1) == {1}
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(spin, blocks=2, timeout=3)
        eventually(lambda: busy_runner(psutil.Process())).rlimit(psutil.RLIMIT_FSIZE, (10, 10))
        with pytest.raises(SetupError, match="TMPDIR"):
            call.result()


def test_a_program_keeps_its_bytes_in_another_locale(process, tmp_path):
    folder = tmp_path / 'a "földer"'
    folder.mkdir()
    (folder / "名.h").write_text('const char* text = "中文";', "utf-8")
    (folder / "main.cpp").write_text('#include "名.h"\nint main() { printf("%zu", strlen(text)); }', "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "TMPDIR": folder}
    assert process("run", folder / "main.cpp", environment=ascii_only).stdout == "6"
    assert process("verify", "examples/matmul_add.toml", "--shape", "8x8x8", environment=ascii_only).returncode == 0


def test_an_interrupt_during_the_first_build_is_quiet(cli, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("catgen.emulator.warm_up", interrupted)
    assert cli("verify", "examples/matmul_add.toml") == (130, "")


def test_a_finding_that_does_not_repeat_with_line_tables_is_kept(tmp_path):
    (marker := tmp_path / "first run").touch()
    text = f'int catemu_entry(const catemu::Argument*) {{ if (std::remove("{marker}") == 0) std::abort(); return 0; }}'
    with Program(replace(KERNELS.program.sources, files=(), text=text, is_generated=True)) as flaky:
        assert [finding.kind for finding in flaky.call([]).findings] == ["crash"]
        assert flaky.call([]).ok
