"""The built-in learners. Factories import what they need when called, so listing is quick."""

from evalharness.learners.catalogue import (  # noqa: F401
    basic,
    boosting,
    clusters,
    kernels,
    libraries,
    local,
    neural,
    states,
    symbolic,
    trees,
)
