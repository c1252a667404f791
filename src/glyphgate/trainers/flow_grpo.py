"""For Flow-GRPO and DiffusionNFT, which call a factory once, and then its result from threads."""

from collections.abc import Callable, Sequence
from typing import Any

from glyphgate.trainers.shared import shared_reward

Score = Callable[[Any, Sequence[str], Any], tuple[list[float], dict[str, Any]]]


def text_reward(device: object = None, **settings: Any) -> Score:
    """Return the trainer's scoring function. The keywords are those of `glyphgate.Reward`.

    The trainers pass the device only to a plain function that has an argument of that name.
    """
    reward = shared_reward(device, **settings)

    def score(
        images: Any, prompts: Sequence[str], metadata: Any = None
    ) -> tuple[list[float], dict[str, Any]]:
        is_video_tensor = hasattr(images, "detach") and images.ndim == 5
        return reward(images, prompts, layout="NTCHW" if is_video_tensor else None), {}

    return score
