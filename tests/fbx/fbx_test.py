"""FBX and Collada files become the Model that glTF does."""
import json
import shutil
import subprocess
import unittest

import numpy
from art import image_files, noise, validator_errors
from fbx_text import TRIANGLE, Fbx, layer
from posing import Glb, ModelStudio, distance
from programs import BIN, CHECKOUT, ENVIRONMENT, run

METRES = numpy.array(TRIANGLE) / 100
COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>file:///C:/art/red%20brick.png</init_from></image>
</library_images>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><lambert>
<diffuse><texture texture="i" texcoord="uv"/></diffuse>
</lambert></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="pa" count="9">0 0 0 100 0 0 0 0 200</float_array>
<technique_common><accessor source="#pa" count="3" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1" material="s"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p>
</triangles></mesh></geometry></library_geometries>
<library_animations><animation id="rise">
<source id="t"><float_array id="ta" count="2">0 2</float_array><technique_common>
<accessor source="#ta" count="2"><param name="TIME" type="float"/></accessor>
</technique_common></source>
<source id="z"><float_array id="za" count="2">0 400</float_array><technique_common>
<accessor source="#za" count="2"><param name="Z" type="float"/></accessor>
</technique_common></source>
<sampler id="a"><input semantic="INPUT" source="#t"/><input semantic="OUTPUT" source="#z"/>
</sampler><channel source="#a" target="wall/at.Z"/></animation></library_animations>
<library_visual_scenes><visual_scene id="scene"><node id="wall" name="wall">
<translate sid="at">0 100 0</translate><instance_geometry url="#g"><bind_material>
<technique_common><instance_material symbol="s" target="#m"/></technique_common>
</bind_material></instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


def triangle(**settings):
    fbx = Fbx(**settings)
    fbx.mesh(fbx.node("sail"))
    return fbx


def painted(**maps):
    fbx = Fbx()
    node = fbx.node("sail")
    fbx.mesh(node, layers=layer("UV", 0, "UV", ((0, 0), (1, 0), (0, 1))))
    material = fbx.material(node, DiffuseColor=(0.5, 0.25, 0))
    for slot, image in maps.items():
        fbx.texture(material, slot, *image)
    return fbx.text()


def arm():
    fbx = Fbx()
    shoulder = fbx.node("shoulder")
    elbow = fbx.node("elbow", shoulder, LclTranslation=(0, 100, 0))
    mesh = fbx.mesh(fbx.node("sleeve", LclTranslation=(0, 0, 0)))
    fbx.skin(mesh, {shoulder: ({1: 3}, (0, 0, 0)), elbow: ({1: 1, 2: 1}, (0, 100, 0))})
    fbx.take("bend", (elbow, "Lcl Rotation", {0: (0, 0, 0), 1: (0, 0, 90)}))
    fbx.take("reach", (shoulder, "Lcl Translation", {0: (0, 0, 0), 2: (0, 0, 400)}))
    return fbx.text()


