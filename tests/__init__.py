"""The tests mirror the package. `helpers` and `footage` hold what they share."""
