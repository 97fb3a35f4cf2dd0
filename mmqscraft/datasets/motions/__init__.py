"""Captioned 3D motions, for StickMotion."""
