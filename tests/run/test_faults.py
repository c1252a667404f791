"""Real processes, really killed. Each ends in the right report or in exit 2."""

import os
import random
import resource
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from filelock import FileLock
from support import (
    GLYPHGATE,
    WORDS,
    assert_says,
    command,
    figures,
    jsonl,
    readings,
    report,
    rows,
    run,
    run_readings,
    signs,
)

from glyphgate.files import digest

MODEL = """
import os, signal, time
from pathlib import Path
from glyphgate.generate.synthetic import render

class Finaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def generate(request):
    with open("log", "a") as log:
        print(request.id, os.getpid(), os.getppid(), file=log)
    if request.id == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if request.id == "quit":
        os._exit(0)
    if request.id == "freeze":
        os.kill(os.getpid(), signal.SIGSTOP)
    if request.id == "finaliser":
        Finaliser()
    if request.id == "deaf":
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        time.sleep(600)
    return render(request)
"""
GENERATE = ["m.jsonl", "--generator=python:model.py:generate", "--size=320x160", "--outputs=made"]


def suite_of(ids):
    Path("model.py").write_text(MODEL)
    Path("log").write_text("")
    jsonl("m.jsonl", ({"id": name, "text": f"{WORDS[n % 8]} {n}"} for n, name in enumerate(ids)))


def log():
    return [line.split() for line in Path("log").read_text().split("\n")[:-1]]


@contextmanager
def started(*words):
    command = [*GLYPHGATE, "run", "--metrics=text", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(process, lines):
    while len(log()) < lines:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)


def finished_work():
    """Each output and observation that is in place, and which file it is."""
    paths = [*Path("made").glob("[!.]*.png"), *Path("cache").glob("*/*/[!.]*")]
    return {path: path.stat().st_ino for path in paths}


@pytest.mark.full
@pytest.mark.parametrize("kills", [50])
def test_kills_lose_no_finished_work(kills):
    suite_of(f"s{n}" for n in range(20 + 4 * kills))
    words = [*GENERATE, "--checkpoint=v1", "--baseline=b.json"]
    run(*words, "--snapshot-update", "--outputs=calm", "--cache=calm-cache", out="calm").exits(0)
    accepted, chance, done = Path("b.json").read_bytes(), random.Random(0), {}
    Path("log").write_text("")
    for kill in range(kills):
        workers = 2 if kill % 5 == 0 else 0
        with started(*words, "--snapshot-update", "--out=out", f"-n{workers}") as process:
            if kill % 10 == 9:  # while it starts up
                time.sleep(chance.uniform(0, 1))
            else:
                wait_for(process, len(log()) + 1)
                time.sleep(chance.uniform(0, 0.1))
            if workers:  # a worker first, and then its controller
                _, worker, controller = log()[-1]
                os.kill(int(worker), signal.SIGKILL)
                time.sleep(chance.uniform(0, 0.05))
                os.kill(int(controller), signal.SIGKILL)
        assert Path("b.json").read_bytes() == accepted
        assert not Path("out/report.json").exists() or report()["verdict"] == "unfinished"
        before, done = done, finished_work()
        assert before.items() <= done.items()
    run(*words, "--strict", "-n2").exits(0)
    assert done.items() <= finished_work().items()
    assert figures() == figures("calm")


@pytest.mark.full
def test_a_killed_worker_costs_only_its_sample_in_flight():
    suite_of(f"s{n}" for n in range(30))
    with started(*GENERATE, "--out=out", "-n2", "--min=word_acc=90") as process:
        wait_for(process, 5)
        os.kill(int(log()[-1][1]), signal.SIGKILL)
        assert process.wait() == 0
    assert report()["samples"] == 30
    assert len(log()) <= 31


