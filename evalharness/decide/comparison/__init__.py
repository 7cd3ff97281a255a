"""Paired differences between models, within a run or across runs."""
