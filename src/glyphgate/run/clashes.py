"""Check that the suites of one session do not use each other's outputs or readings."""

from collections.abc import Iterator, Sequence
from os.path import normpath
from pathlib import Path
from typing import NamedTuple

from glyphgate.errors import GlyphgateError
from glyphgate.files import digest, short
from glyphgate.generate.store import stem_of
from glyphgate.sample import Sample
from glyphgate.suite.outputs import GENERATOR_SETTINGS
from glyphgate.suite.suite import Suite


class _Use(NamedTuple):
    """A sample's use of an output file, or of an entry in a readings file."""

    suite: Suite
    sample: Sample
    model: object  # what generates the output, or None if the output is only read


def check_apart(suites: Sequence[tuple[Suite, object]]) -> None:
    """Raise if two suites would use one output or reading for different prompts or models.

    Each suite is paired with its generator fixture, or with None if it has none.
    """
    if len(suites) < 2:
        return
    uses: dict[tuple[Path, str], _Use] = {}
    for suite, fixture in suites:
        for (place, name), use in _uses(suite, fixture):
            first = uses.setdefault((place, name), use)
            if first.suite is suite:
                continue
            if _prompts_differ(first.sample, use.sample) or _generated_differently(first, use):
                raise _clash_error(first.suite, suite, place, name)
            if use.model:
                uses[place, name] = use


def _uses(suite: Suite, fixture: object) -> Iterator[tuple[tuple[Path, str], _Use]]:
    """Yield each use with its key: (readings file, sample id) or (folder, output's stem)."""
    settings = suite.settings
    if settings.readings:
        file = settings.readings.resolve()
        for sample in suite.part:
            yield (file, sample.id), _Use(suite, sample, None)
    elif not settings.merge:
        generator = settings.generator or fixture
        model = None
        if generator:
            model = (generator, digest(settings.model_dump(include=GENERATOR_SETTINGS)))
        folder = suite.outputs(generating=bool(model)).resolve()
        for sample in suite.part:
            path = Path(normpath(folder / stem_of(sample)))
            yield (path.parent, path.name), _Use(suite, sample, model)


def _prompts_differ(first: Sample, second: Sample) -> bool:
    if first.prompt and second.prompt:
        return first.prompt != second.prompt
    return first.text != second.text


def _generated_differently(first: _Use, second: _Use) -> bool:
    if not (first.model and second.model):
        return False
    return first.model != second.model or first.sample.digest != second.sample.digest


def _clash_error(first: Suite, second: Suite, place: Path, name: str) -> GlyphgateError:
    both = f"{first.owner} and {second.owner}"
    if first.owner == second.owner:
        both = f"two markers of {first.owner}"
    if second.settings.readings:
        return GlyphgateError(
            f"{both} would both take the reading {name} from {short(place)}, for different "
            "prompts; give each suite its own readings, in its suite file or its own command"
        )
    return GlyphgateError(
        f"{both} would both use the output {short(place / name)}, for different prompts or "
        "models; give each a folder of its own with the `outputs` setting"
    )
