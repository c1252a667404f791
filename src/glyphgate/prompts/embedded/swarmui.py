"""SwarmUI: JSON with the settings under `sui_image_params`."""

from glyphgate.prompts.embedded.tags import Tags, required_object


def prompt_in(tags: Tags) -> str | None:
    for text in tags.values():
        if text.lstrip().startswith("{") and '"sui_image_params"' in text[:200]:
            settings = required_object(text, "SwarmUI").get("sui_image_params")
            prompt = settings.get("prompt") if isinstance(settings, dict) else None
            return prompt if isinstance(prompt, str) else None
    return None
