# Scrabble and the RoI weight, on Penn Action.
rows = dict(
    no_scrabble=dict(config='ablations/no_scrabble'),
    no_roi=dict(config='ablations/no_roi'),
    qscraft=dict(config='qscraft_penn_action'),
)
