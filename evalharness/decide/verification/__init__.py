"""Whether a run holds together, and is what was signed."""
