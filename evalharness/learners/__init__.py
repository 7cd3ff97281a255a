"""Learners, and how they are tuned and fitted. Listing them imports nothing heavy."""

from importlib import import_module

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

import_module("evalharness.learners.catalogue")  # registers the built-in learners
