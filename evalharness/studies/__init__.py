"""Persuasion studies: real participants from a table, or simulated ones through Inspect."""
