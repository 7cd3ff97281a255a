"""A study's figures, from one row for each conversation."""
