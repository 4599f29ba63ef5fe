"""The roots of all that glmkit raises and warns."""

from glmkit.messages import Message, spaced


class _Worded(Exception):  # noqa: N818
    def __init__(self, *sentences: str | None) -> None:
        super().__init__(spaced(sentences))

    @property
    def message(self) -> Message:
        """The text, whose advice can be worded for Python or for the command line."""
        return self.args[0]


class GlmkitError(_Worded, ValueError):
    """Something that the user can mend. The message names the cause and the remedy."""


class GlmkitWarning(_Worded, UserWarning):
    """The result is right, but the user should know something about it."""
