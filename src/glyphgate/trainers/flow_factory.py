"""For Flow-Factory, whose rewards are subclasses of its own `PointwiseRewardModel`.

`TextReward` is therefore made when it is first asked for, and only that needs Flow-Factory.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

from glyphgate.trainers.shared import shared_reward


def __getattr__(name: str) -> type:
    if name != "TextReward":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _reward_class()


@cache
def _reward_class() -> type:
    import torch

    rewards = import_module("flow_factory.rewards")

    class TextReward(rewards.PointwiseRewardModel):  # type: ignore[name-defined, misc]
        """The config's `glyphgate` key, if it has one, holds keywords for `glyphgate.Reward`."""

        __qualname__ = "TextReward"
        required_fields = ("prompt", "image", "video")

        def __init__(self, config: Any, accelerator: Any) -> None:
            super().__init__(config, accelerator)
            settings = getattr(config, "extra_kwargs", {}).get("glyphgate", {})
            self.reward = shared_reward(**{"device": self.device, **settings})

        def __call__(
            self,
            prompt: Sequence[str],
            image: Sequence[Any] | None = None,
            video: Sequence[Any] | None = None,
            **others: object,
        ) -> Any:
            has_clips = video is not None and any(clip is not None for clip in video)
            scores = self.reward(video if has_clips else image, prompt)
            return rewards.RewardModelOutput(rewards=torch.tensor(scores), extra_info={})

    return TextReward
