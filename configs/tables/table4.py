# Ways to give the pose, on Tai-Chi-HD.
rows = dict(
    pose_flow=dict(config='ablations/pose_flow'),
    pose_image=dict(config='ablations/pose_image'),
    pose_vq=dict(config='ablations/pose_vq'),
    pose_coordinates=dict(config='ablations/pose_coordinates'),
)
