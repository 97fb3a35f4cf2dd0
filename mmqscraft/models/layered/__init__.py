"""The layered recipe: a person cut into limbs, moved, and mended, over a background plate."""
