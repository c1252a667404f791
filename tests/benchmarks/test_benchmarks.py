import io
import json
from collections import Counter
from pathlib import Path

import pytest
from support import glyphgate, jsonl, picture, readings, scores, suite

from glyphgate import GlyphgateError
from glyphgate.benchmarks.textatlas import SUBSETS
from glyphgate.sample import identity


@pytest.fixture
def atlas(monkeypatch):
    """A local data set with TextAtlasEval's schema."""
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", Path("datasets").absolute())
    real = io.BytesIO()
    picture("real").save(real, "PNG")
    card = "---\nconfigs:\n"
    for subset in SUBSETS:
        columns = {
            "image": [{"bytes": real.getvalue(), "path": None}] * 2,
            "annotation": ["a sign"] * 2,
            "image_path": ["0000.png", "0001.png"],
            "raw_text": ["harbour", "garden"],
        }
        Path("atlas", subset).mkdir(parents=True)
        table = datasets.Dataset.from_dict(columns).cast_column("image", datasets.Image())
        table.to_parquet(f"atlas/{subset}/train.parquet")
        card += f"- config_name: {subset}\n  data_files: {subset}/train.parquet\n"
    Path("atlas/README.md").write_text(card + "---\n")
    return real.getvalue()


def test_textatlas_by_name(atlas):
    samples = suite("textatlas", dataset="atlas").samples
    assert Counter(sample.subset for sample in samples) == dict.fromkeys(SUBSETS, 2)
    assert (samples[1].id, samples[1].output) == ("cleantextsynth/0001", "cleantextsynth/0001.png")
    assert (samples[1].prompt, samples[1].reference()) == ("a sign", atlas)


def test_one_subset_is_scored_from_its_own_folder(atlas):
    for name in ("0000", "0001"):
        picture("harbour").save(f"{name}.png")
    found = scores("textatlas:styledtextsynth", dataset="atlas", outputs=".")
    assert [score.word_acc for score in found.values()] == [100, 0]


def test_a_misspelt_subset():
    with pytest.raises(GlyphgateError, match=r"'styledtextsyn'.*'styledtextsynth'"):
        suite("textatlas:styledtextsyn")


def test_the_authors_json_gives_ids_that_outlive_a_model():
    def load(model):
        row = {"original_image_path": "real/1.png", "prompt": "p", "raw_text": ["a ", "b"]}
        Path("m.json").write_text(json.dumps([{**row, "image_path": f"{model}/1.png"}]))
        return suite("m.json")

    (sample,) = load("old").samples
    assert (sample.id, sample.text, sample.output) == ("1", "a b", "old/1.png")
    assert sample.reference.match("real/1.png")
    assert identity(load("old").samples) == identity(load("new").samples)


def test_the_exported_json():
    Path("m.json").write_text('[{"id": "0007", "annotation": "p", "raw_text": "t"}]')
    (sample,) = suite("m.json").samples
    assert (sample.id, sample.prompt, sample.text) == ("0007", "p", "t")


@pytest.mark.full
def test_all_4000_real_rows_load_and_collect(real_data):
    done = glyphgate("run", real_data / "data/textatlas", "--", "--collect-only").exits(0)
    assert done.text.count("::test_sample[") == 4000


def anytext(number):
    polygon = [[60, 200], [450, 200], [450, 310], [60, 310]]
    notes = [
        {"polygon": polygon, "text": "GARDEN", "valid": True},
        {"polygon": polygon, "text": "invalid", "valid": False},
        {"polygon": [], "text": "nowhere", "valid": True},
    ]
    rows = [
        {"img_name": f"{n}.jpg", "caption": "A sign", "annotations": notes} for n in range(number)
    ]
    Path("any.json").write_text(json.dumps({"data_root": "/", "data_list": rows}))
    return "any.json"


def test_anytext_has_four_outputs_for_a_prompt():
    for number, text in enumerate(["GARDEN", "GARDEN", "GARDEM", "garden"]):
        picture(text, (256, 256)).save(f"0_{number}.jpg")
    found = scores(anytext(1))
    assert [score.sen_acc for score in found.values()] == [1, 1, 0, 0]
    assert {score.cluster for score in found.values()} == {"0"}
    assert "these texts are written on it" in found["0_0"].prompt


def test_laion90_is_a_seeded_choice():
    def ids(**settings):
        return [s.id for s in suite(f"laion90:{anytext(200)}", **settings).samples]

    assert len(ids()) == 90
    assert ids() == ids() != ids(seed=1)


def test_a_limit_does_not_depend_on_the_order_of_the_manifest():
    lines = readings(30).read_text().splitlines()
    backwards = jsonl("backwards.jsonl", map(json.loads, reversed(lines)))
    assert identity(suite("read.jsonl", limit=7).samples) == identity(
        suite(backwards, limit=7).samples
    )


def test_signs90():
    loaded = suite("signs90")
    assert (len(loaded.samples), loaded.settings.protocol) == (90, "text-animator")
    assert loaded.groups == ["digits", "long", "mixed case", "short"]
    assert {len(sample.lines) for sample in loaded.samples} == {1, 2, 3}
    for sample in loaded.samples:
        assert sample.camera
        assert all(line.box and line.text in sample.prompt for line in sample.lines)
