"""The reasons why a prompt or a picture has no target."""

from glyphgate.errors import GlyphgateError


class NoTargetError(GlyphgateError):
    """It is not known which text should have been drawn. `cause` names the kind of reason."""

    cause = ""


class NoPromptError(NoTargetError):
    """A file carries no prompt."""

    cause = "no prompt"


class UnknownPromptError(NoTargetError):
    """A file has a generator's metadata, but the prompt cannot be worked out from it."""

    cause = "an unknown prompt"


class NoTextError(NoTargetError):
    """A prompt names no text to draw."""

    cause = "no text to draw"


class AmbiguousError(NoTargetError):
    """A prompt could be asking for more than one text."""

    cause = "an ambiguous prompt"
