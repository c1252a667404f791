"""The Python API, with the real reader."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import tee
from pathlib import Path

import numpy as np
import pytest
from support import WORDS, assert_says, figures, glyphgate, jsonl, picture, report, rows, run

from glyphgate import Evaluator, GlyphgateError, load_samples

TEXTS = WORDS[:6]
DRAWN = [*TEXTS[:4], "bridgo", "meadow x7q"]
IMAGES = [picture(text) for text in DRAWN]
SUBSETS = list("aabbab")


@pytest.fixture(scope="module")
def evaluator(tmp_path_factory):
    with Evaluator(cache=tmp_path_factory.mktemp("cache")) as made:
        yield made


@pytest.fixture(scope="module")
def whole(evaluator):
    return evaluator.score(IMAGES, TEXTS, subsets=SUBSETS)


def test_the_evaluator_gives_the_same_numbers_as_the_command(whole):
    for number, image in enumerate(IMAGES):
        image.save(f"{number}.png")
    samples = ({"id": n, "text": TEXTS[n], "subset": SUBSETS[n]} for n in range(6))
    run(jsonl("m.jsonl", samples)).exits(0)
    assert (whole.metrics, whole.signature) == (report()["metrics"], report()["signature"])
    assert [score.metrics for score in whole.scores] == [row["metrics"] for row in rows().values()]
    assert whole.spelling == whole.metrics["spelling"] == pytest.approx(500 / 6)
    assert whole.scores[4].reading == "bridgo"
    whole.save("saved")
    assert figures("saved") == figures()


def tensor(dtype):
    torch = pytest.importorskip("torch")
    batch = torch.tensor(np.array(IMAGES[:2])).permute(0, 3, 1, 2)
    return batch if dtype == "uint8" else (batch / 255).to(getattr(torch, dtype)).requires_grad_()


FORMS = {
    "arrays": lambda: [np.asarray(image) for image in IMAGES[:2]],
    "one array": lambda: np.array(IMAGES[:2]) / 255,
    "grey": lambda: (image.convert("L") for image in IMAGES[:2]),
    "paths": lambda: [IMAGES[0].save("a.png") or "a.png", IMAGES[1].save("b.bmp") or Path("b.bmp")],
    "bytes tensor": lambda: tensor("uint8"),
    "float tensor": lambda: tensor("float32"),
    "list of bfloat16": lambda: list(tensor("bfloat16")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_images(evaluator, form):
    assert [s.reading for s in evaluator.score(FORMS[form](), TEXTS[:2]).scores] == TEXTS[:2]


def test_one_image_with_one_text(evaluator):
    assert evaluator.score(np.asarray(IMAGES[0]), "harbour", prompts="a sign").spelling == 100


def test_clips_with_positions():
    clip = [picture("GARDEN"), picture("GARDEN"), picture("GORDON")]
    lines = [{"text": "GARDEN", "box": [60, 20, 260, 76]}]
    found = Evaluator(protocol="text-animator").score([clip, np.array(clip)], [lines, lines])
    assert (found.sen_acc, found.spelling) == pytest.approx((2 / 3, 200 / 3))
    assert found.scores[1].lines[0].collapse == 2
    assert "positions" in found.not_measured["extra_text"]


def test_batches_add_up_and_pickle(evaluator, whole):
    cuts = slice(0, 1), slice(1, 4), slice(4, 6)
    parts = [evaluator.score(IMAGES[cut], TEXTS[cut], subsets=SUBSETS[cut]) for cut in cuts]
    gathered = pickle.loads(pickle.dumps(parts))
    assert sum(gathered) == parts[0] + parts[1] + parts[2] == parts[0].merge(*parts[1:]) == whole
    assert parts[1].scores[0].id == "0"  # the parts stay as they were


def test_reports_of_ranks_merge_in_any_order_but_a_sample_cannot_repeat(evaluator):
    ranks = [evaluator.score(IMAGES[n::2], TEXTS[n::2], ids=TEXTS[n::2]) for n in (1, 0)]
    one, both = evaluator.score(IMAGES, TEXTS, ids=TEXTS), sum(ranks)
    assert (both.metrics, both.intervals, both.signature) == (
        one.metrics,
        one.intervals,
        one.signature,
    )
    with pytest.raises(GlyphgateError, match=r"sample 6 .*id 'garden'.*sample 0"):
        both + ranks[0]
    with pytest.raises(GlyphgateError, match=r"word_similarity .*80.*20"):
        both + Evaluator(word_similarity=20).score(IMAGES[0], "a")


@pytest.mark.full
def test_merged_distances_equal_those_of_one_call_and_of_the_command():
    pytest.importorskip("torch")
    try:
        evaluator = Evaluator(metrics="dino")
    except GlyphgateError as error:
        pytest.skip(f"no real weights: {error}")
    real = [picture(text, ink="navy", background="wheat") for text in TEXTS[:4]]
    one = evaluator.score(IMAGES[:4], TEXTS[:4], references=real)
    parts = [
        evaluator.score(IMAGES[n : n + 1], TEXTS[n : n + 1], references=real[n : n + 1])
        for n in range(4)
    ]
    assert sum(pickle.loads(pickle.dumps(parts))).metrics == one.metrics
    for n in range(4):
        IMAGES[n].save(f"{n}.png")
        real[n].save(f"real{n}.png")
    samples = ({"id": n, "text": TEXTS[n], "reference": f"real{n}.png"} for n in range(4))
    glyphgate("run", jsonl("m.jsonl", samples), "--metrics=dino", "--out=out").exits(0)
    assert one.metrics == pytest.approx(report()["metrics"], abs=1e-9)
    assert one.fd_dino > 0


def test_thresholds_baselines_and_run_folders(evaluator, whole):
    assert whole.judge(min={"spelling": 80}, max={"*.extra_text": 40})
    assert_says(str(whole.judge(min={"spelling": 90})), "FAILED:", "spelling", "83.33", "90")
    assert (whole.judge().result, bool(whole.judge())) == ("not judged", False)
    whole.save_baseline("b.json")
    worse = evaluator.score([picture("xq")] * 6, TEXTS, subsets=SUBSETS)
    assert whole.judge(baseline="b.json", strict=True).passed
    assert worse.judge(baseline="b.json", baseline_test="paired").exit_code == 1
    for gates, message in (
        ({"tolerance": {"cer": 0.1}}, "no baseline.*tolerance cer"),
        ({"min": {"spelling": 0.8}}, "spelling=80"),
        ({"max": {"fid": 1}}, "fid.*measured"),
        ({"mn": 1}, "'mn'.*'min'"),
    ):
        with pytest.raises(GlyphgateError, match=message):
            whole.judge(**gates)

    whole.save("old")
    assert not worse.save("new", min={"spelling": 50})
    assert report("new")["verdict"] == "failed"
    glyphgate("compare", "old", "new", "--out=both").exits(1)
    assert len(list(Path("both/media").iterdir())) == 7


def test_a_benchmarks_samples():
    samples = load_samples("signs90", limit=2)
    assert Evaluator("signs90", limit=2).samples == samples
    blank = [[np.full((256, 384, 3), 255, np.uint8)] * 2] * 2
    found = pickle.loads(pickle.dumps(Evaluator("signs90", limit=2))).score(blank, samples)
    assert (found.protocol, found.sen_acc) == ("text-animator", 0)
    assert [(s.id, s.subset) for s in found.scores] == [(s.id, s.subset) for s in samples]


GOOD = np.asarray(IMAGES[0]) / 255


@pytest.mark.parametrize(
    ("images", "texts", "more", "message"),
    [
        ([GOOD] * 2, ["a"], {}, "2 images.*1 text.*sample 1"),
        ([GOOD] * 2, "ab", {}, "2 images.*1 text"),
        ([GOOD], ["a"], {"prompts": ["a", "b"]}, "1 image.*2 prompts"),
        ([GOOD, GOOD * 2 - 1], ["a", "b"], {}, "sample 1: .*0 to 1.*-1 to 1"),
        ([GOOD, GOOD * np.nan], ["a", "b"], {}, "sample 1: .*NaN"),
        ([GOOD, None], ["a", "b"], {}, "sample 1: .*not NoneType"),
        ([GOOD, "absent.png"], ["a", "b"], {}, "sample 1: cannot read absent.png"),
        ([GOOD, [GOOD, GOOD]], ["a", "b"], {}, "sample 1: .*is a clip.*text-animator"),
        ([GOOD, GOOD], ["a", None], {}, "sample 1.*string"),
        ([GOOD, GOOD], ["a", "b"], {"ids": [7, 7]}, "sample 1 .*id '7'.*sample 0"),
        (GOOD, ["a"] * 96, {}, "images .*each sample.*in a list"),
        ([], [], {}, "no images"),
    ],
)
def test_bad_input_is_named(evaluator, images, texts, more, message):
    with pytest.raises(GlyphgateError, match=message):
        evaluator.score(images, texts, **more)


@pytest.mark.parametrize(
    "settings", [{"generator": "synthetic"}, {"metric": "text"}, {"frames": 3}]
)
def test_a_setting_that_would_do_nothing_is_refused(settings):
    with pytest.raises(GlyphgateError, match=next(iter(settings))):
        Evaluator(**settings)


def test_threads_share_one_evaluator(whole):
    with ThreadPoolExecutor(3) as pool:
        shared = pool.submit(Evaluator).result()
        found = pool.map(lambda n: shared.score(IMAGES[n], TEXTS[n]).scores[0].reading, range(6))
        assert list(found) == DRAWN


GUEST = """
import json, os, random, signal, sys
import cv2, numpy as np, torch
from PIL import Image

