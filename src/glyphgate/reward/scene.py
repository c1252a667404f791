"""Judge whether a picture shows what its prompt describes, apart from the text.

CLIP reads, and would find bare text a good match for a prompt on its topic. So the writing is taken
out of the picture, and the target out of the prompt.
"""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from glyphgate.embed.embedder import Rows
from glyphgate.metrics.features import cosines
from glyphgate.observe.models import Models
from glyphgate.observe.observed import FrameText
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import cut
from glyphgate.sample import Sample

# The CLIP cosines that earn 0 and 1: about those of a blank, and of a real picture.
_UNRELATED, _FITTING = 0.21, 0.27


def scene_similarity(frames: Sequence[Rows], sample: Sample, models: Models) -> float:
    """Return a value from 0 to 1, as the mean over the frames' embeddings."""
    description = models.embedder("clip").text(_without_target(sample), models.cache)
    similarities = cosines(np.stack(frames), description.matrix)
    return float(np.interp(similarities, (_UNRELATED, _FITTING), (0, 1)).mean())


def without_writing(pixels: Pixels, frame: FrameText) -> Pixels:
    """Paint over each line with its own median colour, which is mostly that of its background."""
    painted = pixels.copy()
    for line in (*frame.read, *frame.unread):
        if line.polygon:
            outline = np.array(line.polygon, np.float32)
            colour = np.median(cut(pixels, outline)[::2, ::2], axis=(0, 1))
            cv2.fillPoly(painted, [outline.astype(np.int32)], colour.tolist())
    return painted


def _without_target(sample: Sample) -> str:
    prompt = sample.prompt or ""
    for line in sorted(filter(str.strip, sample.texts), key=len, reverse=True):
        words = r"\s+".join(map(re.escape, line.split()))
        quoted, found = re.subn(rf"[^\w\s]{words}[^\w\s]", " ", prompt, flags=re.IGNORECASE)
        prompt = quoted if found else re.sub(rf"\b{words}\b", " ", prompt)
    return " ".join(prompt.split())
