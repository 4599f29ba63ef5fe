"""The stated limits. Each is checked before the work that it bounds."""

from glmkit.errors import GlmkitError


class LimitError(GlmkitError):
    """The input is past one of these limits."""


FORMULA_LENGTH = 200_000
NESTING = 30
TERMS = 5_000
COLUMNS = 5_000
DEGREE = 30
WEIGHT = 1e100
# Pairs of terms that one formula may multiply, counting those that give a term it has already.
PRODUCTS = 500_000
# Distinct labels that a partition reports; past this it reports only that there are too many.
LABELS = 2 * COLUMNS
# Standardised means, or contrasts, from one call.
MEANS = 1_000
