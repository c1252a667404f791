"""ViTeX-Bench (Chen et al. 2026): 157 clips in which one text is to be replaced by another."""

from collections import Counter

from glyphgate.benchmarks import manifest, published
from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.rows import Columns
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.read.alphabet import script_of
from glyphgate.sample import Sample, make_sample

_LANGUAGES = {"Han": "zh", "Kana": "ja", "Hangul": "ko", "Cyrillic": "ru"}


def _load(part: str, dataset: str | None) -> list[Sample]:
    if not dataset:
        raise GlyphgateError(
            "vitex is not downloaded automatically. Fetch its clips with: hf download "
            "ViTeX-Bench/ViTeX-Dataset --repo-type dataset --include 'eval/*' --local-dir vitex; "
            "then add --dataset vitex"
        )
    path = published.in_copy(
        dataset, "eval/parsed_records.json", "parsed_records.json", "pairs.jsonl"
    )
    samples = []
    for where, row in read_rows(path, Columns((), {})):
        source = row["source_text"]
        target = row["target_text"]
        extra = {"source_text": source, "lang": _language(max(source, target, key=len))}
        fields = {
            "id": row["id"],
            "text": target,
            # The authors publish no prompts, so this wording is ours.
            "prompt": f'Replace the text "{source}" with "{target}"',
            "extra": extra | manifest.clips_of(row, path.parent),
        }
        samples.append(make_sample(where, fields))
    return samples


def _language(text: str) -> str:
    """Guess a text's language from the script that most of its letters are in."""
    scripts = Counter(script_of(character) for character in text if character.isalpha())
    if not scripts:
        return "en"
    commonest, _ = scripts.most_common(1)[0]
    return _LANGUAGES.get(commonest, "en")


BENCHMARK = Benchmark(
    name="vitex",
    load=_load,
    protocol="vitex",
    defaults={"size": (1280, 720), "length": 120},
    prompts=157,
    languages="mostly Latin script; some Chinese, Japanese and Russian",
    licence="CC BY-NC 4.0",
)
