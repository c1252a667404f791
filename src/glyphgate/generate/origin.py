"""What identifies the model under test."""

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
    # If the model cannot be identified, outputs are good for one run, and for `resume` after it.
    # The file at `ticket` holds that run's `epoch`, and is removed once the run has a verdict.
    epoch: str = ""
    ticket: Path | None = None
    resumed: bool = False


def origin_of(source: Source, settings: Settings) -> Origin:
    """The model, as far as its code, its weights and its options identify it."""
    declared = [_declared(name) for name in settings.checkpoint]
    options = [settings.generator_options, file_digests(settings.generator_options.values())]
    with fatal(f"cannot find the generator {source.label}"):
        model = digest([source.fingerprint(), declared, options])[:16]
    return Origin(label=source.label, model=model)


def with_epoch(
    origin: Origin, settings: Settings, folder: Path, suite: list[str], session: str
) -> Origin:
    """For a model that nothing identifies: a new epoch, unless the run resumes the last one."""
    ticket = folder / RECORDS / f"unfinished-{digest([origin.model, settings.shard, suite])}"
    reserved = _reservation(ticket)
    ours = not reserved.exists() or reserved.read_text("ascii") == session
    if not (resumed := settings.resume and ticket.exists() and ours):
        write(ticket, uuid.uuid4().hex)
        reserved.unlink(missing_ok=True)
    epoch = content_digest(ticket)
    return origin.model_copy(update={"epoch": epoch, "ticket": ticket, "resumed": resumed})


def end_epoch(ticket: Path, unfinished_session: str | None) -> None:
    """The run has a verdict. If its session has none as a whole, that session may resume it."""
    if unfinished_session:
        write(_reservation(ticket), unfinished_session)
    else:
        ticket.unlink(missing_ok=True)
        _reservation(ticket).unlink(missing_ok=True)


def _reservation(ticket: Path) -> Path:
    return ticket.with_suffix(".session")


def _declared(name: str) -> str:
    """A path stands for its bytes. A label, such as a name on the hub, stands for itself."""
    if not name.strip():
        raise GlyphgateError("the checkpoint is empty, and so identifies nothing")
    if (path := Path(name)).exists():
        return content_digest(path)
    if "://" not in name and (path.is_absolute() or _PATH_LIKE.search(name)):
        raise GlyphgateError(
            f"the checkpoint {name} does not exist. Give the weights' path, or a label that "
            "does not look like one"
        )
    return name
