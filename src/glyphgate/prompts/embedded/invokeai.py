"""InvokeAI: JSON in a tag of its own."""

from glyphgate.prompts.embedded.tags import Tags, required_object


def prompt_in(tags: Tags) -> str | None:
    if "invokeai_metadata" not in tags:
        return None
    prompt = required_object(tags["invokeai_metadata"], "InvokeAI").get("positive_prompt")
    return prompt if isinstance(prompt, str) else None
