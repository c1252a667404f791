"""Options that were set and have no effect on this run. The verdict names them."""

from glyphgate.benchmarks.sources import is_name
from glyphgate.scoring.plan import Plan
from glyphgate.suite.suite import Suite


def idle_options(suite: Suite, plan: Plan, generating: bool) -> list[str]:
    """Gates are not among them: one that has no effect is refused."""
    settings, families = suite.settings, plan.families
    named = [is_name(source) for source in settings.samples]
    reading, embedding = "text" in families and not settings.readings, families != ["text"]
    in_use = {
        ("generator_options", "size", "length", "reuse_existing", "resume"): generating,
        ("refused",): generating or settings.refused == "error",
        ("ocr", "ocr_options", "ocr_language", "ocr_models", "ocr_python", "profile"): reading,
        ("runtime", "reading_method", "skip_unreadable"): reading,
        ("official",): not plan.differences,
        ("readings",): "text" in families,
        ("outputs",): reading or embedding,
        ("clip_weights", "clip_text", "clip_truncation"): "clip" in families,
        ("fid_variant", "fid_weights"): "fid" in families,
        ("dino_weights",): "dino" in families,
        ("precision",): embedding,
        ("references",): bool(plan.distances),
        ("dataset",): any(named),
        ("columns",): not all(named),
        ("level",): settings.baseline_test == "paired" or settings.stop_early,
        tuple(settings.idle_shorthands()): False,
    }
    unused = (name for names, used in in_use.items() if not used for name in names)
    return [name for name in unused if name in suite.given and getattr(settings, name)]
