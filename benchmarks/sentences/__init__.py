"""Whether the default motion model does as sentences say."""
