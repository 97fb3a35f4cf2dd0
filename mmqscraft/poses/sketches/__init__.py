"""From the strokes of a stick figure to a motion that strikes its pose."""
