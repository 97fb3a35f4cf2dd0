"""3D files: the avatar with its animation as GLB, and a motion alone as BVH."""

from pathlib import Path

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output, write_bytes
from mmqscraft.poses.motion import Motion
lazy from mmqscraft.apis.prepared import PreparedPhoto
lazy from mmqscraft.models.avatar.capture import captured
lazy from mmqscraft.models.avatar.glb import glb_of
lazy from mmqscraft.models.avatar.renderer import Avatar
lazy from mmqscraft.poses.mocap.bvh import bvh_text

GLB = '.glb'
BVH = '.bvh'


def write_glb(
    photo: PreparedPhoto, motion: Motion, out: PathLike, retarget: bool = True, expression: bool = True
) -> Path:
    """One person, textured and rigged, with the motion and its expressions."""
    path = check_output(out, photo.files)
    if len(photo.actors) > 1 or not isinstance(photo.renderer, Avatar):
        raise UserError(f'{out}: a 3D file holds the avatar of one person; prepare the photo for one, with that model')
    write_bytes(path, glb_of(photo.renderer, motion, retarget, expression))
    return path


def write_bvh(motion: Motion, out: PathLike) -> Path:
    """The motion on the driver's own skeleton."""
    path = check_output(out)
    write_bytes(path, bvh_text(*captured(motion)).encode())
    return path