def state():
    return repr([
        [signal.getsignal(kind) for kind in signal.valid_signals()],
        random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist(),
        cv2.getNumThreads(), torch.get_num_threads(), torch.get_default_dtype(),
        torch.is_grad_enabled(), torch.get_float32_matmul_precision(),
    ])

def note(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        written.append(str(arguments[0]))

import glyphgate, transformers.models.dinov2.modeling_dinov2, torchvision
cv2.setNumThreads(3), torch.set_num_threads(3), torch.set_float32_matmul_precision("medium")
torch.set_default_dtype(torch.float64)
before, written, image = state(), [], Image.open("a.png")
sys.addaudithook(note)
evaluator = glyphgate.Evaluator(metrics="text,dino")
with torch.autocast("cpu"):
    images = [image, image.rotate(5)]
    found = evaluator.score(images, ["harbour"] * 2, references=[image, image.rotate(9)])
print(json.dumps([state() == before, written, "pytest" in sys.modules, found.spelling]))
"""


def test_it_leaves_the_callers_process_alone():
    pytest.importorskip("torch")
    try:
        Evaluator(metrics="dino")
    except GlyphgateError as error:
        pytest.skip(f"no real weights: {error}")
    IMAGES[0].save("a.png")
    printed = subprocess.check_output([sys.executable, "-B", "-c", GUEST], text=True)
    assert json.loads(printed) == [True, [], False, 100]
    assert not Path("cache").exists()


@pytest.mark.parametrize("length", [3, 4])
def test_clips_with_channels_first_are_scored_rightly_once_their_layout_is_named(length):
    evaluator = Evaluator(protocol="text-animator")
    frames = np.stack([picture("garden")] * (length - 1) + [picture("xyzzy")])
    clip, expected = frames.transpose(3, 0, 1, 2), evaluator.score([frames], ["garden"]).metrics
    assert expected["spelling"] == pytest.approx(100 - 100 / length)
    for given, layout in (([clip], "CTHW"), (clip[None], "NCTHW"), (clip[None], "bcfhw")):
        with pytest.raises(GlyphgateError, match=r"sample 0: .*could be .*layout="):
            evaluator.score(given, ["garden"])
        assert evaluator.score(given, ["garden"], layout=layout).metrics == expected
    assert evaluator.score(clip, "garden", layout="CTHW").metrics == expected
    with pytest.raises(GlyphgateError, match=r"could be.*RGB picture.*layout="):
        evaluator.score([frames[-3:, :, :, 0]], ["garden"])
    for wrong in ("THWC", "CHW", "CTHX"):
        with pytest.raises(GlyphgateError, match="layout"):
            evaluator.score([clip], ["garden"], layout=wrong)


def test_a_grey_batch_is_not_mistaken_for_a_colour_picture(evaluator):
    greys = np.stack([image.convert("L") for image in IMAGES[:4]])
    for size in (3, 4):
        with pytest.raises(GlyphgateError, match=rf"colour picture.*{size} grey.*NHW"):
            evaluator.score(greys[:size], TEXTS[:size])
        assert evaluator.score(greys[:size], TEXTS[:size], layout="NHW").spelling == 100
    assert evaluator.score(greys[:2], TEXTS[:2]).spelling == 100


def test_an_iterator_may_reuse_its_buffer(evaluator):
    def filled(buffer, contents):
        for content in contents:
            buffer[:] = content
            yield buffer

    images = filled(np.array(IMAGES[0]), map(np.asarray, IMAGES[:3]))
    texts = filled([], ([text] for text in TEXTS[:3]))
    found = evaluator.score(images, texts)
    assert [(s.text, s.reading) for s in found.scores] == [(text, text) for text in TEXTS[:3]]


def test_images_and_texts_may_come_from_one_iterator(evaluator):
    def pairs(buffer):
        for image, text in zip(IMAGES[:3], TEXTS, strict=False):
            buffer[:] = np.asarray(image)
            yield buffer, text

    one, other = tee(pairs(np.array(IMAGES[0])))
    assert evaluator.score((x for x, _ in one), (y for _, y in other)).spelling == 100


def test_an_array_of_paths(evaluator):
    IMAGES[0].save("a.png")
    assert evaluator.score(np.array(["a.png"] * 2), TEXTS[:1] * 2).spelling == 100


def test_an_iterator_that_reuses_its_file_is_refused():
    def files():
        for image in IMAGES[:2]:
            image.save("a.png")
            yield "a.png"

    with pytest.raises(GlyphgateError, match=r"sample 0: a\.png .*changed"):
        Evaluator().score(files(), TEXTS[:2])


def test_a_tilde_is_the_home_folder(evaluator, whole, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").resolve()))
    whole.save("~/run")
    whole.save_baseline("~/base.json")
    IMAGES[0].save("home/a.png")
    assert evaluator.score(["~/a.png"], TEXTS[:1]).spelling == 100
    glyphgate("compare", "~/base.json", "~/run", "--out=~/compared").exits(0)
    assert {"run", "base.json", "compared"} <= {path.name for path in Path("home").iterdir()}
    assert not Path("~").exists()


FORKING = """
import gc, os, signal, sys, threading
from PIL import Image
from glyphgate import Evaluator
from glyphgate.read.ppocr.search import search

evaluator, page = Evaluator(), Image.open("a.png")
inside, forked, find = threading.Event(), threading.Event(), search.Ink.__init__

def slowly(*given):
    inside.set()
    forked.wait()
    find(*given)

def fork_and_score():
    child = os.fork()
    forked.set()
    if not child:
        signal.alarm(60)
        right = evaluator.score([page], ["harbour"]).spelling == 100
        gc.collect()
        sys.exit(0 if right else 1)
    assert os.waitpid(child, 0)[1] == 0

search.Ink.__init__ = slowly
scoring = threading.Thread(target=evaluator.score, args=([page], ["harbour"]))
scoring.start()
assert inside.wait(60)
fork_and_score()
scoring.join()
fork_and_score()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_scores_whether_or_not_its_parent_was_scoring():
    IMAGES[0].save("a.png")
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=200)


def test_a_partial_report_does_not_replace_a_full_baseline(evaluator, whole):
    whole.save_baseline("b.json")
    with pytest.raises(GlyphgateError, match=r"5 samples.*b\.json.*delete"):
        evaluator.score(IMAGES[:1], TEXTS[:1]).save_baseline("b.json")
    assert whole.judge(baseline="b.json")


@pytest.mark.full
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_an_evaluator_on_torch_may_be_sent_to_a_forked_pool():
    pytest.importorskip("onnx")
    IMAGES[0].save("a.png")
    program = """
import multiprocessing, glyphgate
def work(evaluator):
    return evaluator.score(["a.png"], ["harbour"]).spelling
evaluator = glyphgate.Evaluator(runtime="torch")
work(evaluator)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(work, [evaluator]).get(100) == 100
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=200)
