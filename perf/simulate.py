"""How often the paired test and --stop-early raise an alarm, on a simulated model.

python perf/simulate.py [RE-ROLLS]

A prompt has 5 to 60 words and a difficulty drawn from Beta(4, 2). Each output has its own rate,
drawn around that with a standard deviation of about 17 points, and its words are right at that
rate. Of the wrong words, about half are near misses, which `word_acc` forgives and `spelling` does
not, and up to five stray words are added. A drop scales every rate down. Both runs are rolled anew
each time, and held to the default gates. For `verbatim`, a prompt has a line for every four
words, and one right line in ten is out of order. For `gibberish`, half the stray words are junk.
"""

import sys
from statistics import median

import numpy as np

from glyphgate.protocols.textatlas import TextAtlas
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.compare import compare
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.sequential import SequentialTest

CATALOG, COLUMNS = (
    TextAtlas().catalog,
    ["spelling", "extra_text", "verbatim", "gibberish", "word_acc"],
)
PAIRED = Gating(baseline_test="paired")
EARLY = Gating(baseline_test="paired", level=PAIRED.level / 2)  # as under --stop-early


def pairs(samples, drop, rolls):
    chance = np.random.default_rng([samples, drop])
    other = np.random.default_rng([samples, drop, 1])  # for `verbatim` and `gibberish`
    words, ease = chance.integers(5, 61, samples), chance.beta(4, 2, samples)

    def roll(points):
        rates = chance.beta(6 * ease, 6 * (1 - ease))
        right = chance.binomial(words, rates * (1 - points / 100 / np.average(ease, weights=words)))
        near = chance.binomial(words - right, chance.beta(2, 2, samples))
        stray = chance.integers(0, 6, samples)
        extra = near + stray
        one = np.ones(samples)
        lines = words // 4
        as_written = other.binomial(lines, 0.9 * (right / words) ** 4) / lines
        shares = right / words, one, extra / (right + extra + 1e-9), one, as_written, one
        junk = other.binomial(stray, 0.5) / (right + extra + 1e-9)
        counts = np.column_stack([*shares, junk, one, right + near, words])
        totals = counts.sum(axis=0)
        return Baseline(
            signature={"protocol": "textatlas"},
            primary="word_acc",
            catalog=CATALOG,
            metrics=dict(zip(COLUMNS, 100 * totals[::2] / totals[1::2], strict=True)),
            subsets={},
            columns=COLUMNS,
            tallies=[
                Tally(id=str(n), counts=dict(zip(COLUMNS, row, strict=True)))
                for n, row in enumerate(counts.reshape(samples, -1, 2).tolist())
            ],
        )

    for _ in range(rolls):
        yield roll(0), roll(drop)


def alarms(samples, drop, rolls, **settings):
    gating = Gating(baseline_test="paired", **settings)
    results = (compare(*pair, gating).outcome() for pair in pairs(samples, drop, rolls))
    return sum(result == "failed" for result in results) / rolls


def stops(samples, drop, rolls):
    """After how many samples each run was stopped; infinity for one that was not."""
    found = []
    for old, new in pairs(samples, drop, rolls):
        test = SequentialTest(old, EARLY)
        found.append(next((n for n, tally in enumerate(new.tallies, 1) if test.add(tally)), np.inf))
    return found


if __name__ == "__main__":
    rolls = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| samples | true drop | paired test fails | stops early | after a median of |")
    print("|--:|--:|--:|--:|--:|")
    for samples in (90, 1000):
        for drop in (0, 5, 10):
            after = stops(samples, drop, rolls)
            middle = f"{median(after):.0f}" if np.isfinite(median(after)) else ""
            shares = f"{alarms(samples, drop, rolls):.1%} | {np.isfinite(after).mean():.1%}"
            print(f"| {samples:,} | {drop} | {shares} | {middle} |", flush=True)
    print("\n| prompts | false alarms at level 0.05 | at 0.001 |\n|--:|--:|--:|")
    for samples in (5, 6, 8, 12):
        rates = (f"{alarms(samples, 0, 8 * rolls, level=level):.2%}" for level in (0.05, 0.001))
        print(f"| {samples} | {' | '.join(rates)} |", flush=True)
