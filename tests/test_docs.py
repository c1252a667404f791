"""The manual's examples, run or at least parsed."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import ROOT, glyphgate, jsonl, scores, suite

import glyphgate as package
from glyphgate.cli.main import _parser
from glyphgate.scoring.registry import every_protocol
from glyphgate.suite.layers import layer, merged
from glyphgate.suite.settings import Settings

PAGES = {path.stem: path for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def blocks(language, *pages):
    text = "".join(PAGES[page].read_text() for page in pages or PAGES)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(block):
    return [shlex.split(line) for line in re.findall(r"(?:^|run: )glyphgate (.*)", block, re.M)]


def test_every_command_parses():
    found = commands("".join(blocks("(?:sh|yaml)")))
    assert len(found) > 12
    for words in found:
        _parser().parse_args(words[: words.index("--")] if "--" in words else words)


def test_every_suite_file_is_valid():
    for block in blocks("toml"):
        assert merged([{"samples": "-"}, layer(tomllib.loads(block), Path(), "")], block).samples


@pytest.mark.parametrize(
    ("page", "codes"),
    [("gating", [0, 1, 1]), ("performance", [0, 0, 0])],
    ids=["upgrade", "shards"],
)
def test_a_walk_through(page, codes):
    (block,) = (block for block in blocks("sh", page) if "demo-pages" in block)
    for words, code in zip(commands(block), codes, strict=True):
        glyphgate(*words).exits(code)


@pytest.mark.parametrize("page", ["README", "gating"])
def test_the_test_module(page):
    glyphgate("init")
    Path("test_glyphgate.py").write_text(blocks("python", page)[0])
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
            assert anchor.replace("-", " ") in headings


def test_ci_runs_the_readmes_test_command():
    assert (ROOT / ".ci/run").read_text().splitlines()[-1] in PAGES["README"].read_text()
