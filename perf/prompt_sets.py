"""How often the target that is found in a prompt is the one that its data set gives.

    python perf/prompt_sets.py DATA

DATA is the folder of real data, with `real/` and `benchmarks/`.
"""

import ast
import csv
import hashlib
import json
import sys
from collections import Counter
from pathlib import Path

from glyphgate.metrics import spelling
from glyphgate.prompts.errors import NoTargetError
from glyphgate.prompts.target import find_target


def json_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def labelled_prompts(data):
    """Each set's pairs of a prompt and its lines."""
    benchmarks = data / "benchmarks"
    real = [row for row in json_lines(data / "real/labelled.jsonl") if row.get("prompt")]
    long = [row for path in sorted(benchmarks.glob("longtext/*.jsonl")) for row in json_lines(path)]
    oneig = []
    for path in sorted(benchmarks.glob("oneig/*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            oneig += csv.DictReader(file)
    cvtg = [
        row["prompt"]
        for path in sorted(benchmarks.glob("cvtg/*/*.json"))
        for row in json.loads(path.read_text("utf-8"))["data_list"]
    ]
    flow = (benchmarks / "flowgrpo/test.txt").read_text("utf-8").strip().split("\n")
    return {
        "real pictures": [(row["prompt"], row["text"]) for row in real],
        "LongText-Bench": [(row["prompt"], row["text"]) for row in long],
        "OneIG": [
            (row.get("prompt_en") or row["prompt_cn"], ast.literal_eval(row["text_content"]))
            for row in oneig
        ],
        "CVTG-2K": [(prompt, prompt.split("'")[1:-1:2]) for prompt in cvtg],
        "Flow-GRPO": [(prompt, prompt.split('"')[1:2]) for prompt in flow],
    }


def letters(text):
    return "".join(filter(str.isalnum, text))


def outcomes(pairs):
    """Count the targets that have just the labelled words, those that do not, and the refusals."""
    counts = Counter()
    for prompt, lines in pairs:
        try:
            found = " ".join(find_target(prompt).lines)
        except NoTargetError:
            counts["refused"] += 1
            continue
        labelled = " ".join(lines)
        # A label may break a line elsewhere than the prompt does, even inside a number.
        is_right = letters(found) == letters(labelled)
        is_right = is_right or spelling(found, labelled) == spelling(labelled, found) == 100
        counts["right" if is_right else "wrong"] += 1
    return counts


def is_set_aside(prompt):
    return hashlib.sha256(prompt.encode()).digest()[0] % 3 == 0


def main():
    print("| prompts | right | refused | another target | the same, of those set aside |")
    for name, pairs in labelled_prompts(Path(sys.argv[1])).items():
        whole = outcomes(pairs)
        aside = outcomes(pair for pair in pairs if is_set_aside(pair[0]))
        kinds = ("right", "refused", "wrong")
        cells = [*(str(whole[kind]) for kind in kinds), ", ".join(str(aside[k]) for k in kinds)]
        print(f"| {name}, {len(pairs):,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
