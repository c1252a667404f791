"""Generators that hang, linger or litter. Time is kept from outside, and no process is left."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import GLYPHGATE, command, jsonl, picture, report, run, scores

from glyphgate import GlyphgateError
from glyphgate.generate.command import parse
from glyphgate.processes import alive

MODEL = """
import ctypes, os, signal, subprocess, sys, threading, time
from pathlib import Path
from glyphgate.generate.synthetic import render


def generate(request):
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    Path("pids").write_text(f"{os.getpid()} {helper.pid}")
    if request.id == "native":  # it holds Python's lock, and hears no signal
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        Path("hung").touch()
        ctypes.PyDLL(None).pause()
    if request.id == "thread":
        threading.Thread(target=time.sleep, args=(600,)).start()
    return render(request)


def plain(request):
    if request.id == "sleeps":
        time.sleep(600)
    if Path("broken").exists():
        raise ValueError("x" * 3_000_000)
    return render(request)


class Slow:
    def __init__(self):
        time.sleep(600)
"""
PROGRAM = """
import shutil, subprocess, sys, time
helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
open("pids", "w").write(str(helper.pid))
shutil.copy("drawn.png", sys.argv[1])
open(sys.argv[1] + ".json", "w")
time.sleep(float(sys.argv[2]))
"""


def generating(name, *ids):
    Path("model.py").write_text(MODEL)
    jsonl("m.jsonl", ({"id": one, "text": "garden"} for one in ids))
    return "m.jsonl", f"--generator=python:model.py:{name}", "--size=320x160"


def none_left():
    pids = list(map(int, Path("pids").read_text().split()))
    for _ in range(100):
        if not any(map(alive, pids)):
            return True
        time.sleep(0.05)
    return False


@pytest.mark.full
@pytest.mark.parametrize("entry_point", ["command", "pytest"])
def test_a_hang_in_native_code_is_ended_and_named(entry_point):
    words = generating("generate", "native")
    if entry_point == "command":
        command("run", *words, "--metrics=text", "--timeout=1", "--out=out").exits(
            2, "NO VERDICT: native: timed out"
        )
    else:
        marker = (
            'glyphgate("m.jsonl", generator="python:model.py:generate", metrics="text", timeout=1)'
        )
        Path("test_it.py").write_text(f"import pytest\npytestmark = pytest.mark.{marker}")
        done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, timeout=100)
        assert done.returncode not in (0, 1)
        assert b"NO VERDICT: native: timed out" in done.stderr
    assert none_left()


@pytest.mark.full
def test_ctrl_c_ends_a_hang_in_native_code():
    words = [*GLYPHGATE, "run", *generating("generate", "native"), "--metrics=text"]
    with subprocess.Popen(words, start_new_session=True, stderr=subprocess.PIPE) as process:
        while not Path("hung").exists():
            assert process.poll() is None
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert b"interrupted while native" in process.communicate(timeout=50)[1]
    assert process.returncode == 2
    assert none_left()


def test_a_thread_or_a_child_process_does_not_keep_a_finished_run_alive():
    command("run", *generating("generate", "thread"), "--metrics=text", "--min=spelling=100").exits(
        0
    )
    assert none_left()


def test_a_load_that_hangs_stops_the_run():
    run(*generating("Slow", "a", "b"), "--timeout=1").exits(2).says(
        "loading", "generator", "timed out", "--timeout"
    )


def test_without_alarms_as_on_windows_a_timeout_fails_only_its_sample(monkeypatch):
    monkeypatch.delattr(signal, "setitimer")
    generating("plain", "sleeps", "b")
    found = scores("m.jsonl", generator="python:model.py:plain", size="320x160", timeout=5)
    assert ("timed out" in found["sleeps"].error, found["b"].spelling) == (True, 100)


def test_a_launcher_may_stand_between_the_command_and_its_session():
    """As the python.exe of a virtual environment on Windows does."""
    Path("launcher").write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
    Path("launcher").chmod(0o755)
    jsonl("m.jsonl", [{"id": "a", "text": "b", "reading": "b"}])
    program = "import sys; sys.executable = './launcher'; import glyphgate.__main__"
    words = ["run", "m.jsonl", "--readings=m.jsonl", "--min=spelling=100"]
    assert subprocess.run([sys.executable, "-c", program, *words]).returncode == 0


@pytest.mark.parametrize(("seconds", "error"), [(0, None), (600, "timed out after 4 s")])
def test_a_commands_extra_file_is_ignored_and_its_child_process_is_ended(seconds, error):
    picture("garden").save("drawn.png")
    Path("draw.py").write_text(PROGRAM)
    jsonl("m.jsonl", [{"id": "a", "text": "garden"}])
    generator = f"command:{shlex.quote(sys.executable)} draw.py {{output}} {seconds}"
    score = scores("m.jsonl", generator=generator, timeout=4 if error else 60)["a"]
    if error:
        assert error in score.error
    else:
        assert score.spelling == 100
    assert none_left()


@pytest.mark.parametrize(("platform", "spaced"), [("linux", r"a\ b"), ("win32", '"a b"')])
def test_backslashes_in_a_commands_paths_stay(monkeypatch, platform, spaced):
    monkeypatch.setattr("shutil.which", str)
    monkeypatch.setattr(sys, "platform", platform)
    words = parse(rf'sd -m C:\models\new.gguf "D:\my files\x" {spaced} {{output}}')
    assert words[2:5] == [r"C:\models\new.gguf", r"D:\my files\x", "a b"]


def test_a_rerun_that_fails_keeps_the_outputs_and_shortens_a_huge_error():
    words = generating("plain", "a")
    run(*words).exits(0)
    good = Path("outputs/m-jsonl/a.png").read_bytes()
    Path("broken").touch()
    assert len(run(*words).exits(2, "ValueError: xxx").text) < 5000
    assert Path("outputs/m-jsonl/a.png").read_bytes() == good
    assert (
        max(file.stat().st_size for file in Path("out").glob("*.*") if file.suffix != ".html")
        < 20_000
    )


@pytest.mark.parametrize(
    ("name", "settings", "why"),
    [
        ("文" * 100, {}, "too long.*shorter id"),
        ("a", {"size": "9000x9000"}, "9000 x 9000.*limit"),
        ("a", {"length": 8}, "--length 8.*images"),
        ("a", {"outputs": "m.jsonl/made"}, "cannot write"),
    ],
)
def test_what_could_not_be_stored_is_refused_before_the_model_loads(name, settings, why):
    generating("Slow", name)
    with pytest.raises(GlyphgateError, match=why):
        scores("m.jsonl", generator="python:model.py:Slow", timeout=5, **settings)


def test_no_temporary_folder_is_one_clear_line():
    program = "import tempfile; tempfile.tempdir = 'absent'; import glyphgate.__main__"
    done = subprocess.run([sys.executable, "-c", program, "run", "demo-pages"], capture_output=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert b"set TMPDIR" in done.stderr


@pytest.mark.parametrize(("chosen", "expected"), [(None, "1"), ("0", "0")])
def test_telemetry_is_off_before_a_generator_could_import_onnxruntime(
    monkeypatch, chosen, expected
):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    if chosen:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", chosen)
    # The generator fails and the reader is Tesseract, so onnxruntime itself is never imported.
    Path("model.py").write_text(
        "import os\nraise OSError('set to ' + os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    jsonl("m.jsonl", [{"id": "a", "text": "garden"}])
    run("m.jsonl", "--generator=python:model.py:f", "--ocr=tesseract").exits(2)
    assert f"set to {expected}" in report()["reason"]
