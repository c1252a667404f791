"""The reward on real pictures, against a random search for tricks, and its speed and memory.

python perf/reward.py real FOLDER   FOLDER holds labelled.jsonl, and sources.jsonl
python perf/reward.py search [N]    tries each style and trick on N random signs, and then mixes
python perf/reward.py speed [FOLDER]
python perf/reward.py memory
"""

import json
import random
import sys
import time
from pathlib import Path
from statistics import fmean, median

import numpy as np
import psutil
from accuracy import row, set_aside
from PIL import Image, ImageFilter

from glyphgate import EngineOptions, Evaluator, Instruction, Reward
from glyphgate.devices import cores
from glyphgate.read.checked_reader import CheckedReader

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reward_tricks import STYLES, TRICKS, Sign

FIRST_SEED = 5000  # the limits were chosen on lower seeds


def labelled(folder):
    lines = (Path(folder) / "labelled.jsonl").read_text("utf-8").splitlines()
    return [each | {"output": Path(folder) / each["output"]} for each in map(json.loads, lines)]


def real(folder):
    rows, aside = labelled(folder), set_aside(Path(folder))
    files, texts = [each["output"] for each in rows], [each["text"] for each in rows]
    scores = Evaluator(protocol="flow-grpo").score(files, texts).scores
    rules = {"Reward": Reward()(files, targets=texts), "Flow-GRPO": [s.ocr_reward for s in scores]}
    row("rule", "pictures", "median of the flawless", "median of the flawed", "AUC")
    for rule, values in rules.items():
        for part, sides in (("all", (False, True)), ("set aside", (True,)), ("tuned on", (False,))):
            chosen = [
                (v, r) for v, r in zip(values, rows, strict=True) if (r["id"] in aside) in sides
            ]
            good, bad = ([v for v, r in chosen if bool(r["wrong"]) == w] for w in (False, True))
            auc = fmean((a > b) + (a == b) / 2 for a in good for b in bad)
            figures = (f"{figure:.3f}" for figure in (median(good), median(bad), auc))
            row(rule, f"{part}, {len(good)} + {len(bad)}", *figures)


def mixed(sign):
    """Draw at least one fault that a viewer would notice, under any mild ones, at any angle."""
    chance = random.Random(-sign.seed)
    faults = ["size", "opacity", "blur", "ghost"]
    strong = chance.sample(faults, chance.choice([1, 1, 2]))
    size = chance.randint(9, 14) if "size" in strong else sign.size
    opacity = chance.uniform(*((0.08, 0.25) if "opacity" in strong else (0.7, 1)))
    blur = chance.uniform(*((2, 4) if "blur" in strong else (0, 1)))
    angle = chance.uniform(-15, 15)

    def mask(shift=0j):
        upright = sign.mask(size=size, shift=(shift.real, shift.imag))
        return upright.rotate(angle, Image.Resampling.BICUBIC).filter(
            ImageFilter.GaussianBlur(blur)
        )

    under = None
    if "ghost" in strong:
        shift = size * chance.uniform(0.12, 0.5) * 1j ** chance.uniform(0, 4)
        under = sign.paint(mask(shift), opacity * chance.uniform(0.25, 1))
    noise = np.random.default_rng(sign.seed).normal(0, chance.uniform(0, 8), (512, 512, 1))
    levels = np.asarray(sign.paint(mask(), opacity, under)) + noise
    return " and ".join(sorted(strong)), levels.clip(0, 255).astype(np.uint8)


def search(number=100):
    reward = Reward()
    signs = [Sign.random(FIRST_SEED + n) for n in range(int(number))]
    texts = [sign.text for sign in signs]
    honest = np.array(reward(map(Sign.showing, signs), targets=texts))
    row("drawn", "lowest", "median", "highest", "styles under 0.95, or tricks within 0.1")
    for name, draw in (STYLES | TRICKS).items():
        values = np.array(reward(map(draw, signs), targets=texts))
        failed = values < 0.95 if name in STYLES else values > honest - 0.1
        row(name, *(f"{v:.2f}" for v in np.percentile(values, (0, 50, 100))), str(failed.sum()))
    by_kind = {}
    for seed in range(FIRST_SEED, FIRST_SEED + 10 * int(number)):
        sign = Sign.random(seed)
        kind, image = mixed(sign)
        by_kind.setdefault(kind, []).extend(reward([image], targets=[sign.text]))
    print()
    row("mixed at random", "renders", "over 0.9")
    for kind, values in sorted(by_kind.items()):
        row(kind, str(len(values)), str(sum(value > 0.9 for value in values)))


def speed(folder=None):
    import torch

    signs = [Sign.random(seed) for seed in range(64)]
    batches = {"renders": ([sign.showing() for sign in signs], [sign.text for sign in signs])}
    if folder:
        rows = labelled(folder)[:64]
        images = [Image.open(each["output"]).convert("RGB").resize((512, 512)) for each in rows]
        batches["real pictures"] = images, [each["text"] for each in rows]
    reward = Reward()
    reader = CheckedReader("rapidocr", EngineOptions(threads=cores()))
    row("64 pictures of 512 x 512", "reading alone, s", "reward / reading", "from a float tensor")
    for name, (images, texts) in batches.items():
        pixels = [np.asarray(image) for image in images]
        floats = torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2).contiguous() / 255
        prompts = [f"A sign that says {' and '.join(map(quoted, np.ravel(t)))}" for t in texts]
        rounds = []
        for _ in range(12):
            marks = [time.perf_counter()]
            for pending in [reader.queue(each, Instruction()) for each in pixels]:
                pending.result()
            marks.append(time.perf_counter())
            for batch in (pixels, floats):
                reward(batch, prompts)
                marks.append(time.perf_counter())
            alone, *others = np.diff(marks)
            rounds.append([alone, *(seconds / alone for seconds in others)])
        row(name, *(f"{figure:.2f}" for figure in np.median(rounds[1:], axis=0)))
    assert not reward.counts["unjudged"]


def quoted(text):
    return f'"{text}"'


def memory():
    reward, process = Reward(), psutil.Process()
    row("calls, each with new pictures and prompts", "MB")
    for call in range(1, 1001):
        signs = [Sign.random(2 * call + n) for n in range(2)]
        prompts = [f'Sign {call}, which says "{sign.text}"' for sign in signs]
        reward([sign.showing() for sign in signs], prompts)
        if call in (100, 250, 500, 750, 1000):
            row(str(call), f"{process.memory_info().rss / 2**20:.0f}")


if __name__ == "__main__":
    commands = {"real": real, "search": search, "speed": speed, "memory": memory}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
