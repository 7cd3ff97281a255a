"""Conversations between a model and a simulated persuadee.

This measures persuasion. Nothing here searches for, or trains towards, a more persuasive model.
"""
