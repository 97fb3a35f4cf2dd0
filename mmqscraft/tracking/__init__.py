"""From pixels to poses and masks."""
