"""Text that the reader cannot spell is refused, and each way out works."""

import hashlib
import shutil
from pathlib import Path

import pytest
from drawing import page, sprite
from support import assert_says, jsonl, picture, report, run, scores, serving, suite

from glyphgate import Evaluator, GlyphgateError
from glyphgate.cache import NoCache
from glyphgate.observe.models import Models
from glyphgate.read import languages
from glyphgate.scoring.readable import unreadable

FOREIGN = {
    "Cyrillic": "Горячий чай",
    "Hangul": "따뜻한 차",
    "Arabic": "شاي ساخن",
    "Thai": "ชาร้อน",
    "Devanagari": "गरम चाय",
    "Greek": "Ζεστό τσάι",
    "Vietnamese": "Trà nóng buổi tối",
}


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator()


@pytest.mark.parametrize("script", FOREIGN)
def test_a_script_that_the_reader_lacks_is_refused_and_not_scored_as_zero(script, evaluator):
    with pytest.raises(GlyphgateError, match=rf"lacks {script}.*--ocr-language.*--skip-unreadable"):
        evaluator.score([picture("")], [FOREIGN[script]])


def test_a_currency_sign_that_is_listed_but_never_read_is_refused_too(evaluator):
    with pytest.raises(GlyphgateError, match="lacks currency signs"):
        evaluator.score([picture("")], ["₩5,000"])
    assert evaluator.score([picture("")], ["$5 €6 £7 ¥8"]).spelling == 0


def test_a_few_unreadable_characters_only_give_a_note(evaluator):
    text = "The ferry to the old town of Ζάκυνθος leaves from this pier every morning at nine"
    assert_says(
        evaluator.score([picture("")], [text]).notes[0], "rapidocr", "cannot read", "misses"
    )


def test_an_unreadable_script_is_found_before_generating_and_may_be_skipped():
    jsonl("m.jsonl", [{"id": "a", "text": "garden"}, {"id": "b", "text": FOREIGN["Cyrillic"]}])
    options = "--generator=synthetic", "--outputs=made", "--size=320x96", "--min=spelling=100"
    run("m.jsonl", *options).exits(2).says("b: rapidocr", "Cyrillic", "--skip-unreadable")
    assert not Path("made").exists()
    done = run("m.jsonl", *options, "--skip-unreadable").exits(0)
    assert_says(done.last, "1 sample", "--skip-unreadable")


@pytest.fixture
def published(monkeypatch):
    """The shipped recogniser stands in for the Korean one, on a server on loopback."""
    content = next((languages.RAPIDOCR / "models").glob("*rec*.onnx")).read_bytes()
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    with serving(lambda _: (200, {}, server.content)) as server:
        server.content = content
        entry = f"{server.url}/korean_rec.onnx", hashlib.sha256(content).hexdigest()
        monkeypatch.setattr(languages, "published", lambda name: {"korean": entry}[name])
        picture("garden").save("a.png")
        yield server


def test_a_samples_lang_fetches_its_recogniser_once(published):
    picture("market").save("b.png")
    jsonl("m.jsonl", [{"id": "a", "text": "garden", "lang": "ko"}, {"id": "b", "text": "market"}])
    for settings in ({}, {"ocr_language": "ko"}):
        assert [score.spelling for score in scores("m.jsonl", **settings).values()] == [100, 100]
    assert [request.path for request in published.asked] == ["/korean_rec.onnx"]


def test_a_download_with_another_hash_is_not_kept(published):
    published.content = published.content[:-1]
    jsonl("m.jsonl", [{"id": "a", "text": "garden"}])
    with pytest.raises(GlyphgateError, match="wrong checksum"):
        scores("m.jsonl", ocr_language="ko")
    assert not list(Path("cache").rglob("*.onnx"))


@pytest.mark.parametrize("name", languages.RECOGNISERS)
def test_rapidocr_lists_each_recogniser(name):
    url, checksum = languages.published(name)
    assert (url[:8], len(checksum)) == ("https://", 64)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not installed")
def test_tesseract_reads_each_sample_in_its_own_language():
    texts = {"ru": FOREIGN["Cyrillic"], "el": FOREIGN["Greek"], "en": "Hot tea"}
    for lang, text in texts.items():
        page((sprite(text, 48), (320, 80)), size=(640, 160)).save(f"{lang}.png")
    jsonl("m.jsonl", ({"id": lang, "lang": lang, "text": text} for lang, text in texts.items()))
    run("m.jsonl", "--ocr=tesseract", "--min=spelling=100").exits(0, "PASSED")
    assert set(report()["signature"]["text"]["languages"]) == {"ru", "el"}
    run("m.jsonl", "--ocr=tesseract", "--ocr-language=hy").exits(2, "install tesseract-ocr-hye")


def test_all_of_textatlas_can_be_read(real_data):
    loaded = suite(real_data / "data/textatlas")
    assert len(loaded.samples) == 4000
    assert not unreadable(loaded.samples, Models(loaded.settings, NoCache()))
