import itertools
import json
import os
import signal
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import catgen
from catgen.hardware.chips import choose_chip
from catgen.kernels import make_plan
from catgen.tuning import search

EXAMPLES = Path(__file__).parents[2] / "examples"
SPEC, SHAPE = EXAMPLES / "matmul_bias.toml", (16, 256, 8192)


@pytest.mark.parametrize("name", ["moe_w8a8", "a2_bias_gelu", "decode_split_k", "attention_scores"])
def test_candidates_are_legal_and_compute_the_same(name):
    spec = catgen.load(EXAMPLES / f"{name}.toml")
    chip, problems = choose_chip(spec.schedule.arch), [spec.signature.sizes((40, 1000, 3000))]

    def untuned(spec):
        return spec.with_schedule(make_plan(spec).search(problems, chip).untuned)

    best = list(map(spec.with_schedule, itertools.islice(make_plan(spec).search(problems, chip).ranked(), 10)))
    assert len({catgen.dump(candidate) for candidate in best}) == 10
    for candidate in best:
        assert make_plan(candidate).l1_tile == candidate.mmad.l1_tile
        assert catgen.dump(untuned(candidate)) == catgen.dump(untuned(spec))


def test_an_interrupted_search_goes_on_and_writes_a_faster_spec(cli, tmp_path, monkeypatch):
    output, simulate, finished, allowed = tmp_path / "tuned.toml", search.simulate, [], [1]

    def interruptible(text, *rest):
        if len(finished) == allowed[0]:
            raise KeyboardInterrupt
        finished.append(text)
        return simulate(text, *rest)

    monkeypatch.setattr(search, "simulate", interruptible)
    arguments = "tune", SPEC, "--shape", "16x256x8192", "--candidates", 2, "-j", 1, "-o", output
    assert (cli(*arguments)[0], output.exists()) == (130, False)
    allowed[0] = 99
    status, text = cli(*arguments)
    assert status == 0, text
    assert len(finished) == len(set(finished)) > 2
    assert list(tmp_path.iterdir()) == [output]
    after = catgen.profile(output, SHAPE).time_us
    assert f"predicted {after:.2f} us" in output.read_text()
    assert after < catgen.profile(SPEC, SHAPE).time_us / 2
    assert cli(*arguments) == (2, f"error: -o: {output} exists; --force overwrites it\n")


def test_sweeps_on_a_cluster_outlive_a_killed_worker(cli):
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as client:
        address, processes, killed = cluster.scheduler_address, client.run(os.getpid), []

        def kill_a_busy_worker(stage, done, total):
            if (stage, done) == ("simulating", 1):
                killed.append(next(processes[worker] for worker, jobs in client.processing().items() if jobs))
                os.kill(killed[0], signal.SIGKILL)

        tuned = catgen.tune(SPEC, [SHAPE], candidates=4, scheduler=address, progress=kill_a_busy_worker)
        assert killed[0] not in client.run(os.getpid).values()
        status, text = cli("verify", SPEC, "--shape", "40x50x60", "--json", "--scheduler", address)
    assert (status, json.loads(text[text.index("{") :])["ok"]) == (0, True)
    assert tuned.report.ok
    assert len(*tuned.rankings.values()) >= 5
    assert tuned.winner.score == pytest.approx(catgen.profile(tuned.spec, SHAPE).time_us)
