"""Judge whether a picture shows what its prompt describes, apart from the text."""

import re

import numpy as np

from glyphgate.embed.embedder import Embedding
from glyphgate.metrics.features import cosines
from glyphgate.observe.models import Models
from glyphgate.sample import Sample

# The CLIP cosines that earn 0 and 1: about those of bare text, and of a real picture.
_UNRELATED, _FITTING = 0.2, 0.3


def scene_similarity(frames: Embedding, sample: Sample, models: Models) -> float:
    """Return a value from 0 to 1, as the mean over the frames."""
    description = models.embedder("clip").text(without_target(sample), models.cache)
    similarities = cosines(frames.matrix, description.matrix)
    return float(np.interp(similarities, (_UNRELATED, _FITTING), (0, 1)).mean())


def without_target(sample: Sample) -> str:
    """Take the target out of the prompt. CLIP reads, and would find the bare text a good match."""
    prompt = sample.prompt or ""
    for line in sorted(filter(str.strip, sample.texts), key=len, reverse=True):
        words = r"\s+".join(map(re.escape, line.split()))
        quoted, found = re.subn(rf"[^\w\s]{words}[^\w\s]", " ", prompt, flags=re.IGNORECASE)
        prompt = quoted if found else re.sub(rf"\b{words}\b", " ", prompt)
    return " ".join(prompt.split())
