"""Prepared clips, the public data sets and rendered people."""
