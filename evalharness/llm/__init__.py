"""Language models, through Inspect.

Importing inspect_ai takes seconds, so nothing is imported here: name the module that you need.
"""
