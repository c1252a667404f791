"""The manual's examples, run or at least parsed."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, glyphgate, jsonl, picture, report, scores, suite

import glyphgate as package
from glyphgate.cli.arguments import parse
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.registry import ENGINES
from glyphgate.scoring.registry import every_protocol
from glyphgate.suite.layers import layer, merged
from glyphgate.suite.settings import Settings

PAGES = {
    path.stem: path
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md"))
}


def blocks(language, *pages):
    text = "".join(PAGES[page].read_text() for page in pages or PAGES)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(block):
    return [
        shlex.split(line) for line in re.findall(r"(?:^|run: )glyphgate ([^$\n]*)$", block, re.M)
    ]


def test_every_command_parses():
    found = commands("".join(blocks("(?:sh|yaml)")))
    assert len(found) > 12
    for words in found:
        assert parse(words).command == words[0]


def test_every_suite_file_is_valid():
    for block in blocks("toml"):
        assert merged([{"samples": "-"}, layer(tomllib.loads(block), Path(), "")], block).samples


def test_the_shards():
    (block,) = (block for block in blocks("sh", "machines") if "demo-pages" in block)
    for words in commands(block):
        limit = ["--limit=4"] if words[0] == "run" else []
        glyphgate(*words, *limit).exits(0)


def transcript(page):
    """Run a task's first commands in a shell, with `glyphgate` on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = ["bash", "-c", blocks("sh", page)[0]]
    return subprocess.run(
        shell, env=os.environ | {"PATH": path}, stdout=subprocess.PIPE, text=True
    ).stdout


def assert_shown(page, printed):
    lines = [line.split() for line in printed.splitlines()]
    shown = [line.split() for line in blocks("text", page)[0].splitlines() if line != "..."]
    assert [line for line in shown if line not in lines] == []
    assert shown[-1] == lines[-1]


@pytest.mark.parametrize(
    "page",
    [
        "score-a-folder",
        *(
            pytest.param(name, marks=pytest.mark.full)
            for name in ("gate-ci", "upgrade-a-model", "read-a-failure")
        ),
    ],
)
def test_a_task_prints_what_its_page_shows(page, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # as without the embeddings extra
    monkeypatch.setenv("HF_HOME", "empty")
    Path("prompts.txt").write_text(blocks("txt", "score-a-folder")[0])
    Path("images").mkdir()
    for number, text in enumerate(["Fresh bread", "Platform 7", "Peotry Night"], 9):
        picture(text).save(f"images/{number}.png")
    assert_shown(page, transcript(page))


def test_the_editing_task_prints_what_its_page_shows(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", "empty")
    Path("edits.jsonl").write_text(blocks("json", "gate-an-editing-model")[0])
    texts = {
        "sources/door": "OPEN\nclosed on holidays",
        "edited/door": "SHUT\nclosed on holldays",
        "sources/menu": "Tea $3",
        "edited/menu": "Tea $4",
    }
    for name, text in texts.items():
        Path(name).parent.mkdir(exist_ok=True)
        picture(text, (480, 200)).save(f"{name}.png")
    assert_shown("gate-an-editing-model", transcript("gate-an-editing-model"))


def test_the_training_examples(capsys):
    reward, callback = ({} for _ in range(2))
    for block, names in zip(blocks("python", "train"), (reward, callback), strict=True):
        exec(block, names)
    texts, images = ["Fresh bread", "Tea room"], [picture("Fresh bread"), picture("Tea rom")]
    assert not callback["validate"](lambda _: images, texts, 500)
    assert_shown("train", capsys.readouterr().out)
    assert report("runs/step-500")["verdict"] == "failed"
    table = re.findall(r"\| \(?([\w ]+)\)? \| (\d\.\d\d) \|", PAGES["train"].read_text())
    earned = reward["rewards"]([picture(text.replace("nothing", "")) for text, _ in table])
    assert earned == pytest.approx([float(value) for _, value in table], abs=0.01)
    assert len(earned) == 5


def test_the_protocol_example():
    names = {}
    exec(blocks("python", "architecture")[0], names)
    seen = SimpleNamespace(text="OPEN now")
    scored = names["Capitals"]().score(package.Sample(id="a", text="OPEN NOW"), seen)
    assert scored.counts == {"capitals_kept": (1, 2)}


def test_the_reader_example(monkeypatch):
    names = {}
    exec(blocks("python", "architecture")[1], names)
    monkeypatch.setattr(ENGINES, "load", lambda _: names["MyReader"])
    reader = CheckedReader("mine", package.EngineOptions())
    assert [line.text for line in reader.read(np.asarray(picture("harbour")))] == ["harbour"]


def test_the_test_module():
    glyphgate("init")
    Path("test_glyphgate.py").write_text(blocks("python", "gate-ci")[0])
    done = subprocess.run([sys.executable, "-m", "pytest", "--snapshot-update"])
    assert done.returncode == 0
    assert Path("__baselines__/test_glyphgate/test_report.json").exists()


def test_the_python_examples():
    exec(blocks("python", "metrics")[0])
    Path("model.py").write_text(blocks("python", "generators")[0])
    manifest = jsonl("m.jsonl", [{"id": "a", "text": "garden"}])
    assert scores(manifest, generator="python:model.py:Model")["a"].word_acc == 100


def test_the_manifest():
    Path("m.jsonl").write_text(blocks("json", "reference")[0])
    assert len(suite("m.jsonl").samples) == 2


def test_every_name_is_documented():
    public = [*package.__all__, *package.metrics.__all__]
    for page, names in (
        ("reference", Settings.model_fields),
        ("metrics", [name for protocol in every_protocol() for name in protocol.catalog]),
        ("architecture", public),
    ):
        assert not [name for name in names if f"`{name}`" not in PAGES[page].read_text()]
    assert all(getattr(package, name) for name in package.__all__)


def test_links_lead_somewhere():
    for page in PAGES.values():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            target = page.parent / name
            assert target.exists()
            headings = re.findall("#+ (.*)", target.read_text().lower()) if anchor else [""]
            assert anchor in [heading.replace(" ", "-").replace("`", "") for heading in headings]


def test_ci_runs_the_readmes_test_command():
    assert (ROOT / ".ci/run").read_text().splitlines()[-1] in PAGES["README"].read_text()


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`((?:\w+/)*\w+\.py)`", PAGES["architecture"].read_text())
    assert len(names) > 30
    assert not [name for name in names if not (ROOT / "src/glyphgate" / name).exists()]