@pytest.mark.parametrize(
    ("workers", "how"),
    [
        ("-n2", "ctrl-c"),
        *(
            pytest.param("-n0", how, marks=pytest.mark.full)
            for how in ("ctrl-c", "terminate", "kill")
        ),
    ],
)
def test_an_interrupted_run_goes_on_where_it_stopped(workers, how):
    suite_of(f"s{n}" for n in range(40))
    words = [*GENERATE, "--baseline=b.json", "--snapshot-update", workers]
    with started(*words, "--out=out") as process:
        wait_for(process, 8)
        if how == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            getattr(process, how)()
        text = process.communicate()[0]  # it ends only once no child holds the pipe
    assert (process.returncode, "interrupted" in text) == (
        (-9, False) if how == "kill" else (2, True)
    )
    assert "Traceback" not in text
    assert not report()["complete"]
    assert not Path("b.json").exists()
    made = {path.stem for path in Path("made").glob("s*.png")}
    assert how == "kill" or "--resume" in text
    run(*words, "--resume").exits(0).says("interrupted run", "kept", "--resume")
    times = Counter(name for name, *_ in log())
    assert {times[name] for name in made} == {1}


def test_an_interrupt_that_lands_in_a_finaliser_still_ends_the_run():
    suite_of(["s0", "finaliser", "s2"])
    run(*GENERATE, "--baseline=b.json", "--snapshot-update", "-n0").exits(2, "interrupted")
    assert [name for name, *_ in log()] == ["s0", "finaliser"]
    assert not report()["complete"]
    assert not Path("b.json").exists()


@pytest.mark.full
@pytest.mark.parametrize("culprit", ["crash", "deaf"])
def test_a_sample_that_always_takes_its_worker_down_is_named(culprit):
    suite_of(["a", "b", culprit, "c", "d"])
    timeout = ["--timeout=6"] if culprit == "deaf" else []
    run(*GENERATE, "-n2", *timeout).exits(2).says(f"{culprit}: ", "crashed or hung", "worker")
    assert [name for name, row in rows().items() if row["error"]] == [culprit]
    assert report()["samples"] == 4


def test_a_model_that_exits_with_0_gives_no_verdict():
    suite_of(["a", "quit"])
    command("run", *GENERATE).exits(2).says("crashed", "-n 1")


@pytest.mark.full
def test_a_frozen_worker_does_not_hold_the_run_for_ever():
    suite_of(["a", "freeze", "b"])
    with started(*GENERATE, "--out=out", "-n1", "--timeout=3") as process:
        assert process.wait(300) == 2
    assert_says(report()["reason"], "freeze: ", "crashed or hung")


@pytest.mark.full
def test_a_sample_whose_lock_is_never_released_times_out():
    suite_of(["a", "b"])
    Path("made/.glyphgate").mkdir(parents=True)
    with FileLock(f"made/.glyphgate/{digest('b')}.lock"):
        run(*GENERATE, "--timeout=6").exits(2)
    assert rows()["b"]["error"]
    run(*GENERATE).exits(0)


def test_two_runs_share_a_cache_but_not_a_run_folder():
    manifest = str(signs(WORDS))
    with started(manifest, "--out=a") as first, started(manifest, "--out=b") as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert figures("a") == figures("b")
    with FileLock("a/.lock"):
        run(manifest, out="a").exits(2).says("another run", "--out")


def test_an_unwritable_cache_is_reported_and_the_run_still_passes():
    Path("file").touch()  # unlike a permission, this stops root too
    run(signs(), "--cache=file/cache", "--min=word_acc=100").exits(0).says(
        "file/cache", "Not a directory"
    )


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
@pytest.mark.parametrize("room", [300, pytest.param(5000, marks=pytest.mark.full)])
def test_a_full_disk(workers, room):
    def fill():  # every write past this size fails, as it does on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    words = "--baseline=b.json", "--snapshot-update", workers
    readings(40)
    run_readings(*words, out="before").exits(0)
    accepted = Path("b.json").read_bytes()
    readings(40, wrong=[1])
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    run_readings(*words, preexec_fn=fill, env=env).exits(2, "cannot write")
    assert Path("b.json").read_bytes() == accepted
    assert not Path("out/report.json").exists() or report()["verdict"] != "passed"
    run_readings(*words).exits(0)
