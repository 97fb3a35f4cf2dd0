"""SAM 2.1 tiny, for one picture at a time. Maps are (H, W, C), and modules are named as their published weights are."""
