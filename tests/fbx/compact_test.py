"""Compressed glTF is read, and models are quantized, compressed and given levels of detail."""
import json
import math
import subprocess
import unittest

import numpy
from art import document, validator_errors
from posing import MESHOPT, ModelStudio
from programs import run


def hills(side=24):
    """An OBJ of 2 * side * side triangles."""
    lines = ["o hills", "s 1"]
    for z in range(side + 1):
        for x in range(side + 1):
            lines += [f"v {x / 7:.5f} {math.sin(x / 4) * math.cos(z / 5) / 2:.5f} {z / 7:.5f}",
                      f"vt {x / side:.5f} {z / side:.5f}"]
    for z in range(side):
        for first in range(z * (side + 1) + 1, z * (side + 1) + side + 1):
            corners = (first, first + side + 1, first + side + 2, first + 1)
            lines.append("f " + " ".join(f"{n}/{n}" for n in corners))
    return "\n".join(lines) + "\n"


def rule(*lines):
    return '[[rule]]\nmatch = "*"\n' + "".join(f"model.{line}\n" for line in lines)


class Reading(ModelStudio):

    def test_meshopt_with_filters(self):
        plain = self.model("hills.obj", hills(), "rgba")
        source = self.top / "a.glb"
        subprocess.run(["gltfpack", "-cc", "-i", self.top / "rgba/hills.obj.glb", "-o", source],
                       check=True)
        self.assertIn(MESHOPT, document(source)["extensionsRequired"])
        packed = source.read_bytes()
        glb = self.model("a.glb", packed, "rgba")
        self.assertNotIn(MESHOPT, json.dumps(glb.root))
        self.assertEqual(validator_errors([self.top / "rgba/a.glb"]), [])
        self.assertEqual(len(glb.points()), len(plain.points()))
        self.assert_shape(glb.points(), plain.points(), 2e-3)
        self.assert_shape(glb.corners("NORMAL"), plain.corners("NORMAL"), 0.03)
        start = 28 + int.from_bytes(packed[12:16], "little")
        self.add({"a.glb": packed[:start] + bytes(len(packed) - start)})
        (line,) = self.said()
        self.assertRegex(line, r"^a.glb error\[model-invalid\]: .* is damaged")

    def test_draco(self):
        obj = self.top / "hills.obj"
        obj.write_text(hills())
        subprocess.run(["draco_encoder", "-i", obj, "-o", self.assets / "a.bin", "-qp", "14"],
                       check=True, capture_output=True)
        size = (self.assets / "a.bin").stat().st_size
        name = "KHR_draco_mesh_compression"
        primitive = {
            "attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2,
            "extensions": {name: {"bufferView": 0, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}}}
        glb = self.model("a.gltf", {
            "asset": {"version": "2.0"}, "extensionsUsed": [name], "extensionsRequired": [name],
            "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [primitive]}],
            "buffers": [{"uri": "a.bin", "byteLength": size}],
            "bufferViews": [{"buffer": 0, "byteLength": size}],
            "accessors": [{"componentType": 5126, "count": 625, "type": "VEC3"},
                          {"componentType": 5126, "count": 625, "type": "VEC2"},
                          {"componentType": 5123, "count": 3456, "type": "SCALAR"}]})
        self.assertNotIn(name, json.dumps(glb.root))
        self.assertEqual(len(glb.points()), 3456)
        self.assert_shape(glb.points(), self.model("hills.obj", hills()).points())
        numpy.testing.assert_allclose(glb.corners("TEXCOORD_0") * 24 / 7,
                                      glb.corners("POSITION")[:, ::2], atol=0.01)
        self.add({"a.bin": (self.assets / "a.bin").read_bytes()[:size // 2].ljust(size, b"\xff")})
        (line,) = self.said()
        self.assertIn("a.gltf error[model-invalid]: a Draco mesh is damaged", line)


class Writing(ModelStudio):

    def required(self, target, *lines):
        self.rules(rule(*lines) if lines else "")
        return self.model("a.obj", hills(), target).root.get("extensionsRequired", [])

    def test_both_are_the_default_on_web_and_a_rule_wins(self):
        both = ["KHR_mesh_quantization", MESHOPT]
        self.assertEqual(self.required("web"), both)
        self.assertEqual(self.required("bc"), [])
        self.assertEqual(self.required("web", "quantize = false"), both[1:])
        self.assertEqual(self.required("web", "compress = false"), both[:1])
        self.assertEqual(self.required("bc", "quantize = true", "compress = true"), both)

    def test_quantizing_keeps_the_nodes_and_nearly_the_values(self):
        plain, small = (self.model("a.obj", hills(), target) for target in ("rgba", "web"))
        self.assertEqual(small.root["nodes"], plain.root["nodes"])
        for name, bound in (("POSITION", 2 ** -14), ("NORMAL", 0.008), ("TEXCOORD_0", 2 ** -15)):
            self.assert_shape(small.corners(name), plain.corners(name), bound)
        sizes = [(self.top / target / "a.obj.glb").stat().st_size for target in ("rgba", "web")]
        self.assertLess(sizes[1], sizes[0] / 2.5)

    def test_a_wide_mesh_keeps_its_millimetres(self):
        glb = self.model("a.obj", "v 0 0 0\nv 4000.003 0 0\nv 0 0.002 0\nf 1 2 3\n")
        self.assertLess(abs(glb.points().max(0) - (4000.003, 0.002, 0)).max(), 0.0006)

    def test_compressing_changes_no_value(self):
        def triangles(compress):
            self.rules(rule(f"compress = {compress}"))
            glb = self.model("a.obj", hills())
            corners = numpy.hstack([glb.corners(n) for n in ("POSITION", "NORMAL", "TEXCOORD_0")])
            # The codec may start a triangle at another corner.
            return [min(each[i:] + each[:i] for i in range(3))
                    for each in corners.reshape(-1, 3, 8).tolist()]

        self.assertEqual(triangles("true"), triangles("false"))

    def test_output_changes_only_with_the_version(self):
        self.rules(rule("lods = [0.5]"))
        self.add({"a.obj": hills()})
        self.assert_pinned(["39a44c0a58f42d54", "34d6d9d931b1a950"], "a.obj")


class Lods(ModelStudio):

    def facts(self, path):
        return self.explain(path, "--targetplatform", "web")["facts"]

    def test_each_level_has_its_share_and_its_error(self):
        self.rules(rule("lods = [0.5, 0.1]"))
        glb = self.model("a.obj", hills())
        facts = self.facts("a.obj")
        ids = glb.root["nodes"][0]["extensions"]["MSFT_lod"]["ids"]
        self.assertEqual(glb.root["scenes"][0]["nodes"], [0])
        self.assertEqual(facts["triangles"], 1152)
        for level, share in ((1, 0.5), (2, 0.1)):
            corners = glb.corners("POSITION", glb.root["nodes"][ids[level - 1]]["mesh"])
            self.assertEqual(len(corners) // 3, facts[f"lod{level}_triangles"])
            self.assertAlmostEqual(len(corners) / 3 / 1152, share, delta=0.01)
            x, y, z = corners.reshape(-1, 3, 3).mean(1).T
            off = abs(numpy.sin(x * 7 / 4) * numpy.cos(z * 7 / 5) / 2 - y).max() / (24 / 7)
            self.assertTrue(0.25 < off / facts[f"lod{level}_error"] < 4, (off, facts))
        self.assertTrue(0 < facts["lod1_error"] < facts["lod2_error"] < 0.05, facts)

    def test_a_node_with_children_keeps_them_at_every_level(self):
        self.rules(rule("lods = [0.5]", "compress = false"))
        glb = self.model("a.obj", hills() + "g peak\nf 1 2 26\n")
        self.assertEqual(len(glb.points()), 3 * 1153)
        for node in glb.root["nodes"]:
            self.assertFalse("children" in node and "extensions" in node, node)

    def test_bad_shares(self):
        self.add({"a.obj": hills()})
        self.rules(rule("lods = [0.25, 0.5]"))
        self.assertEqual(self.said(), ["a.obj error[bad-setting]: model.lods is [0.25, 0.5]"])
        self.rules(rule("lods = 0.5"))
        self.assertIn("a list of numbers from 0 to 1", run(self.game, "--compile", "all").stderr)


if __name__ == "__main__":
    unittest.main()
