# Table 4, "Pose Coord": the paper's conditioner. Like the table's other rows, it has no RoI weight.
stages = dict(
    craft=dict(config='../stages/taichi_craft.py'),
    scrabble=dict(config='../stages/taichi_scrabble.py', model=dict(loss=dict(weight=1.0))),
)
