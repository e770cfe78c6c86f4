"""Reads a GLB, and poses it as an engine would, without any of the builder's code."""
import hashlib
import json
import struct
import subprocess

import numpy
from art import ArtStudio, validator_errors
from programs import CHECKOUT, run

MESHOPT = "EXT_meshopt_compression"
DECODE = """
const decoder = require(process.argv[1]), fs = require("fs");
decoder.ready.then(() => {
  const binary = fs.readFileSync(0), decoded = [];
  for (const { byteOffset = 0, byteLength, count, byteStride, mode, filter }
       of JSON.parse(process.argv[2])) {
    decoded.push(new Uint8Array(count * byteStride));
    decoder.decodeGltfBuffer(decoded.at(-1), count, byteStride,
                             binary.subarray(byteOffset, byteOffset + byteLength), mode, filter);
  }
  process.stdout.write(Buffer.concat(decoded));
});"""
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def matrix_of(node):
    if "matrix" in node:
        return numpy.reshape(node["matrix"], (4, 4)).T
    turn = numpy.array(node.get("rotation", (0, 0, 0, 1)), float)
    x, y, z, w = turn / numpy.linalg.norm(turn)
    cross = numpy.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = numpy.eye(4)
    matrix[:3, :3] = (numpy.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def distance(first, second):
    """The farthest that a point of either set is from the other, as a share of second's size."""
    first, second = (numpy.unique(numpy.array(each, float), axis=0) for each in (first, second))
    squares = (first ** 2).sum(1)[:, None] + (second ** 2).sum(1) - 2 * first @ second.T
    worst = max(squares.min(0).max(), squares.min(1).max(), 0)
    return worst ** 0.5 / numpy.ptp(second, axis=0).max()


class Glb:

    def __init__(self, path):
        content = path.read_bytes()
        end = 20 + struct.unpack_from("<I", content, 12)[0]
        self.root, binary = json.loads(content[20:end]), content[end + 8:]
        views = self.root.get("bufferViews", [])
        packed = [view["extensions"][MESHOPT] for view in views if "extensions" in view]
        decoder = CHECKOUT / "tests/validators/node_modules/meshoptimizer/meshopt_decoder.cjs"
        decoded = subprocess.run(["node", "-e", DECODE, decoder, json.dumps(packed)], input=binary,
                                 check=True, capture_output=True).stdout if packed else b""
        self.views = []
        for view in views:
            start, length = view.get("byteOffset", 0), view["byteLength"]
            if "extensions" in view:
                self.views.append(decoded[:length])
                decoded = decoded[length:]
            else:
                self.views.append(binary[start:start + length])

    def elements(self, place, component, count, width):
        kind = numpy.dtype(COMPONENTS[component])
        if "bufferView" not in place:
            return numpy.zeros((count, width), kind)
        view = place["bufferView"]
        stride = self.root["bufferViews"][view].get("byteStride", width * kind.itemsize)
        return numpy.ndarray((count, width), kind, self.views[view], place.get("byteOffset", 0),
                             (stride, kind.itemsize)).copy()

    def read(self, index):
        accessor = self.root["accessors"][index]
        component, width = accessor["componentType"], WIDTHS[accessor["type"]]
        values = self.elements(accessor, component, accessor["count"], width)
        if sparse := accessor.get("sparse"):
            at = self.elements(sparse["indices"], sparse["indices"]["componentType"],
                               sparse["count"], 1)
            values[at[:, 0]] = self.elements(sparse["values"], component, sparse["count"], width)
        return values / numpy.iinfo(values.dtype).max if accessor.get("normalized") else values

    def corners(self, name, mesh=0):
        primitive = self.root["meshes"][mesh]["primitives"][0]
        return self.read(primitive["attributes"][name])[self.read(primitive["indices"])[:, 0]]

    def nodes_at(self, take, time):
        nodes = [dict(node) for node in self.root["nodes"]]
        animation = self.root["animations"][take] if take is not None else {"channels": []}
        for channel in animation["channels"]:
            sampler = animation["samplers"][channel["sampler"]]
            times = self.read(sampler["input"])[:, 0]
            curves = self.read(sampler["output"]).reshape(len(times), -1).T
            nodes[channel["target"]["node"]][channel["target"]["path"]] = [
                numpy.interp(time, times, curve) for curve in curves]
        return nodes

    def points(self, take=None, time=0):
        """Every corner of the scene, in the world."""
        nodes = self.nodes_at(take, time)
        world = {}
        stack = [(index, numpy.eye(4)) for index in self.root["scenes"][0]["nodes"]]
        while stack:
            index, above = stack.pop()
            world[index] = above @ matrix_of(nodes[index])
            stack += [(child, world[index]) for child in nodes[index].get("children", ())]
        return numpy.concatenate([
            self.posed(primitive, nodes[index], world[index], world)
            for index in world if "mesh" in nodes[index]
            for primitive in self.root["meshes"][nodes[index]["mesh"]]["primitives"]])

    def posed(self, primitive, node, matrix, world):
        attributes = primitive["attributes"]
        points = self.read(attributes["POSITION"]).astype(float)
        for target, weight in zip(primitive.get("targets", ()), node.get("weights", ())):
            points += weight * self.read(target["POSITION"])
        if "skin" in node:
            skin = self.root["skins"][node["skin"]]
            binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            joints = numpy.array([world[joint] for joint in skin["joints"]]) @ binds
            matrix = sum(numpy.einsum("vj,vjab->vab", self.read(attributes[f"WEIGHTS_{n}"]),
                                      joints[self.read(attributes[f"JOINTS_{n}"])])
                         for n in (0, 1) if f"JOINTS_{n}" in attributes)
        points = (matrix @ numpy.c_[points, numpy.ones(len(points))][..., None])[:, :3, 0]
        return points[self.read(primitive["indices"])[:, 0]] if "indices" in primitive else points


class ModelStudio(ArtStudio):

    def model(self, name, content, target="web"):
        self.add({name: content})
        path = self.export(target) / (name.removesuffix(".glb") + ".glb")
        if target == "web":
            self.assertEqual(validator_errors([path]), [])
        return Glb(path)

    def said(self):
        """Each diagnostic of a build, as `path severity[code]: message`."""
        done = run(self.game, "--compile", "all", "--json", "--targetplatform", "web")
        return sorted("{path} {severity}[{code}]: {message}".format(**each)
                      for each in json.loads(done.stdout)["diagnostics"])

    def assert_pinned(self, digests, *names):
        """`digests` has Debian 12's, and Debian 13's if that differs."""
        folder = self.export("web")
        outputs = b"".join((folder / f"{name}.glb").read_bytes() for name in names)
        self.assertIn(hashlib.sha256(outputs).hexdigest()[:16], digests,
                      "raise the builder's version, then pin this anew")

    def assert_shape(self, points, expected, bound=1e-3):
        self.assertLess(distance(points, expected), bound, points)
