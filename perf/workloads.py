"""Seeded inputs for the benchmarks. They are made once, and kept in the work folder."""

import json
import random
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import partial
from itertools import cycle

import numpy as np
from PIL import Image

from glyphgate import Line, Request, load_samples
from glyphgate.benchmarks import sources
from glyphgate.devices import cores
from glyphgate.generate.synthetic import render
from glyphgate.outputs.locate import OutputFolder

_TEXTS = [sample.text for sample in sources.load(["demo-pages"], {}, None).samples]
WORDS = sorted(set(re.findall(r"[A-Za-z]{2,}", " ".join(_TEXTS))))


def prose(seed, least, most):
    chance = random.Random(seed)
    return " ".join(chance.choices(WORDS, k=chance.randint(least, most)))


def page(text, seed, font_size, size=(1024, 1024)):
    lines, options = (Line(text=text),), {"font_size": font_size}
    request = Request(
        id="", prompt="", seed=seed, size=size, frames=1, lines=lines, options=options
    )
    return render(request)[0]


def dense_page(seed):
    """30 to 150 words in type of 22 to 32 pixels."""
    text = prose(seed, 30, 150)
    return page(text, seed, 22 + seed % 11), text


def small_page(seed):
    text = prose(seed, 100, 200)
    return page(text, seed, 10), text


def mixed_page(seed):
    """A large title above text of 10 pixels, which a coarse look alone would miss."""
    title, body = prose(seed, 2, 3), prose(seed + 1000, 3, 60)
    parts = page(title, seed, 64, (1024, 400)), page(body, seed, 10, (1024, 624))
    return np.vstack(parts), f"{title} {body}"


def _manifest(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def pages(folder, number):
    if not (manifest := folder / "pages.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(cores()) as pool:
            _manifest(manifest, pool.map(partial(_saved_page, folder), range(number)))
    return manifest


def _saved_page(folder, seed):
    pixels, text = dense_page(seed)
    Image.fromarray(pixels).save(folder / f"{seed}.png")
    return {"id": str(seed), "text": text}


def clips(folder, number, as_frames=False):
    """`signs90` as H.264, or as folders of JPEG frames, which need no `av`.

    Grain makes every frame differ, so no reading can be reused.
    """
    free, placed = folder / "free.jsonl", folder / "placed.jsonl"
    if not placed.exists():
        folder.mkdir(parents=True, exist_ok=True)
        signs = sources.load(["signs90"], {}, None).samples
        step = max(1, len(signs) // number)
        samples = [signs[n * step % len(signs)] for n in range(number)]
        with ProcessPoolExecutor(cores()) as pool:
            list(pool.map(partial(_save_clip, folder, as_frames), range(number), samples))
        _manifest(free, ({"id": n, "text": s.texts} for n, s in enumerate(samples)))
        lines = ([line.model_dump() for line in sample.lines] for sample in samples)
        _manifest(placed, ({"id": n, "text": own} for n, own in enumerate(lines)))
    return free, placed


def _save_clip(folder, as_frames, seed, sample):
    fields = {"size": sample.size, "lines": sample.lines, "camera": sample.camera}
    frames = render(Request(id=sample.id, prompt="", seed=seed, frames=16, **fields))
    grain = np.random.default_rng(seed).normal(0, 3, (16, *frames[0].shape))
    frames = np.clip(frames + grain, 0, 255).astype(np.uint8)
    if as_frames:
        (folder / str(seed)).mkdir(exist_ok=True)
        for number, pixels in enumerate(frames):
            Image.fromarray(pixels).save(folder / f"{seed}/{number}.jpg", quality=92)
    else:
        _encode(folder / f"{seed}.mp4", frames)


def _encode(path, frames):
    import av  # the other workloads do without it

    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", Fraction(8), {"crf": "18"})
        stream.height, stream.width = frames[0].shape[:2]
        for frame in (*(av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in frames), None):
            container.mux(stream.encode(frame))


def copies(folder, manifest, number):
    """A manifest's pictures over and over. Bytes after each file's end keep the cache out of it."""
    samples, pictures = load_samples(manifest), OutputFolder(manifest.parent)
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for n, sample in zip(range(number), cycle(samples)):
        file = pictures.find(sample)
        (folder / f"{n}{file.suffix}").write_bytes(file.read_bytes() + str(n).encode())
        rows.append({"id": n, "text": sample.texts, "output": f"{n}{file.suffix}"})
    return _manifest(folder / "copies.jsonl", rows)


def spread(folder, manifest, number):
    """Copies of `number` of a manifest's pictures, taken at even steps."""
    samples, pictures = load_samples(manifest), OutputFolder(manifest.parent)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    rows = []
    for n in range(number):
        sample = samples[n * len(samples) // number]
        file = pictures.find(sample)
        shutil.copyfile(file, folder / f"{n}{file.suffix}")
        rows.append({"id": n, "text": sample.texts})
    return _manifest(folder / "spread.jsonl", rows)


def first(manifest, number):
    """A manifest of the first samples of another."""
    lines = manifest.read_text().splitlines(keepends=True)[:number]
    (part := manifest.with_stem(f"first{number}")).write_text("".join(lines))
    return part


def many(folder, number, distinct=50):
    """Samples with a file each. The pictures repeat, so that the cache is warmed in a moment."""
    if not (manifest := folder / "many.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        texts = [_saved_page(folder, seed)["text"] for seed in range(distinct)]
        for n in range(distinct, number):
            (folder / f"{n}.png").hardlink_to(folder / f"{n % distinct}.png")
        # Each target has words of its own that the picture lacks.
        targets = (f"{texts[n % distinct]} {prose(n + distinct, 1, 10)}" for n in range(number))
        _manifest(manifest, ({"id": str(n), "text": text} for n, text in enumerate(targets)))
    return manifest


def worse(folder, number, distinct=50):
    """Outputs for `many` from a model that drops two words of every page, so all samples move."""
    if not folder.exists():
        folder.mkdir()
        for n in range(distinct):
            text = dense_page(n)[1].split(maxsplit=2)[2]
            Image.fromarray(page(text, n, 24)).save(folder / f"{n}.png")
        for n in range(distinct, number):
            (folder / f"{n}.png").hardlink_to(folder / f"{n % distinct}.png")
    return folder
