"""Whether a fit can be trusted: the checks that an expert would make."""
