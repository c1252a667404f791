"""`glyphgate prompts`: the requests of a suite, for those who generate elsewhere."""

import argparse
import json
import sys

from glyphgate.errors import GlyphgateError
from glyphgate.files import write
from glyphgate.generate.request import request_for
from glyphgate.generate.store import stem_of
from glyphgate.options.flags import typed_options
from glyphgate.scoring.registry import takes_clips
from glyphgate.suite.load import load_suite
from glyphgate.suite.spec import SuiteSpec


def main(args: argparse.Namespace) -> int:
    """The seeds are those that `glyphgate run` would give a generator."""
    suite = load_suite(SuiteSpec.here(args.suite, typed_options(args), "prompts"), generating=True)
    video, lines = takes_clips(suite.settings.make_protocol()), []
    for sample in suite.samples:
        request = request_for(sample, suite.settings, video)
        row = {
            "id": sample.id,
            "prompt": request.prompt,
            "seed": request.seed,
            "output": stem_of(sample) + (".png" if request.frames == 1 else ".mp4"),
            "size": request.size,
            "length": request.frames,
            "text": [
                one.model_dump(exclude_none=True) if one.positioned else one.text
                for one in request.lines
            ],
            "subset": sample.subset,
            "camera": sample.camera,
        }
        row = {key: value for key, value in (row | sample.extra | row).items() if value is not None}
        lines.append(json.dumps(row, ensure_ascii=False, default=str) + "\n")
    if not args.file:
        sys.stdout.buffer.write("".join(lines).encode())
    elif args.file.exists() and args.file.read_bytes() != "".join(lines).encode():
        raise GlyphgateError(f"{args.file} exists and would be lost; choose another --out")
    else:
        write(args.file, "".join(lines))
    return 0
