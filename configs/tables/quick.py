# Table 2's ablations, each with the quick recipe's whole schedule.
quick = {'stages.craft.config': 'stages/quick_craft.py', 'stages.scrabble.config': 'stages/quick_scrabble.py'}
rows = dict(
    qscraft=dict(config='qscraft_quick'),
    no_roi=dict(config='ablations/no_roi', options=quick),
    no_scrabble=dict(config='ablations/no_scrabble', options=quick),
)
