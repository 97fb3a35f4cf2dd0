"""Putting a rendered person over a background."""
