"""The roots of all that glmkit raises and warns."""


class GlmkitError(ValueError):
    """Something that the user can mend. The message names the cause and the remedy."""


class GlmkitWarning(UserWarning):
    """The result is right, but the user should know something about it."""
