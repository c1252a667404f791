"""Refuse to compare scores that were read or counted by different versions of the code."""

from glyphgate.errors import GlyphgateError
from glyphgate.scoring.definition import ScoreDefinition
from glyphgate.scoring.signature import section
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.gating import COMPARISON_SETTINGS, Gating
from glyphgate.verdict.targets import default_gates


class OtherVersionError(GlyphgateError):
    """The old scores must be made again. The code that catches this tells the user how."""


def check_versions(old: Baseline, new: ScoreDefinition, gating: Gating, what: str) -> None:
    """Raise if the reader, the protocol or a gated metric has another version than in `old`."""
    changes = []
    before, now = section(old.signature, "text"), section(new.signature, "text")
    if before.get("engine") == now.get("engine"):
        reader = f"the {now.get('engine')} reader"
        changes.append((reader, before.get("reader_version"), now.get("reader_version")))
    if old.signature.get("protocol") == new.signature.get("protocol"):
        protocol = f"the {new.signature.get('protocol')} protocol"
        changes.append((protocol, old.signature.get("version"), new.signature.get("version")))
        for name in redefined(old, new):
            if _is_gated(name, old, new, gating):
                versions = old.catalog[name].version, new.catalog[name].version
                changes.append((f"the metric {name}", *versions))
    differences = [
        f"version {was} of {part}, where this run has version {is_now}"
        for part, was, is_now in changes
        if was != is_now
    ]
    if differences:
        release = f" by glyphgate {old.release}" if old.release else ""
        raise OtherVersionError(
            f"{what} was made{release} with {' and with '.join(differences)}, "
            "so their scores cannot be compared"
        )


def redefined(old: Baseline, new: ScoreDefinition) -> list[str]:
    """Return the metrics of `old` that have another version in `new`."""
    shared = [name for name in old.metrics if name in new.catalog]
    return [name for name in shared if old.catalog[name].version != new.catalog[name].version]


def _is_gated(name: str, old: Baseline, new: ScoreDefinition, gating: Gating) -> bool:
    if name in gating.named_metrics(COMPARISON_SETTINGS):
        return True
    if gating.baseline_test == "paired":
        return not gating.gate and name in default_gates(new.primary, new.catalog, old.metrics)
    return old.catalog[name].tolerance is not None or new.catalog[name].tolerance is not None
