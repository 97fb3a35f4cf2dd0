# The paper's recipe on Tai-Chi-HD (Table 1).
stages = dict(
    craft=dict(config='stages/taichi_craft.py'),
    scrabble=dict(config='stages/taichi_scrabble.py'),
)