class Scenes(ModelStudio):

    def test_metres_and_y_up(self):
        self.assert_shape(self.model("a.fbx", triangle().text()).points(), METRES)
        fbx = Fbx(UnitScaleFactor=2.54, UpAxis=2, FrontAxis=1, FrontAxisSign=-1)
        fbx.mesh(fbx.node("sail", LclTranslation=(0, 0, 100)))
        glb = self.model("a.fbx", fbx.text())
        self.assert_shape(glb.points(), 2.54 * numpy.array([(0, 1, 0), (1, 1, 0), (0, 1, -2)]))
        self.assertEqual(glb.root["nodes"][1], {"name": "sail", "translation": [0, 2.54, 0],
                                                "mesh": 0})

    def test_a_left_handed_file_keeps_its_faces_outwards(self):
        first, second, third = self.model("a.fbx", triangle(FrontAxisSign=-1).text()).points()
        self.assertLess(numpy.cross(second - first, third - first)[2], 0)

    def test_pivots_leave_no_helpers_and_geometry_moves_no_child(self):
        fbx = Fbx()
        door = fbx.node("door", RotationPivot=(100, 0, 0), LclRotation=(0, 0, 90),
                        GeometricTranslation=(0, 0, 500))
        fbx.link(fbx.mesh(door), fbx.node("knob", door))
        glb = self.model("a.fbx", fbx.text())
        turned = numpy.array([(1, -1, 0), (1, 0, 0), (-1, -1, 0)])
        self.assert_shape(glb.points(), [*turned, *(turned + (0, 0, 5))])
        self.assertEqual([node["name"] for node in glb.root["nodes"]],
                         ["RootNode", "door", "knob", "door_geometry"])
        self.assertEqual(len(glb.root["meshes"]), 1)

    def test_a_bone_may_ignore_the_scale_of_its_parent(self):
        fbx = Fbx()
        hip = fbx.node("hip", LclScaling=(2, 2, 2))
        fbx.mesh(fbx.node("knee", hip, LclTranslation=(100, 0, 0), InheritType=2))
        self.assert_shape(self.model("a.fbx", fbx.text()).points(), METRES + (2, 0, 0))

    def test_a_bone_may_ignore_an_uneven_scale_that_a_take_gives_its_parent(self):
        fbx = Fbx()
        hip = fbx.node("hip")
        fbx.mesh(fbx.node("knee", hip, LclTranslation=(100, 0, 0), LclRotation=(0, 0, 45),
                          InheritType=2))
        fbx.take("stretch", (hip, "Lcl Scaling", {0: (1, 1, 1), 1: (3, 1, 1)}))
        glb = self.model("a.fbx", fbx.text())
        self.assert_shape(glb.points(0, 1), glb.points() + (2, 0, 0))
        self.assertEqual(self.said(), [])

    def test_uv_and_colour_sets(self):
        fbx = Fbx()
        node = fbx.node("sail")
        fbx.mesh(node, layers="".join(
            layer("UV", n, "UV", [(n, 0.25)] * 3) + layer("Color", n, "Colors", [(n, 0, 1, 1)] * 3)
            for n in (0, 1)))
        fbx.texture(fbx.material(node), "DiffuseColor", "a.png", noise(), UVSet="UV1")
        glb = self.model("a.fbx", fbx.text(), "rgba")
        for n in (0, 1):
            self.assertEqual(glb.corners(f"TEXCOORD_{n}").tolist(), [[n, 0.75]] * 3)
            self.assertEqual(glb.corners(f"COLOR_{n}").tolist(), [[n, 0, 1, 1]] * 3)
        pbr = glb.root["materials"][0]["pbrMetallicRoughness"]
        self.assertEqual(pbr["baseColorTexture"]["texCoord"], 1)

    def test_material(self):
        fbx = triangle()
        fbx.material(1, DiffuseColor=(1, 0.5, 0), EmissiveColor=(0, 0, 1), Opacity=0.25,
                     ShininessExponent=25.0)
        self.assertEqual(self.model("a.fbx", fbx.text()).root["materials"], [{
            "name": "paint", "emissiveFactor": [0, 0, 1], "alphaMode": "BLEND",
            "pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 0.25], "metallicFactor": 0,
                                     "roughnessFactor": 0.5}}])

    def test_workers_give_the_same_bytes(self):
        self.add({f"{n}.fbx": triangle(UnitScaleFactor=n + 1.0).text() for n in range(12)})
        local = self.build("--state-dir", self.top / "local")
        url = self.start("--store", self.top / "farm", program="databuild-worker")
        trace = self.top / "trace.json"
        far = self.build("-j1", "--distribute", "--remote", url, "--trace", trace)
        self.assertEqual((far["manifests"], far["diagnostics"]), (local["manifests"], []))
        self.assertRegex(trace.read_text(), r'\.fbx"[^\n]*worker')

    def test_only_a_job_for_such_a_file_loads_assimp(self):
        def loads():
            traced = subprocess.run(
                ["strace", "-f", "-e", "trace=openat", BIN / "databuild", "--compile", "all"],
                cwd=self.game, env=ENVIRONMENT, check=True, capture_output=True)
            return b"libassimp" in traced.stderr or b"libdraco" in traced.stderr

        self.add({"a.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"})
        self.assertFalse(loads())
        self.add({"a.fbx": triangle().text()})
        self.assertTrue(loads())
        self.assertFalse(loads())

    def test_output_changes_only_with_the_version(self):
        self.add({"arm.fbx": arm(), "wall.dae": COLLADA})
        self.assert_pinned(["d70ec52fcfe319dd"], "arm.fbx", "wall.dae")


