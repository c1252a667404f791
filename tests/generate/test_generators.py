import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import warm
from support import WORDS, assert_says, command, jsonl, open_run, picture, run, scores, signs

from glyphgate.outputs.clips import open_clip

MODEL = """
import json, time
from pathlib import Path
import numpy as np
from PIL import Image
from glyphgate.generate.synthetic import render

def note(what):
    with open("log", "a") as log:
        print(what, file=log)

class Model:
    def __init__(self):
        note("load")

    def __call__(self, request):
        note(f"{request.id} {request.seed}")
        if request.id == "raises":
            raise ValueError("no paint")
        if request.id == "sleeps":
            time.sleep(600)
        return render(request)

def returning(request):
    frames = np.random.default_rng(0).integers(0, 255, (request.frames, 32, 48, 3), np.uint8)
    return eval(request.options["expression"])
"""


@pytest.fixture(autouse=True)
def _model():
    Path("model.py").write_text(MODEL)


def manifest(words=WORDS[:2], **more):
    return jsonl("m.jsonl", ({"id": word, "text": word, **more} for word in words))


def made(source="m.jsonl", **settings):
    """The lines that the model logged in a run."""
    Path("log").write_text("")
    found = scores(source, generator="python:model.py:Model", size="320x240", **settings)
    assert [score.error for score in found.values()] == [None] * len(found)
    return Path("log").read_text().splitlines()


@pytest.mark.parametrize(
    ("length", "expression"),
    [
        (1, "Image.fromarray(frames[0])"),
        (1, "frames[0] / 255"),
        (1, "__import__('torch').tensor(frames).permute(0, 3, 1, 2) / 255"),
        (1, "Image.fromarray(frames[0]).save('x.bmp') or 'x.bmp'"),
        (3, "frames"),
        (3, "[Image.fromarray(frame) for frame in frames]"),
    ],
)
def test_whatever_is_returned_is_stored_without_loss(length, expression):
    if "torch" in expression:
        pytest.importorskip("torch")
    settings = {"generator": "python:model.py:returning", "protocol": "text-animator"}
    options = {"expression": expression}
    (score,) = scores(
        manifest(["a"]), length=length, generator_options=options, **settings
    ).values()
    stored = [frame.pixels() for frame in open_clip(Path(score.output)).frames("all")]
    expected = np.random.default_rng(0).integers(0, 255, (length, 32, 48, 3), np.uint8)
    assert np.array_equal(stored, expected)


def test_the_model_loads_once_and_seeds_follow_ids():
    load, *first = made(manifest(), seeds=2)
    assert load == "load"
    assert len({line.split()[1] for line in first}) == len(first) == 4
    assert set(made(manifest(WORDS[1::-1]), seeds=2, outputs="elsewhere")) == {"load", *first}


def test_outputs_are_reused_only_for_the_same_request():
    Path("weights").write_text("old")
    same = {"checkpoint": "weights"}
    assert len(made(manifest(), **same)) == 3
    assert made(**same) == []
    Path("weights").write_text("new")  # another checkpoint at the same path
    assert len(made(**same)) == 3
    same["seed"] = 1
    assert len(made(**same)) == 3
    same["generator_options"] = {"font_size": 30}
    assert len(made(**same)) == 3
    assert len(made(manifest(prompt="other"), **same)) == 3
    Path("model.py").write_text(MODEL + "# changed")
    assert len(made(**same)) == 3
    assert made(**same) == []


def test_a_model_that_cannot_be_identified_makes_all_anew():
    for _ in range(2):
        run(manifest(), "--generator=python:model.py:Model", "--size=320x240").exits(
            0, "--checkpoint"
        )
    assert Path("log").read_text().count("garden") == 2


def test_a_users_files_are_never_overwritten():
    before = signs(), Path("garden.png").read_bytes()
    error = scores(before[0], generator="synthetic", outputs=".")["garden"].error
    assert_says(error, "garden.png", "--outputs", "--reuse-existing")
    assert made(before[0], reuse_existing=True) == []
    assert Path("garden.png").read_bytes() == before[1]


