"""Recipes, the training loop and hooks."""

from mmqscraft.compat import require_extra

require_extra()
