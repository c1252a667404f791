"""The suites of one session must not take each other's outputs or readings."""

from collections.abc import Iterator, Sequence
from os.path import normpath
from pathlib import Path
from typing import NamedTuple

from glyphgate.errors import GlyphgateError
from glyphgate.files import digest, short
from glyphgate.generate.store import stem_of
from glyphgate.sample import Sample
from glyphgate.suite.outputs import MAKING
from glyphgate.suite.suite import Suite


class _Use(NamedTuple):
    suite: Suite
    sample: Sample
    model: object  # what makes the output, or None if it is only read


def check_apart(suites: Sequence[tuple[Suite, object]]) -> None:
    """Each suite comes with its generator fixture, if it has one."""
    uses: dict[tuple[Path, str], _Use] = {}
    for suite, fixture in suites if len(suites) > 1 else ():
        for (place, name), use in _uses(suite, fixture):
            first = uses.setdefault((place, name), use)
            if first.suite is suite:
                continue
            if _asks_otherwise(first.sample, use.sample) or _makes_otherwise(first, use):
                raise _clash(first.suite, suite, place, name)
            if use.model:
                uses[place, name] = use


def _uses(suite: Suite, fixture: object) -> Iterator[tuple[tuple[Path, str], _Use]]:
    settings = suite.settings
    if settings.readings:
        file = settings.readings.resolve()
        for sample in suite.part:
            yield (file, sample.id), _Use(suite, sample, None)
    elif not settings.merge:
        generator = settings.generator or fixture
        model = generator and (generator, digest(settings.model_dump(include=MAKING)))
        folder = suite.outputs(generating=bool(model)).resolve()
        for sample in suite.part:
            path = Path(normpath(folder / stem_of(sample)))
            yield (path.parent, path.name), _Use(suite, sample, model)


def _asks_otherwise(one: Sample, other: Sample) -> bool:
    return one.prompt != other.prompt if one.prompt and other.prompt else one.text != other.text


def _makes_otherwise(one: _Use, other: _Use) -> bool:
    if not (one.model and other.model):
        return False
    return one.model != other.model or one.sample.digest != other.sample.digest


def _clash(first: Suite, second: Suite, place: Path, name: str) -> GlyphgateError:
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
        "models; give each a folder of its own with outputs"
    )