def test_an_output_that_the_user_changed_has_become_theirs():
    made(manifest(), checkpoint="v1")
    picture("mine").save("outputs/m-jsonl/garden.png")
    assert "--reuse-existing" in scores("m.jsonl", generator="synthetic")["garden"].error
    assert scores("m.jsonl")["garden"].reading == "mine"


def test_outputs_of_two_checkpoints_make_no_report():
    made(manifest(), checkpoint="v1")
    made(manifest(WORDS[:1]), checkpoint="v2")
    assert "different models" in open_run(manifest()).report.incomplete


def test_a_generator_that_raises_or_hangs_fails_only_its_sample():
    words = ["garden", "raises", "sleeps", "market"]
    found = scores(manifest(words), generator="python:model.py:Model", size="320x240", timeout=8)
    assert "ValueError: no paint" in found["raises"].error
    assert "timed out after 8 s" in found["sleeps"].error
    assert found["garden"].word_acc == found["market"].word_acc == 100


def test_a_model_that_does_not_load_stops_the_run():
    run(manifest(), "--generator=python:model.py:Absent").exits(2).says("cannot load", "Absent")


@pytest.mark.parametrize(
    "row", [{"id": "../a"}, {"id": "link/a"}, {"id": "a", "output": "../a.png"}]
)
def test_no_id_writes_outside_the_outputs(row):
    Path("outputs").mkdir()
    Path("outputs/link").symlink_to("..")
    source = jsonl("m.jsonl", [{**row, "text": "x"}])
    (score,) = scores(source, generator="synthetic", outputs="outputs").values()
    assert " outside " in score.error
    assert not Path("a.png").exists()


def test_a_command_gets_the_prompt_as_one_argument_and_no_shell():
    picture("garden").save("made.bmp")
    Path("draw.py").write_text(
        "import json, shutil, sys\n"
        "json.dump(sys.argv[2:], open('arguments', 'w'))\nshutil.copy('made.bmp', sys.argv[1])"
    )
    prompt = "\"a\" $(touch hit); 'b' {seed}"
    command = (
        f"command:{shlex.quote(sys.executable)} draw.py {{output}}.bmp {{prompt}} -w={{width}}"
    )
    assert scores(manifest(["garden"], prompt=prompt), generator=command)["garden"].word_acc == 100
    assert json.loads(Path("arguments").read_text()) == [prompt, "-w=1024"]
    assert not Path("hit").exists()
    Path("draw.py").write_text("raise SystemExit('out of ink')")
    assert "code 1: out of ink" in scores("m.jsonl", generator=command)["garden"].error


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n1", marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "code",
    [
        "def draw(request): pytest.skip('no GPU')",
        "def draw(request): pytest.xfail('no GPU')",
        "def draw(request): pytest.fail('no GPU')",
        "def draw(request): pytest.exit('no GPU', 0)",
        "pytest.importorskip('no_such_module')",
    ],
)
def test_a_generator_cannot_end_its_case_as_a_test_would(code, workers):
    Path("model.py").write_text(f"import pytest\n{code}")
    run(manifest(), "--generator=python:model.py:draw", workers).exits(2, "NO VERDICT")


@pytest.mark.parametrize("status", [40, *(pytest.param(n, marks=pytest.mark.full) for n in (0, 1))])
def test_a_generator_cannot_choose_the_exit_code(status):
    Path("model.py").write_text(f"import os\ndef draw(request): os._exit({status})")
    command("run", manifest(), "--metrics=text", "--generator=python:model.py:draw").exits(
        2, "crashed"
    )


def test_a_generator_cannot_choose_the_exit_code_under_plain_pytest():
    Path("model.py").write_text("import os\ndef draw(request): os._exit(0)")
    marker = (
        f'pytest.mark.glyphgate("{manifest()}", generator="python:model.py:draw", metrics="text")'
    )
    Path("test_it.py").write_text(f"import pytest\npytestmark = {marker}")
    assert warm.call("pytest", ["test_it.py"])[0] == 2