class Takes(ModelStudio):

    def test_a_skin_follows_each_take(self):
        glb = self.model("a.fbx", arm())
        self.assertEqual([take["name"] for take in glb.root["animations"]], ["bend", "reach"])
        self.assert_shape(glb.points(), METRES)
        self.assert_shape(glb.points(0, 1), [(0, 0, 0), (1, 0.5, 0), (-1, 1, 0)])
        # No bone holds the first vertex.
        self.assert_shape(glb.points(1, 1), [(0, 0, 0), (1, 0, 2), (0, 2, 2)])

    def test_a_turn_about_a_pivot_follows_its_arc(self):
        fbx = Fbx()
        door = fbx.node("door", RotationPivot=(100, 0, 0))
        fbx.mesh(door)
        fbx.take("open", (door, "Lcl Rotation", {0: (0, 0, 0), 2: (0, 0, 90)}))
        half = 0.5 ** 0.5
        self.assert_shape(self.model("a.fbx", fbx.text()).points(0, 1),
                          [(1 - half, -half, 0), (1, 0, 0), (1 - 3 * half, half, 0)])

    def test_a_take_that_holds_the_saved_pose_moves_nothing(self):
        fbx = Fbx()
        bone = fbx.node("bone", PreRotation=(30, 0, 0), PostRotation=(0, 40, 0),
                        LclRotation=(0, 0, 50), LclTranslation=(100, 0, 0))
        fbx.mesh(bone)
        fbx.take("still", (bone, "Lcl Rotation", {0: (0, 0, 50), 1: (0, 0, 50)}))
        glb = self.model("a.fbx", fbx.text())
        self.assert_shape(glb.points(0, 0.5), glb.points())

    def test_blend_shapes_with_keys_at_different_times(self):
        fbx = Fbx()
        wide, deep = fbx.shapes(fbx.mesh(fbx.node("face")), wide=(-100, 0, 0), deep=(0, 0, 100))
        fbx.take("talk", (wide, "DeformPercent", {0: (0,), 2: (100,)}),
                 (deep, "DeformPercent", {0: (0,), 1: (100,), 2: (0,)}))
        glb = self.model("a.fbx", fbx.text())
        self.assertEqual(glb.root["meshes"][0]["extras"], {"targetNames": ["wide", "deep"]})
        self.assert_shape(glb.points(), METRES)
        self.assert_shape(glb.points(0, 1), [(-0.5, 0, 1), *METRES[1:]])

    def test_blend_shapes_keep_their_order_when_a_bone_shares_a_name(self):
        fbx = Fbx()
        fbx.node("jaw")
        names = ["big_smile", "eye.L", "smile", "jaw"]
        fbx.shapes(fbx.mesh(fbx.node("face")), **dict.fromkeys(names, (0, 0, 100)))
        self.assertEqual(self.model("a.fbx", fbx.text()).root["meshes"][0]["extras"],
                         {"targetNames": names})

    def test_a_file_of_animation_alone(self):
        fbx = Fbx()
        fbx.take("hop", (fbx.node("hip"), "Lcl Translation", {1: (0, 0, 0), 3: (0, 200, 0)}))
        glb = self.model("a.fbx", fbx.text())
        self.assertNotIn("meshes", glb.root)
        self.assertEqual(glb.nodes_at(0, 1)[1]["translation"], [0, 1, 0])
        self.assertEqual(self.said(), [])


