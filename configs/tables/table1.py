# Video reconstruction on Tai-Chi-HD.
rows = dict(qscraft=dict(config='qscraft_taichi'))
