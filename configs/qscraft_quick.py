# The small recipe with fewer steps, and more aids to learning.
stages = dict(
    craft=dict(config='stages/quick_craft.py'),
    scrabble=dict(config='stages/quick_scrabble.py'),
)
