"""Run by Blender: saves a skinned, animated head as FBX and Collada, and its shape at 0.5 s."""
import json
import sys

import bpy

folder = sys.argv[-1]
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.frame_start, scene.frame_end, scene.render.fps = 0, 20, 24

bpy.ops.object.armature_add()
rig = bpy.context.object
bpy.ops.object.mode_set(mode="EDIT")
neck = rig.data.edit_bones.new("neck")
neck.head, neck.tail, neck.parent = (0, 0, 1), (0, 0.3, 2), rig.data.edit_bones["Bone"]
bpy.ops.object.mode_set(mode="OBJECT")

bpy.ops.mesh.primitive_monkey_add(location=(1, 0.2, 1), rotation=(0.2, 0, 0.4))
head = bpy.context.object
for name in ("fur", "skin"):
    head.data.materials.append(bpy.data.materials.new(name))
for polygon in head.data.polygons:
    polygon.material_index = polygon.index % 2
low, high = (head.vertex_groups.new(name=name) for name in ("Bone", "neck"))
for vertex in head.data.vertices:
    high.add([vertex.index], 0.5 + vertex.co.z / 2, "REPLACE")
    low.add([vertex.index], 0.5 - vertex.co.z / 2, "REPLACE")
head.modifiers.new("rig", "ARMATURE").object = head.parent = rig

bone = rig.pose.bones["neck"]
bone.rotation_mode = "XYZ"
for frame in (0, 20):
    bone.rotation_euler = (frame / 16, 0, frame / 32)
    bone.keyframe_insert("rotation_euler", frame=frame)


def shape():
    scene.frame_set(12)
    posed = head.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = [posed.matrix_world @ vertex.co for vertex in posed.data.vertices]
    scene.frame_set(0)
    return [(x, z, -y) for x, y, z in points]


shapes = {}
# Debian 13's Blender has no Collada.
if bpy.app.build_options.collada:
    shapes["dae"] = shape()
    bpy.ops.wm.collada_export(filepath=f"{folder}/head.dae")

head.shape_key_add(name="Basis")
wide = head.shape_key_add(name="wide")
for point in wide.data:
    point.co.x *= 2
for frame in (0, 20):
    wide.value = frame / 20
    wide.keyframe_insert("value", frame=frame)
shapes["fbx"] = shape()
bpy.ops.export_scene.fbx(filepath=f"{folder}/head.fbx", bake_anim_use_all_actions=False,
                         bake_anim_use_nla_strips=False, bake_anim_simplify_factor=0)
with open(f"{folder}/shapes.json", "w") as file:
    json.dump(shapes, file)
