# For a CPU: 128 px, on Stable Diffusion's frozen autoencoder.
stages = dict(
    craft=dict(config='stages/pretrained_craft.py'),
    scrabble=dict(config='stages/pretrained_scrabble.py'),
)
