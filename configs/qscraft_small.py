# The paper's method at 128 px, sized for a few clips and a CPU.
stages = dict(
    craft=dict(config='stages/small_craft.py'),
    scrabble=dict(config='stages/small_scrabble.py'),
)