class Images(ModelStudio):

    def test_embedded_images_are_textures_with_their_uses(self):
        glb = self.model("a.fbx", painted(DiffuseColor=("C:/art/skin.png", noise()),
                                          NormalMap=("C:/art/skin_n.png", noise(seed=1))))
        pbr = glb.root["materials"][0]["pbrMetallicRoughness"]
        self.assertEqual(pbr["baseColorFactor"], [1, 1, 1, 1])
        self.assertEqual([self.texture(f"a.fbx~{name}.png").format for name in ("skin", "skin_n")],
                         ["bc1 srgb", "bc5"])

    def test_where_an_image_is_looked_for(self):
        self.add({"models/a.fbx": painted(DiffuseColor=(r"D:\ana\maps\wood.png",),
                                          NormalMap=(r"..\shared\flat.png",)),
                  "shared/flat.png": noise(), "models/flat.png": noise()})
        for place in ("maps/wood.png", "models/maps/wood.png", "models/wood.png"):
            self.add({place: noise()})
            folder = self.export("web")
            self.assertEqual(image_files(folder / "models/a.fbx.glb"),
                             {"baseColor": folder / f"{place}.webp",
                              "normal": folder / "shared/flat.png.webp"})
        self.assertEqual(self.texture("shared/flat.png").format, "bc5")
        self.assertEqual(self.said(), [])

    def test_a_missing_image_is_a_warning_and_leaves_the_colour(self):
        glb = self.model("a.fbx", painted(DiffuseColor=("/home/ana/wood.png",),
                                          NormalMap=("n.png", noise())))
        self.assertEqual(glb.root["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"],
                         [0.5, 0.25, 0, 1])
        self.assertEqual(image_files(self.top / "web/a.fbx.glb"),
                         {"normal": self.top / "web/a.fbx~n.png.webp"})
        self.assertEqual(self.said(), [
            "a.fbx warning[model-dropped]: cannot find the image '/home/ana/wood.png', so its "
            "material does without it"])

    def test_mv_moves_a_model_only_with_its_images(self):
        self.add({"ship/a.fbx": painted(DiffuseColor=("C:/maps/wood.png",)),
                  "ship/wood.png": noise()})
        self.must("mv", "assets/ship", "assets/boat")
        done = run(self.game, "mv", "assets/boat/wood.png", "assets/oak.png")
        self.assertIn("the paths in an FBX or Collada file cannot be edited", done.stderr)
        self.assertEqual(self.said(), [])


