# The paper's recipe on Penn Action (Table 3, and the full model of Table 2).
stages = dict(
    craft=dict(config='stages/penn_action_craft.py'),
    scrabble=dict(config='stages/penn_action_scrabble.py'),
)
