"""Recipes, the training loop, hooks and model files."""
