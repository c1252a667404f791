"""`glyphgate prompts`: the requests of a suite, for those who generate elsewhere."""

import argparse
import json
import sys

from glyphgate.errors import GlyphgateError
from glyphgate.files import write
from glyphgate.generate.request import Request, request_for
from glyphgate.generate.store import stem_of
from glyphgate.options.flags import typed_options
from glyphgate.sample import Sample
from glyphgate.scoring.registry import takes_clips
from glyphgate.suite.load import load_suite
from glyphgate.suite.spec import SuiteSpec


def main(args: argparse.Namespace) -> int:
    """Write a line of JSON for each request, with the seed that `glyphgate run` would use."""
    suite = load_suite(SuiteSpec.here(args.suite, typed_options(args), "prompts"), generating=True)
    video = takes_clips(suite.settings.make_protocol())
    lines = []
    for sample in suite.samples:
        row = _row(sample, request_for(sample, suite.settings, video))
        lines.append(json.dumps(row, ensure_ascii=False, default=str) + "\n")
    content = "".join(lines)
    if not args.file:
        sys.stdout.buffer.write(content.encode())
    elif args.file.exists() and args.file.read_bytes() != content.encode():
        raise GlyphgateError(f"{args.file} exists and would be lost; choose another --out")
    else:
        write(args.file, content)
    return 0


def _row(sample: Sample, request: Request) -> dict[str, object]:
    row: dict[str, object] = {
        "id": sample.id,
        "prompt": request.prompt,
        "seed": request.seed,
        "output": stem_of(sample) + (".png" if request.frames == 1 else ".mp4"),
        "size": request.size,
        "length": request.frames,
        "text": [
            line.model_dump(exclude_none=True) if line.positioned or line.during else line.text
            for line in request.lines
        ],
        "subset": sample.subset,
        "camera": sample.camera,
        "source": sample.source and sample.source.absolute(),
        "old": sample.old,
        "new": sample.new,
    }
    if sample.source:
        del row["text"]
    for key, value in sample.extra.items():
        row.setdefault(key, value)
    return {key: value for key, value in row.items() if value is not None}
