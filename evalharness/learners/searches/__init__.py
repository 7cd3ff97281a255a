"""Searches that share work between candidates and give the answers of fitting each alone."""
