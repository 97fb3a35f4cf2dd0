# Pose-guided generation on Penn Action.
rows = dict(qscraft=dict(config='qscraft_penn_action'))
