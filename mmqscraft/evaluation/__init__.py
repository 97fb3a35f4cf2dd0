"""Scores for generated clips."""
