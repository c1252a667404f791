import os
import shutil
from pathlib import Path

import pytest
from support import glyphgate, jsonl, picture, scores, signs

from glyphgate.cache import Cache
from glyphgate.read.ppocr.engine import PPOCR


@pytest.fixture
def loads(monkeypatch):
    calls, load = [], PPOCR.load
    monkeypatch.setattr(PPOCR, "load", lambda engine: calls.append(1) or load(engine))
    return calls


def test_a_new_target_threshold_or_file_name_loads_no_model(loads):
    scores(signs(["harbour"]))
    shutil.move("harbour.png", "renamed.png")
    manifest = jsonl("m.jsonl", [{"id": "renamed", "text": "harbour wall"}])
    assert scores(manifest, min=["word_acc=1"], word_similarity=90)["renamed"].word_acc == 50
    assert len(loads) == 1


def test_new_content_under_an_old_name_and_date_is_read_again():
    manifest = signs(["harbour"])
    scores(manifest)
    before = Path("harbour.png").stat()
    picture("garden").save("harbour.png")
    os.utime("harbour.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert scores(manifest)["harbour"].reading == "garden"


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-3], lambda b: b.replace(b"harbour", b"garbage")]
)
def test_a_corrupt_entry_is_read_again_and_mended(damage, loads):
    manifest = signs(["harbour"])
    first = scores(manifest)
    for path, _ in Cache(None).entries():
        path.write_bytes(damage(path.read_bytes()))
    assert scores(manifest) == first == scores(manifest)
    assert len(loads) == 2


def test_size_and_prune():
    scores(signs())
    (old, _), *rest = Cache(None).entries()
    os.utime(old, (0, 0))
    glyphgate("cache").exits(0, "6 observations")
    glyphgate("cache", "prune").exits(2).says("--days", "--keep-mb")
    glyphgate("cache", "prune", "--days=30").exits(0, "Removed 1 observation.")
    assert all(path.exists() for path, _ in rest)
    glyphgate("cache", "prune", "--keep-mb=0").exits(0, " 0 observations")


def test_a_cached_score_equals_a_fresh_one_and_any_edit_invalidates_it(monkeypatch):
    from glyphgate.scoring.scorer import Scorer

    counted, count = [], Scorer._count_text
    monkeypatch.setattr(Scorer, "_count_text", lambda *given: counted.append(count(*given)))
    first = scores(signs(["garden"]))
    shutil.rmtree("out")
    assert (scores("signs.jsonl"), len(counted)) == (first, 1)
    assert list(Path("out/media").iterdir())
    assert scores(jsonl("m.jsonl", [{"id": "garden", "text": "gordon"}]))["garden"].word_acc == 0
    assert scores("m.jsonl", word_similarity=50)["garden"].word_acc == 100
    monkeypatch.setattr("glyphgate.scoring.score_cache._code", lambda: "edited")
    assert (scores("signs.jsonl"), len(counted)) == (first, 4)
