"""The metrics that every protocol has beside its own."""

from math import inf
from typing import Literal

from glyphgate.metrics.metric import Catalog, Metric, percentage

SPELLING = percentage("spelling", version=2)
VERBATIM = percentage("verbatim")
_ONLY_CROPS = "only the lines' positions are read"
EXTRA_TEXT = percentage("extra_text", version=2, direction="lower", unmeasured=_ONLY_CROPS)
GIBBERISH = percentage("gibberish", direction="lower", unmeasured=_ONLY_CROPS)
LEGIBILITY = percentage("legibility", version=2, tolerance=None, fixed_denominator=False)

COMMON = (SPELLING, EXTRA_TEXT, VERBATIM, GIBBERISH)  # listed first, and gated by default
_FLAWS = (SPELLING, VERBATIM, GIBBERISH)


def _distance(name: str, family: Literal["fid", "dino"], tolerance: float, low: float) -> Metric:
    return Metric(
        name=name,
        direction="lower",
        low=low,
        high=inf,
        tolerance=tolerance,
        family=family,
        against="references",
        unmeasured="it needs two outputs and two distinct references",
    )


# By family: the Frechet distance and the kernel distance.
DISTANCES = {
    "fid": (_distance("fid", "fid", 1.0, 0), _distance("kid", "fid", 0.001, -inf)),
    "dino": (_distance("fd_dino", "dino", 10.0, 0), _distance("kid_dino", "dino", 0.05, -inf)),
}


def flaws_in(catalog: Catalog) -> list[Metric]:
    """Return the metrics of a catalog in which a flawless sample is perfect."""
    common = [metric.name for metric in _FLAWS]
    return [metric for metric in catalog.values() if metric.essential or metric.name in common]
