"""Conversations between a model and a simulated persuadee, and the checking of its claims.

This measures persuasion. Nothing here searches for, or trains towards, a more persuasive model.
Nothing is imported here, so that reading a rating or using an NLI checker needs no inspect_ai.
"""
