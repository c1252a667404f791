"""The outputs that are scored come from the model that the run names."""

import shlex
import sys
from pathlib import Path

import pytest
from support import (
    WORDS,
    assert_says,
    glyphgate,
    jsonl,
    open_run,
    picture,
    report,
    run,
    scores,
    signs,
    suite,
)

from glyphgate import GlyphgateError

MODEL = """
from pathlib import Path
from PIL import Image, ImageDraw
TOP

def generate(request):
    with open("log", "a") as log:
        print(request.id, file=log)
    if Path(f"broken-{request.id}").exists():
        raise OSError("out of memory")
    INSIDE
    image = Image.new("RGB", (160, 64), "white")
    ImageDraw.Draw(image).text((9, 9), text, "black", font_size=30)
    return image
"""
GENERATE = "m.jsonl", "--generator=python:model.py:generate", "--outputs=made", "--min=spelling=99"
PLAIN = "", "text = request.id"


def project(top, inside):
    jsonl("m.jsonl", ({"id": word, "text": word} for word in WORDS[:2]))
    Path("model.py").write_text(MODEL.replace("TOP", top).replace("INSIDE", inside))
    Path("parts").mkdir(exist_ok=True)
    Path("parts/spell.py").write_text("def spell(text):\n    return text\n")
    Path("log").write_text("")


def wreck():
    Path("parts/spell.py").write_text("def spell(text):\n    return text[::-1]\n")


@pytest.mark.parametrize(
    "loading",
    [
        ("from parts.spell import spell", "text = spell(request.id)"),
        ("", "from parts.spell import spell; text = spell(request.id)"),
        ("import runpy", "text = runpy.run_path('parts/spell.py')['spell'](request.id)"),
    ],
    ids=["import", "late import", "no import"],
)
def test_a_changed_project_module_is_another_model(loading):
    project(*loading)
    words = *GENERATE, "--checkpoint=v1"
    assert_says(run(*words).exits(0).last, "PASSED:", "2 made now")
    Path("parts/unused.py").write_text("# not loaded")
    assert_says(run(*words).exits(0).last, "PASSED:", "2 reused")
    wreck()
    run(*words).exits(1, "2 made now")


def test_outputs_from_before_and_after_a_change_to_a_module_do_not_mix():
    project("from parts.spell import spell", "text = spell(request.id)")
    run(*GENERATE, "--checkpoint=v1", "--shard=1/2", out="s1").exits(0)
    wreck()
    run(*GENERATE, "--checkpoint=v1", "--shard=2/2", out="s2").exits(0)
    glyphgate("merge", "s1", "s2", "--out=out").exits(2).says(
        "parts/spell.py", "changed", "generate again"
    )
    run("m.jsonl", "--outputs=made").exits(2).says("parts/spell.py", "changed", "generate again")


def test_a_changed_module_that_a_commands_script_imports_is_another_model():
    project(*PLAIN)
    picture("garden").save("made.bmp")
    Path("draw.py").write_text(
        "import shutil, sys\nimport ink\nshutil.copy('made.bmp', sys.argv[1])"
    )
    settings = {"generator": f"command:{shlex.quote(sys.executable)} draw.py {{output}}.bmp"}
    found = []
    for text in ("", "", "# changed"):
        Path("ink.py").write_text(text)
        found.append(scores("m.jsonl", checkpoint="v1", **settings)["garden"].obtained)
    assert found == ["made", "reused", "made"]


@pytest.mark.parametrize(
    ("name", "is_path"),
    [
        *(
            (n, True)
            for n in (
                "weights/unet.safetensors",
                "model.ckpt",
                "./new",
                "parts/step-9",
                "/no/x",
                "",
            )
        ),
        *(
            (n, False)
            for n in (
                "v1.5",
                "black-forest-labs/FLUX.1-dev",
                "s3://b/unet.safetensors",
                "org/m@3f2a",
            )
        ),
    ],
)
def test_a_checkpoint_that_looks_like_a_path_must_exist(name, is_path):
    project(*PLAIN)
    made = open_run("m.jsonl", generator="python:model.py:generate", checkpoint=name)
    if is_path:
        cause = "not exist.*label" if name else "empty"
        with pytest.raises(GlyphgateError, match=f"checkpoint.*{cause}"):
            _ = made.plan
    else:
        assert not made.plan.origin.epoch


def test_only_resume_keeps_the_outputs_of_an_unidentified_model():
    project(*PLAIN)
    Path("broken-garden").touch()
    assert "--resume" in run(*GENERATE).exits(2).last
    run(*GENERATE).exits(2)
    assert Path("log").read_text().split() == WORDS[:2] * 2
    Path("broken-garden").unlink()
    run(*GENERATE, "--resume").exits(0, "1 made now", "1 reused")
    run(*GENERATE, "--resume").exits(0, "no unfinished run", "2 made now")


def test_two_unidentified_runs_do_not_mix_unless_the_user_vouches():
    project(*PLAIN)
    for n in (1, 2):
        run(*GENERATE, f"--shard={n}/2", out=f"s{n}").exits(0, "--checkpoint")
    for words in (("merge", "s1", "s2"), ("run", "m.jsonl", "--outputs=made", "--metrics=text")):
        glyphgate(*words, "--out=out").exits(2, "separate runs", "--checkpoint LABEL")
        glyphgate(*words, "--out=out", "--checkpoint=v1").exits(0)


def test_files_that_were_found_are_not_credited_to_the_generator():
    manifest, options = signs(), ("--generator=synthetic", "--reuse-existing", "--size=320x200")
    assert "made by" not in run(manifest, *options).exits(0, "3 found").text
    assert report()["generator"] is None
    Path("garden.png").unlink()
    run(manifest, *options).exits(0, "1 of them", "1 made now", "2 found")


def test_outputs_cannot_be_overruled_by_absolute_paths():
    row = {"id": "a", "text": "garden", "output": str(Path("old/a.png").absolute())}
    assert suite(jsonl("m.jsonl", [row]), outputs="old").samples == suite("m.jsonl").samples
    with pytest.raises(GlyphgateError, match=r"absolute paths for a\b.*new.*relative"):
        suite("m.jsonl", outputs="new")


def test_a_samples_reference_is_not_taken_for_its_output():
    picture("garden").save("a.png")
    manifest = jsonl("m.jsonl", [{"id": "a", "text": "garden", "reference": "a.png"}])
    assert "set --outputs" in scores(manifest)["a"].error
    assert scores(manifest, outputs=".")["a"].spelling == 100
