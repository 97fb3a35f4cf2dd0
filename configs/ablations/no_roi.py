# Table 2, "w/o RoI weight".
stages = dict(
    craft=dict(config='../stages/penn_action_craft.py'),
    scrabble=dict(config='../stages/penn_action_scrabble.py', model=dict(loss=dict(weight=1.0))),
)