class Faults(ModelStudio):

    def test_what_is_left_out_is_named(self):
        fbx = triangle()
        fbx.add("NodeAttribute", "NodeAttribute::", "Camera", "", fbx.node("eye"))
        fbx.add("Geometry", "Geometry::", "NurbsSurface", "", fbx.node("hull"))
        self.model("a.fbx", fbx.text())
        self.assertEqual(self.said(), [
            "a.fbx warning[model-dropped]: NURBS surfaces are left out",
            "a.fbx warning[model-dropped]: cameras are left out, and their nodes kept: 'eye'"])

    def test_an_old_file_is_told_how_to_be_saved(self):
        self.add({"a.fbx": triangle(version=6100).text(),
                  "b.fbx": b"Kaydara FBX Binary  \0\x1a\0" + (6100).to_bytes(4, "little")})
        self.assertEqual(self.said(), [
            f"{name}.fbx error[model-version]: this is FBX 6.1, and only 7.1 and later are read"
            for name in "ab"])
        self.assertIn("save it as FBX 2011 or later", run(self.game, "--compile", "all").stderr)

    def test_a_cut_off_file_fails_alone(self):
        cut = {f"{n:02}.{suffix}": text[:len(text) * n // 20] for n in range(20)
               for suffix, text in (("fbx", arm()), ("dae", COLLADA))}
        self.add(cut | {"whole.fbx": arm()})
        said = self.said()
        self.assertEqual([line.split()[0] for line in said], sorted(cut))
        for line in said:
            self.assertRegex(line, r"error\[model-(empty|invalid)\]")


class Collada(ModelStudio):

    def test_units_axes_images_and_animation(self):
        self.add({"red brick.png": noise()})
        glb = self.model("a.dae", COLLADA)
        self.assert_shape(glb.points(), METRES + (0, 0, -1))
        self.assert_shape(glb.points(0, 1), METRES + (0, 2, -1))
        self.assertEqual(image_files(self.top / "web/a.dae.glb"),
                         {"baseColor": self.top / "web/red brick.png.webp"})

    def test_utf_16_and_spaces_before_numbers(self):
        text = COLLADA.replace('<texture texture="i" texcoord="uv"/>', "<color> 1 0 0 1 </color>")
        (material,) = self.model("a.dae", text.encode("utf-16")).root["materials"]
        self.assertEqual(material["pbrMetallicRoughness"]["baseColorFactor"], [1, 0, 0, 1])


class Blender(ModelStudio):

    def test_a_skinned_head_moves_as_it_does_in_blender(self):
        subprocess.run(["blender", "-b", "-t", "1", "--python-exit-code", "1", "--python",
                        CHECKOUT / "tests/fbx/blender_rig.py", "--", self.top],
                       check=True, capture_output=True)
        shapes = json.loads((self.top / "shapes.json").read_text())
        for suffix in {"fbx", *shapes}:
            glb = self.model(f"head.{suffix}", (self.top / f"head.{suffix}").read_bytes())
            self.assert_shape(glb.points(0, 0.5), shapes[suffix])
            self.assertEqual([each["pbrMetallicRoughness"]["metallicFactor"]
                              for each in glb.root["materials"]], [0, 0])
        self.assertEqual(self.said(), [])


class RealFiles(ModelStudio):
    # The unit of each OBJ, in metres, unless it is a centimetre.
    UNITS = {"blender": 1, "max": 0.0254}
    Z_UP = ("blender_340_y_up", "max_geometry_transform")

    def setUp(self):
        super().setUp()
        self.real = CHECKOUT.parent / "shared/fbx"
        if not self.real.is_dir():
            self.skipTest("../shared/fbx is absent")
        shutil.copytree(self.real, self.assets, dirs_exist_ok=True, copy_function=shutil.copyfile,
                        ignore=shutil.ignore_patterns("*.obj", "*_6100_*"))
        for folder in (self.assets, self.assets / "textures"):
            folder.chmod(0o755)

    def vertices(self, obj):
        lines = obj.read_text(errors="replace").splitlines()
        points = numpy.array([line.split()[1:4] for line in lines if line.startswith("v ")], float)
        if obj.stem in self.Z_UP:
            points = points[:, (0, 2, 1)] * (1, 1, -1)
        return points * self.UNITS.get(obj.name.split("_")[0], 0.01)

    def test_each_has_the_shape_of_its_obj(self):
        folder = self.export("web")
        found = {}
        for obj in sorted(self.real.glob("*.obj")):
            for path in folder.glob(f"{obj.stem}_7?00_*.glb"):
                found[path.name] = distance(Glb(path).points(), self.vertices(obj))
        character = Glb(folder / "maya_kenney_character_7700_binary.fbx.glb")
        for frame in (4, 9):
            found[f"frame {frame}"] = distance(
                character.points(0, frame / 24),
                self.vertices(self.real / f"maya_kenney_character_{frame}.obj"))
        print(*(f"{name}: {share:.4%}" for name, share in found.items()), sep="\n")
        self.assertEqual(len(found), 12)
        self.assertLess(max(found.values()), 0.001)

    def test_binary_blend_shapes_without_normals(self):
        glb = Glb(self.export("web") / "maya_blend_shape_cube_7700_binary.fbx.glb")
        self.assertEqual(len(glb.root["meshes"][0]["extras"]["targetNames"]), 2)
        self.assertGreater(distance(glb.points(0, 1), glb.points()), 0.05)

    def test_each_passes_the_validator(self):
        # It does not look into compressed views.
        for rule in ("", '[[rule]]\nmatch = "*.fbx"\nmodel.compress = false\n'):
            self.rules(rule)
            files = list(self.export("web").glob("*.glb"))
            self.assertEqual(len(files), len(list(self.assets.glob("*.fbx"))))
            self.assertEqual(validator_errors(files), [])


if __name__ == "__main__":
    unittest.main()
