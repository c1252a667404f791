import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from support import figures, glyphgate, readings, report, rows, run, run_readings

SERVER = """
import socket, sys, execnet.script.socketserver as server
from execnet.gateway_base import get_execmodel
server.execmodel = get_execmodel("thread")
server.startserver(socket.socket(fileno=int(sys.argv[1])), loop=True)
"""


@contextmanager
def remote_workers(number):
    """execnet's socket servers, on loopback. Yields the arguments that send pytest to them."""
    with ExitStack() as stack:
        words = ["--", "--dist=load"]
        for n in range(number):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            Path(f"host{n}").mkdir()
            command = [sys.executable, "-c", SERVER, str(listener.fileno())]
            process = subprocess.Popen(command, pass_fds=[listener.fileno()], cwd=f"host{n}")
            stack.enter_context(process)
            stack.callback(process.kill)
            words.append(f"--tx=socket=127.0.0.1:{listener.getsockname()[1]}")
        yield words


def test_remote_workers():
    readings(30, wrong=[1, 2])
    run_readings(out="local")
    with remote_workers(2) as remote:
        run_readings("--min=word_acc=99", *remote).exits(1, "word_acc is 96.67")
        run_readings("--min=word_acc=90", *remote).exits(0)  # the servers keep nothing of that
    assert figures() == figures("local")
    assert not list(Path("out").glob(".glyphgate-work*"))


@pytest.mark.full
def test_a_remote_worker_generates_from_the_users_folder():
    Path("model.py").write_text("from glyphgate.generate.synthetic import render")
    readings(2)
    with remote_workers(1) as remote:
        options = "--generator=python:model:render", "--size=400x300", "--min=word_acc=100"
        run("read.jsonl", *options, *remote).exits(0, "PASSED")


@pytest.mark.full
def test_a_worker_that_does_not_share_the_folder_is_no_verdict(monkeypatch):
    readings()
    Path("elsewhere.py").write_text(
        "def pytest_configure(config):\n"
        "    if hasattr(config, 'workerinput'):\n"
        "        config.workerinput['glyphgate']['work'] += '-elsewhere'\n"
    )
    monkeypatch.setenv("PYTHONPATH", os.fspath(Path.cwd()))
    with remote_workers(1) as remote:
        run_readings("--min=word_acc=1", *remote, "-pelsewhere").exits(2).says(
            "worker gw0", "same path"
        )


def test_shards_merge_into_the_single_runs_report_and_are_judged_once():
    readings(11, wrong=[1, 2, 6])
    gates = "--min=word_acc=99", "--sample-min=word_acc=60", "--allowance=0.3"
    run_readings(*gates, out="single").exits(1)
    for n in (1, 2, 3):
        run_readings(*gates, f"--shard={n}/3", out=f"s{n}").exits(0, "NOT JUDGED")
    assert (report("s1")["complete"], report("s1")["verdict"]) == (False, "not judged")
    glyphgate("merge", "s3", "s1", "s2", "--out=out").exits(1, "word_acc is 86.36")
    assert (report(), rows()) == (report("single"), rows("single"))

    def merged(*shards):
        return glyphgate("merge", *shards, "--out=out")

    merged("s1", "s2", "s3", "--min=word_acc=80", "--baseline=b.json", "--snapshot-update").exits(0)
    run_readings("--baseline=b.json", "--strict", out="single").exits(0)
    merged("s1", "s2").exits(2, "missing shard 3/3")
    merged("s1", "s2", "s2", "s3").exits(2).says("2/3", "twice")
    merged("s1", "s2", "single").exits(2).says("single", "no shard", "--shard")
    run_readings(*gates, "--shard=3/3", "--word-similarity=20", out="s3")
    merged("s1", "s2", "s3").exits(2).says("s3", "word_similarity", "was 80", "is 20")


@pytest.mark.parametrize(
    ("option", "phrases"),
    [
        ("--baseline=absent.json", ["absent.json", "--snapshot-update"]),
        ("--snapshot-update", ["--snapshot-update", "--baseline"]),
    ],
)
def test_a_merge_without_its_baseline_is_no_verdict(option, phrases):
    readings()
    run_readings("--shard=1/1", out="s1")
    glyphgate("merge", "s1", "--out=out", option).exits(2).says(*phrases)


@pytest.mark.full
def test_every_way_to_run_gives_the_same_metrics_on_real_images(real_data):
    manifest = real_data / "data/images/requested.jsonl"
    for n in (0, 2):
        run(manifest, f"-n{n}", f"--cache=cache{n}", out=f"n{n}").exits(0)
    with remote_workers(2) as remote:
        run(manifest, "--cache=cache-remote", *remote, out="remote").exits(0)
    for n in (1, 2, 3):
        run(manifest, f"--shard={n}/3", "--cache=cache-shards", out=f"s{n}").exits(0)
    glyphgate("merge", "s1", "s2", "s3", "--out=merged").exits(0)
    assert figures("n0") == figures("n2") == figures("remote") == figures("merged")
    exact = {
        name: part["metrics"]["word_acc_exact"] for name, part in report("n0")["subsets"].items()
    }
    assert exact["unfaithful"] < exact["faithful"]
