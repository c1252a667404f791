"""Identify the model under test, so that outputs are reused only if the same model made them."""

import re
import uuid
from pathlib import Path

from pydantic import BaseModel

from glyphgate.errors import GlyphgateError, fatal
from glyphgate.files import content_digest, digest, write
from glyphgate.generate.sources import Source, file_digests
from glyphgate.outputs.locate import RECORDS
from glyphgate.suite.settings import Settings

_PATH_LIKE = re.compile(
    r"^(\.{0,2}|~)[/\\]|[/\\]$|\\|\.(safetensors|ckpt|pth?|bin|gguf|onnx|engine|npz|h5|json|sft)$",
    re.IGNORECASE,
)


class Origin(BaseModel):
    """The model under test. It is worked out once for a run."""

    label: str
    model: str
    # If the model cannot be identified, its outputs are valid only for one run, and for a run that
    # resumes it. That run is marked by a random `epoch`, which is the digest of the file at
    # `ticket`. The file is removed once the run has a verdict.
    epoch: str = ""
    ticket: Path | None = None
    resumed: bool = False


def origin_of(source: Source, settings: Settings) -> Origin:
    """Identify the model by its code, its weights and its options, as far as they are known."""
    checkpoints = [_checkpoint_identity(name) for name in settings.checkpoint]
    options = [settings.generator_options, file_digests(settings.generator_options.values())]
    with fatal(f"cannot find the generator {source.label}"):
        model = digest([source.fingerprint(), checkpoints, options])[:16]
    return Origin(label=source.label, model=model)


def with_epoch(
    origin: Origin, settings: Settings, folder: Path, suite: list[str], session: str
) -> Origin:
    """Give an unidentified model a new epoch, or the last one if the run resumes it."""
    ticket = folder / RECORDS / f"unfinished-{digest([origin.model, settings.shard, suite])}"
    reservation = _reservation(ticket)
    may_resume = not reservation.exists() or reservation.read_text("ascii") == session
    resumed = settings.resume and ticket.exists() and may_resume
    if not resumed:
        write(ticket, uuid.uuid4().hex)
        reservation.unlink(missing_ok=True)
    epoch = content_digest(ticket)
    return origin.model_copy(update={"epoch": epoch, "ticket": ticket, "resumed": resumed})


def end_epoch(ticket: Path, unfinished_session: str | None) -> None:
    """End the epoch of a run that has a verdict, so that its outputs are not reused.

    If other suites of the same command have no verdict yet, `unfinished_session` names that set
    of suites. The epoch is then kept, and only a run of the same set may resume it.
    """
    if unfinished_session:
        write(_reservation(ticket), unfinished_session)
    else:
        ticket.unlink(missing_ok=True)
        _reservation(ticket).unlink(missing_ok=True)


def _reservation(ticket: Path) -> Path:
    """Return the path of the file that names the only session which may resume an epoch."""
    return ticket.with_suffix(".session")


def _checkpoint_identity(name: str) -> str:
    """Return the digest of a checkpoint on disk. A label, such as a name on the hub, is kept."""
    if not name.strip():
        raise GlyphgateError("the checkpoint is empty, and so identifies nothing")
    path = Path(name)
    if path.exists():
        return content_digest(path)
    if "://" not in name and (path.is_absolute() or _PATH_LIKE.search(name)):
        raise GlyphgateError(
            f"the checkpoint {name} does not exist. Give the weights' path, or a label that "
            "does not look like one"
        )
    return name
