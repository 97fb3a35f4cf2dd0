"""StickMotion: 3D motion from a sentence and up to three stickmen."""
