"""How well `legibility` tells a word with one mirrored letter from the same word drawn rightly.

PYTHONPATH=tests python perf/legibility.py
"""

import random
from statistics import fmean

from drawing import with_mirrored
from workloads import WORDS

from glyphgate import Evaluator

if __name__ == "__main__":
    chance, pairs = random.Random(0), []
    for word in chance.sample([word.upper() for word in WORDS if 4 <= len(word) <= 9], 100):
        if places := [n for n, letter in enumerate(word) if letter in "BCDEFGJKLNPRSZ"]:
            pairs.append((word, chance.choice(places)))
    evaluator, words = Evaluator(), [word for word, _ in pairs]
    clean = evaluator.score([with_mirrored(word, None) for word in words], words).scores
    flawed = evaluator.score([with_mirrored(*pair) for pair in pairs], words).scores
    print("| words | number | mean legibility | under 99 | under 90 |\n|---|--:|--:|--:|--:|")
    for name, scores in {
        "Drawn rightly": clean,
        "With a mirrored letter": flawed,
        "Of those, read as the right word": [score for score in flawed if score.spelling == 100],
    }.items():
        found = [score.legibility for score in scores]
        under = " | ".join(f"{fmean(one < bound for one in found):.0%}" for bound in (99, 90))
        print(f"| {name} | {len(found)} | {fmean(found):.1f} | {under} |")
