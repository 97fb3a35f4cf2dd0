"""A rigged 3D body, fitted to a photo and dressed in its pixels."""
