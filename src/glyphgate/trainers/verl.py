"""For verl-omni, which asks for the score of one sample at a time."""

from collections.abc import Mapping
from typing import Any

from glyphgate.trainers.shared import shared_reward


def compute_score(
    data_source: object = None,
    solution_image: Any = None,
    ground_truth: str | None = None,
    extra_info: Mapping[str, Any] | None = None,
    glyphgate: Mapping[str, Any] | None = None,
    **others: object,
) -> dict[str, float]:
    """Return the `score`, and its parts for the trainer to log.

    `ground_truth` is the whole prompt. If `extra_info` has a `target`, that is taken as it is.
    `glyphgate` holds keywords for `glyphgate.Reward`. The trainer's `others` are not needed.
    """
    reward = shared_reward(**(glyphgate or {}))
    target: Any = (extra_info or {}).get("target")
    if hasattr(target, "tolist"):  # a list of lines, as it is read from a Parquet file
        target = target.tolist()
    is_clip = len(getattr(solution_image, "shape", ())) == 4 and solution_image.shape[1] == 3
    layout = "TCHW" if is_clip and solution_image.shape[-1] > 4 else None
    (parts,) = reward.parts([solution_image], [ground_truth], [target], layout)
    return {"score": parts.pop("reward"), **parts}
