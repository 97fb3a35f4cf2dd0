"""The part of `benchmarks/blender.py` that runs in Blender, whose Python may be older than ours.

It opens a GLB and a BVH file with the importers' defaults, renders the views in a JSON job, and adds its findings.
"""

import io
import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np
from io_anim_bvh import import_bvh
from mathutils import Matrix, Vector

# Debian 12 runs Blender 3.4 on a NumPy and a Python that have dropped what its importers use, whatever the file.
np.bool = bool
import_bvh.open = lambda path, mode: io.StringIO(Path(path).read_text())


def open_empty(fps: float) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = round(fps)
    bpy.context.scene.render.fps_base = round(fps) / fps


def bone_places() -> dict[str, Vector]:
    armature = next(each for each in bpy.data.objects if each.type == 'ARMATURE')
    return {bone.name: armature.matrix_world @ bone.head for bone in armature.pose.bones}


def set_studio(side: int) -> None:
    """Surfaces glow with their texture, which is how `animate` shows the photo."""
    scene = bpy.context.scene
    for material in bpy.data.materials:
        shader = material.node_tree.nodes['Principled BSDF']
        link = shader.inputs['Base Color'].links[0]
        material.node_tree.links.new(link.from_socket, shader.inputs['Emission'])
        material.node_tree.links.remove(link)
        shader.inputs['Base Color'].default_value = 0, 0, 0, 1
    scene.render.engine = 'CYCLES'
    scene.cycles.samples = 4
    scene.cycles.max_bounces = 0
    scene.cycles.use_denoising = False
    scene.view_settings.view_transform = 'Standard'
    scene.render.film_transparent = True
    scene.render.resolution_x = scene.render.resolution_y = side
    bpy.ops.object.camera_add()
    scene.camera = bpy.context.object
    scene.camera.data.type = 'ORTHO'


def render(view: dict) -> None:
    """Looks at a bone, from `azimuth` degrees round the person, over a square of `metres`."""
    scene = bpy.context.scene
    scene.frame_set(view['frame'])
    turn = Matrix.Rotation(math.radians(view['azimuth']), 4, 'Z') @ Matrix.Rotation(math.pi / 2, 4, 'X')
    middle = Matrix.Translation(bone_places()[view['bone']])
    scene.camera.matrix_world = middle @ turn @ Matrix.Translation((0, 0, 5))
    scene.camera.data.ortho_scale = view['metres']
    scene.render.filepath = view['out']
    bpy.ops.render.render(write_still=True)


def main(job_file: Path) -> None:
    job = json.loads(job_file.read_text())
    open_empty(job['fps'])
    bpy.ops.import_scene.gltf(filepath=job['glb'])
    person = next(each for each in bpy.data.objects if each.type == 'MESH')
    heights = [vertex.co.z for vertex in person.data.vertices]
    keys = person.data.shape_keys
    found = {'GLB height': max(heights) - min(heights), 'GLB bones': len(bone_places())}
    found['GLB shape keys'] = len(keys.key_blocks) - 1 if keys else 0
    set_studio(job['side'])
    for view in job['views']:
        render(view)
    for name in job['bvh']:
        open_empty(job['fps'])
        bpy.ops.import_anim.bvh(filepath=name)
        bpy.context.scene.frame_set(1)
        heights = [end.z for bone in bpy.context.object.pose.bones for end in (bone.head, bone.tail)]
        found[f'{Path(name).name}: lowest and highest bone'] = min(heights), max(heights)
    job_file.write_text(json.dumps(found))


main(Path(sys.argv[-1]))
