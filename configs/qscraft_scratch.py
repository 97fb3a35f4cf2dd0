# The paper's method at 128 px, with a narrow autoencoder that a CPU trains from scratch.
stages = dict(
    craft=dict(config='stages/small_craft.py'),
    scrabble=dict(config='stages/small_scrabble.py'),
)
