# Table 2, "w/o Scrabble": neither Eq. 3 nor Eq. 7. Targets are the frame's own codes, from the whole codebook.
stages = dict(
    craft=dict(config='../stages/penn_action_craft.py', model=dict(scrabble=None)),
    scrabble=dict(
        config='../stages/penn_action_scrabble.py',
        model=dict(scrabble=None, network=dict(transformer=dict(bag=False))),
    ),
)
