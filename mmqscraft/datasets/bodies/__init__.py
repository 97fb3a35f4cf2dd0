"""Clothed 3D people, drawn from a seed with torch and NumPy alone. The starter model has seen nothing else.

Lengths are in standing heights. x runs right, y down, and z towards the camera; the ground is at y = 0.
"""
