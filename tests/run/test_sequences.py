"""Random sequences of good, refused and interrupted commands over two suites lose nothing.

Both suites are called `p` and number their samples alike. The model draws each sample's own word,
so a sample that is scored on another's picture is read as another word.
"""

import json
import random
from pathlib import Path

import pytest
from PIL import Image
from support import WORDS, glyphgate, report, rows

MODEL = """
import os
from pathlib import Path
from PIL import Image, ImageDraw

def draw(request):
    fault = Path("fault").read_text().split()
    if fault[1:] == [request.id]:
        if fault[0] == "crash":
            os._exit(0)
        raise {"interrupt": KeyboardInterrupt, "error": ValueError}[fault[0]]
    image = Image.new("RGB", (320, 96), "white")
    ImageDraw.Draw(image).text((20, 20), request.lines[0].text, "black", font_size=40)
    return image
"""
GENERATE = "--generator=python:model.py:draw"
USERS_FILES = (
    "x/notes.png",
    "shared/logo.png",
    "glyphgate-runs/model-card.md",
    "named/notes.md",
    f"named/media/{'a' * 32}.jpg",
)
MISTAKES = (
    ["--no-such-flag"],
    ["--outputs=absent"],
    ["--min=speling=90"],
    ["--generator=python:absent.py:draw"],
    ["--readings=named/samples.jsonl", "--out=named"],
    ["--baseline=named", "--out=named"],
    ["--baseline=x/p.txt", "--snapshot-update"],
)


class Project:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.words = {"x": WORDS[:2], "y": WORDS[4:6]}
        Path("model.py").write_text(MODEL)
        for name in USERS_FILES:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text("mine")
        for suite in self.words:
            Path(suite).mkdir(exist_ok=True)
            self.write_prompts(suite)

    def write_prompts(self, suite):
        Path(suite, "p.txt").write_text("".join(f'A sign "{w}"\n' for w in self.words[suite]))

    def next_command(self):
        """Returns the suite, the command's options, and whether it must fail."""
        choose, suite = self.random.choice, self.random.choice("xy")
        if self.random.random() < 0.2:
            own = WORDS[:4] if suite == "x" else WORDS[4:]
            self.words[suite] = self.random.sample(own, 2)
            self.write_prompts(suite)
        options = [*choose([[], [], ["--outputs=shared"]]), *choose([[], ["--out=named"]])]
        kind = choose(["generate", "generate", "score", "accept", "accept", "mistake", "fault"])
        fault = f"{choose(['crash', 'interrupt', 'error'])} {choose(['0000', '0001'])}"
        Path("fault").write_text(fault if kind == "fault" else "")
        if kind == "mistake":
            options += choose(MISTAKES)
        elif kind != "score":
            options += [GENERATE]
        if kind == "generate":
            options += choose([[], ["--resume"]])
        if kind == "accept":
            options += [
                f"--baseline={suite}.json",
                "--snapshot-update",
                *choose([[], ["--limit=1"]]),
            ]
        return suite, options, kind in ("mistake", "fault")


def judged_runs():
    """The folders that hold the scores of a run that had a verdict, with those and its pictures."""
    found = {}
    for file in Path().rglob("samples.jsonl"):
        folder = file.parent
        document = report(folder)
        if document.get("withdrawn", document)["verdict"] in ("passed", "failed", "not judged"):
            names = [row["media"]["preview"] for row in rows(folder).values()]
            pictures = [(folder / "media" / name).read_bytes() for name in names]
            found[folder] = file.read_bytes(), document["metrics"], pictures
    return found


def outputs():
    return {path: Image.open(path).tobytes() for path in Path().rglob("000?.png")}


def baselines():
    return {path.stem: json.loads(path.read_text())["samples"] for path in Path().glob("?.json")}


@pytest.mark.parametrize(
    ("seed", "steps"),
    [(0, 20), *(pytest.param(n, 40, marks=pytest.mark.full) for n in range(1, 5))],
)
def test_nothing_is_lost_and_no_sample_is_scored_on_anothers_picture(seed, steps):
    project, codes, makers = Project(seed), set(), {}
    for _ in range(steps):
        suite, options, must_fail = project.next_command()
        runs, pictures, accepted = judged_runs(), outputs(), baselines()
        prompts = {name: Path(name, "p.txt").read_text() for name in "xy"}
        done = glyphgate("run", f"{suite}/p.txt", "--metrics=text", "--min=spelling=100", *options)
        print(suite, *options, Path("fault").read_text(), "->", done.code)
        codes.add(done.code)
        assert done.code != 1, done.text  # the model is faultless
        assert not (must_fail and "PASSED" in done.text), done.text

        for file in Path().rglob("samples.jsonl"):
            scored = (row for row in rows(file.parent).values() if not row["error"])
            assert all(row["reading"] == row["text"] for row in scored)
        now = judged_runs()
        for folder in (folder for folder in runs if now.get(folder) != runs[folder]):
            assert "PASSED" in done.text
            earlier = json.loads(runs[folder][0].splitlines()[0])["text"]
            assert folder.name == "named" or (earlier in WORDS[:4]) == (suite == "x")
        assert pictures.keys() <= outputs().keys()
        for path, pixels in outputs().items():
            assert pixels == pictures.get(path) or makers.setdefault(path, suite) == suite
        for name, samples in accepted.items():
            renewed = name == suite and "PASSED" in done.text
            assert (
                len(baselines()[name]) >= len(samples) if renewed else baselines()[name] == samples
            )
        assert all(Path(name).read_text() == "mine" for name in USERS_FILES)
        assert prompts == {name: Path(name, "p.txt").read_text() for name in "xy"}
    assert codes == {0, 2}
