import sys

import numpy as np
import pytest
from PIL import Image

from mmqscraft import progress
from mmqscraft.apis.animate import Animator
from mmqscraft.apis.inferencer import QSCraftInferencer
from mmqscraft.media.photo import read_photo, resize
from mmqscraft.models.renderer import RenderOptions
from mmqscraft.poses.files.pose_file import write_pose_file
from mmqscraft.poses.motion import Motion
from tests.figures import Figure
from tests.footage import beep, beep_time, dance, difference, on_wall, read_video, true_poses, write_video
from tests.helpers import flags, mmqscraft, run

PERSON = Figure(look=0, dance=3)
PHOTO = PERSON.draw(0, 256)


def pictures_in(folder):
    return np.stack([read_photo(path) for path in sorted(folder.iterdir())])


@pytest.mark.parametrize('retarget', [True, False])
def test_the_person_follows_the_driver(animator, tmp_path, retarget):
    times = np.arange(12) / 4
    truth = np.stack([Figure(look=0, dance=50).draw(time, 256) for time in times])
    driver = np.stack([Figure(look=1 if retarget else 0, dance=50).draw(time, 256) for time in times])
    result = pictures_in(animator.animate(truth[0], driver, tmp_path / 'frames', retarget=retarget, fps=4))
    assert difference(result, truth) < 0.85 * difference(result[::-1], truth)
    assert difference(result, truth) < difference(truth[[0] * 12], truth)


def test_pixels_away_from_the_person_are_the_photos_own(animator, tmp_path):
    photo = np.random.default_rng(0).integers(120, 136, (401, 903, 3), dtype=np.uint8)
    photo[100:356, 600:856] = PHOTO
    pose = PERSON.keypoints(0) * (256, 256, 1) + (600, 100, 0)
    write_pose_file(Motion('pose', pose[None], np.zeros(1), 1, None), tmp_path / 'pose.json')
    driver = Motion('dance', true_poses(), np.arange(12) / 12, 1, (320, 256))
    result = pictures_in(animator.animate(photo, driver, tmp_path / 'frames', photo_pose=tmp_path / 'pose.json'))
    assert result.shape[1:] == photo.shape
    rows, columns = np.nonzero((result != photo).any((0, 3)))
    assert 60 < rows.min() < 150 < 330 < rows.max() < 390
    assert 570 < columns.min() < 700 < 760 < columns.max() < 890


@pytest.mark.parametrize(
    ('out', 'size', 'shape'),
    [('a.mp4', None, (1920, 1280)), ('a.mp4', 501, (500, 334)), ('a.png', None, (2401, 1601)), ('a.gif', 90, (90, 60))],
)
def test_the_output_has_the_photos_shape(animator, tmp_path, out, size, shape):
    photo = resize(on_wall(PHOTO, (256, 384)), (1601, 2401))
    path = animator.animate(photo, dance()[0], tmp_path / out, size=size)
    assert read_video(path)[0].shape == (1, *shape, 3)


def test_the_command_keeps_the_sound_compares_and_needs_no_openmmlab(tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / 'photo.png')
    write_video(tmp_path / 'dance.mov', dance(), sound=(0, beep(0.2, 0.48)))
    program = (
        'import sys; sys.modules.update(dict.fromkeys(["mmcv", "mmengine", "mmagic", "mmpose", "mmdet"]));'
        'from mmqscraft import progress; progress.SECONDS_BETWEEN_LINES = 1e6;'  # However busy the machine is.
        'from mmqscraft.cli import main; sys.exit(main())'
    )
    arguments = 'photo.png', 'dance.mov', '--out', 'new/out.mp4', '--comparison', 'all.webm'
    done = run(sys.executable, '-c', program, 'animate', *arguments, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ('Wrote new/out.mp4\n', '')
    assert beep_time(tmp_path / 'new/out.mp4') == pytest.approx(0.2, abs=0.01)
    photo, skeleton, result = np.split(read_video(tmp_path / 'all.webm')[0], 3, axis=2)
    assert difference(photo[5], PHOTO) < 3
    assert difference(result, read_video(tmp_path / 'new/out.mp4')[0]) < 3
    assert 0.01 < (skeleton.max(-1) > 100).mean() < 0.2

    done = run(sys.executable, '-c', program, 'train', 'qscraft_scratch', status=1)
    assert done.stderr.endswith('run: pip install "mmqscraft[lite]"\n')
    assert done.stderr.count('\n') == 1


def test_sampling_depends_on_the_seed_alone(animator):
    driver = animator.prepare_driver(dance(3))
    scenes = [animator.scene(PHOTO, driver, options=RenderOptions(top_k=8, seed=seed)) for seed in (1, 1, 2)]
    a, b, c = (np.stack([*scene.frames()]) for scene in scenes)
    assert difference(a, b) == 0 < difference(a, c)


def test_progress_tells_the_time_left(model, detector, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(progress, 'SECONDS_BETWEEN_LINES', 0)
    Animator(model, detector, progress=True).animate(PHOTO, dance(3), tmp_path / 'out.gif')
    lines = capfd.readouterr().err.splitlines()
    assert {'Finding poses: 3/3, 0:00:00 left', 'Animating: 3/3, 0:00:00 left'} <= set(lines)


def test_the_inferencer_takes_paths_arrays_and_pil_images(model, detector, animator, tmp_path):
    inferencer = QSCraftInferencer(model, detector=detector, extra_parameters={'precision': 'fp32'})
    expected = pictures_in(animator.animate(PHOTO, dance(3), tmp_path / 'frames'))
    Image.fromarray(PHOTO).save(tmp_path / 'photo.png')
    for photo in (PHOTO, Image.fromarray(PHOTO), str(tmp_path / 'photo.png')):
        for driver in (dance(3), [Image.fromarray(frame) for frame in dance(3)]):
            assert difference(inferencer(img=photo, video=driver)['infer_results'], expected) == 0
    written = inferencer(img=PHOTO, video=write_video(tmp_path / 'in.mp4', dance(3)), result_out_dir=tmp_path / 'a.mp4')
    assert difference(read_video(written['infer_results'])[0], expected) < 3
    assert len(inferencer(img=PHOTO, video=dance(2))['infer_results']) == 2  # The last call's output is forgotten.
    with pytest.raises(TypeError, match='retargeting'):
        inferencer(img=PHOTO, video=dance(3), retargeting=False)


def test_the_training_tour_leaves_a_model_and_an_animation(tmp_path, monkeypatch):
    monkeypatch.setattr('mmqscraft.datasets.bodies.tour.TIMES', np.arange(4))  # Two steps need no more.
    monkeypatch.setattr('mmqscraft.apis.demo.SECONDS', 0.4)
    assert mmqscraft('demo', '--train', '--out', tmp_path, *flags({'train_cfg.max_iters': 2})) == 0
    assert read_video(tmp_path / 'animation.mp4')[0].shape == (10, 256, 256, 3)
    assert Animator(tmp_path / 'model.safetensors').model.network.size == 64
