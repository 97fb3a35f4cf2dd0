# The paper's recipe on VoxCeleb, with 68 face landmarks as the pose. The schedule is Tai-Chi-HD's.
stages = dict(
    craft=dict(config='stages/voxceleb_craft.py'),
    scrabble=dict(config='stages/voxceleb_scrabble.py'),
)
