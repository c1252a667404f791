"""Check that a generated output belongs to this sample and this suite, as its record says."""

from pathlib import Path

from glyphgate.errors import GlyphgateError, RunError
from glyphgate.files import short
from glyphgate.generate import synthetic
from glyphgate.generate.store import Record
from glyphgate.metrics.characters import composed
from glyphgate.sample import Sample
from glyphgate.suite.ownership import Owner


def check_made_for(sample: Sample, path: Path, record: Record) -> None:
    """In a run without a generator, refuse an output that a model did not make for this sample."""
    if record.label == synthetic.LABEL:
        raise GlyphgateError(
            f"{short(path)} was drawn by the synthetic renderer, and by no model; name your "
            "generator, or replace the file with your model's"
        )
    made_for = record.made_for
    if not made_for:
        return
    # The text shaped the output if the generator was given it, or the prompt was made from it.
    text_matters = (made_for.saw_text or not sample.prompt) and not made_for.source
    if sample.source_identity and made_for.source not in ("", sample.source_identity):
        earlier = "source or edit"
    elif sample.prompt and composed(sample.prompt) != composed(made_for.prompt):
        earlier = f"prompt, {made_for.prompt!r:.80}"
    elif text_matters and composed(sample.text) != composed(made_for.text):
        earlier = f"text, {made_for.text!r:.80}"
    else:
        return
    raise GlyphgateError(
        f"{short(path)} was made for another {earlier}; run with the generator to make it anew"
    )


def check_is_not_its_source(sample: Sample, path: Path) -> None:
    """Refuse to compare a source with itself, which would always pass, unless its row asks to."""
    source = sample.source
    if source and not sample.is_own_output and source.exists() and source.samefile(path):
        raise GlyphgateError(
            f"{short(path)} is its source, not a model's output; set --outputs to the folder that "
            "holds the model's outputs, or that a --generator is to fill"
        )


def check_replaceable(path: Path, old: Record, new: Record, folder: Path) -> None:
    """Refuse to overwrite what another suite has made in `folder`."""
    if not (old.made_for and new.made_for):
        return
    theirs = Owner.of(old.made_for.suite, folder)
    ours = Owner.of(new.made_for.suite, folder)
    if theirs == ours or theirs.has_moved_to(ours):
        return
    if old.made_for.request == new.made_for.request and not theirs.exists:
        return  # the suite was renamed
    raise RunError(
        f"{short(path)} belongs to the suite {theirs}, and would be lost; give each suite a folder "
        "of its own with --outputs, or delete what is there"
    )
