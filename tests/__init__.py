"""A package, so that no installed package of the same name can hide it."""
