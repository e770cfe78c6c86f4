"""What passes a limit of docs/limits.md is refused with its message, under a cap on memory."""
import functools
import http.client
import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import grpc

from programs import BIN, must, run, serving, write_files

MIB = 1 << 20
CAP = 512 * MIB
# A sanitizer's shadow memory alone is past any cap.
LIBRARIES = subprocess.check_output(["ldd", BIN / "databuild"])
SANITIZED = b"san.so" in LIBRARIES
PROJECT = {
    "databuild.toml": '[project]\nname = "game"\nassets = "assets"\nschemas = "schemas"\n',
    "schemas/game.ddl": """
        class Node { string name; array<Node> below; ref<Raw> file; }
        asset Item = 0x100 { Node; }""",
    "assets/sound.item.json": '{"name": "Sound"}',
}
MAIN = "void main() {}\n"


def run_capped(folder, *words):
    """Through prlimit, as Python that runs after a fork can hang beside gRPC's threads."""
    return run(folder, f"--data={'unlimited' if SANITIZED else CAP}", BIN / "databuild", *words,
               program=shutil.which("prlimit"))


def png_claiming(side):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(
            ">I", zlib.crc32(kind + body))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">II5B", side, side, 8, 6, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(bytes(64))) + chunk(b"IEND", b""))


def wav(channels, rate, size):
    return b"RIFF" + struct.pack("<I4s4sIHHIIHH4sI", 36 + size, b"WAVE", b"fmt ", 16, 1, channels,
                                 rate, rate * channels, channels, 8, b"data", size) + bytes(size)


class ProjectTest(unittest.TestCase):
    def setUp(self):
        self.outside = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.project = self.outside / "game"
        self.assets = self.project / "assets"
        write_files(self.project, PROJECT)

    def sparse(self, name, size, start=""):
        write_files(self.project, {name: start})
        os.truncate(self.project / name, size)

    def build(self, *flags):
        return run_capped(self.project, "--compile", "all", "-j", "2", "--json", *flags)

    def assert_refused(self, expected):
        """`expected` has, for each path, its code and a part of its message."""
        done = self.build()
        self.assertEqual(done.returncode, 1, done.stderr)
        found = json.loads(done.stdout)["diagnostics"]
        for path, (code, words) in expected.items():
            with self.subTest(path):
                said = [f"{each['code']}: {each['message']}" for each in found
                        if each["path"] == path]
                self.assertRegex("\n".join(said), f"(?m)^{code}: .*{words}")
        self.assertIn("Sound", must(self.project, "cat", "sound.item.json", "--as-json"))


class Assets(ProjectTest):
    def test_pixels(self):
        write_files(self.assets, {
            "a.png": png_claiming(100_000),
            "a.tga": struct.pack("<3B5x4H2B", 0, 0, 10, 0, 0, 65535, 65535, 32, 8) + bytes(64),
            "a.bmp": b"BM" + struct.pack("<I4xIIiiHH24x", 118, 54, 40, 70000, 70000, 1, 24)
                     + bytes(64),
            "a.jpg": b"\xff\xd8\xff\xc0" + struct.pack(">HBHHB3B", 11, 8, 65000, 65000, 1, 1, 17, 0)
                     + b"\xff\xda" + struct.pack(">H6B", 8, 1, 1, 0, 0, 63, 0) + b"\xff\xd9",
            "a.hdr": "#?RGBE\n\n-Y 16384 +X 16384\n",
        })
        self.assert_refused({f"a.{suffix}": ("texture-too-large", "the limit is")
                             for suffix in ("png", "tga", "bmp", "jpg", "hdr")})

    def test_an_image_within_the_limit_that_memory_cannot_hold_fails_alone(self):
        write_files(self.assets, {"a.png": png_claiming(16384)})
        self.assert_refused({"a.png": ("texture-(memory|cut-off|corrupt)", "")})

    def test_sounds_and_models(self):
        accessor = {"componentType": 5126, "type": "VEC3", "count": 2**31}
        write_files(self.assets, {
            "channels.wav": wav(9, 8000, 90),
            "rate.wav": wav(1, 800_000, 100),
            "long.wav": wav(1, 1000, 6 * 3600 * 1000 + 2),
            "face.obj": "v 0 0 0\nf" + " 1" * 4097 + "\n",
            "zeros.gltf": json.dumps({"asset": {"version": "2.0"}, "accessors": [accessor],
                                      "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]
                                      }),
        })
        self.assert_refused({"channels.wav": ("sound-limit", "channels"),
                             "rate.wav": ("sound-limit", "Hz"),
                             "long.wav": ("sound-limit", "6 hours"),
                             "face.obj": ("model-too-large", "4096 corners"),
                             "zeros.gltf": ("model-too-large", "1 GiB")})

    def test_nesting(self):
        json_files = ("a.item.json", "a.material.json", "a.package.json", "a.gltf")
        write_files(self.assets, {name: '{"a":' * 100_000 for name in json_files} | {
            "values.item.json": '{"below":[' * 40 + "]}" * 40,
            "packed.item.msgpack": b"\x91" * 100_000,
            "key.txt": "", "key.txt.meta": "a." * 100_000 + "a = 1",
            "list.txt": "", "list.txt.meta": "a = " + "[" * 100_000,
        })
        self.assert_refused({name: ("too-deep", "128 deep") for name in json_files} | {
            "values.item.json": ("too-deep", "64 deep"),
            "packed.item.msgpack": ("too-deep", "deep"),
            "key.txt.meta": ("too-deep", "128 parts"),
            "list.txt.meta": ("toml-syntax", "depth"),
        })

    def test_includes(self):
        for name, count, repeats in (("deep", 70, 1), ("deeper", 210, 1), ("wide", 40, 2)):
            write_files(self.assets, {
                f"{name}{i}.glsl": f'#include "{name}{i + 1}.glsl"\n' * repeats
                for i in range(count)})
            write_files(self.assets, {
                f"{name}{count}.glsl": "\n",
                f"{name}.frag": f'#version 450\n#include "{name}0.glsl"\n{MAIN}'})
        done = self.build()
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, r"deep\d+.glsl.*\[shader-include\].* 64 ")
        self.assertRegex(done.stderr, r"deeper\d+.glsl.*\[too-deep\].* 200 ")
        self.assertRegex(done.stderr, r"wide\d+.glsl.*\[shader-include\].* 10,?000 ")
        self.assert_refused({})

    def test_sizes(self):
        self.sparse("assets/a.item.json", 257 * MIB)
        self.sparse("assets/b.item.msgpack", 65 * MIB)
        self.sparse("assets/a.wav", 2049 * MIB)
        self.sparse("assets/a.txt", 1)
        self.sparse("assets/a.txt.meta", 2 * MIB, "#" * MIB)
        self.assert_refused({"a.item.json": ("too-large", "256 MiB"),
                             "b.item.msgpack": ("too-large", "64 MiB"),
                             "a.wav": ("too-large", "2 GiB"),
                             "a.txt": ("too-large", "1 MiB")})

    @unittest.skipIf(SANITIZED, "there is no cap")
    def test_a_file_that_memory_cannot_hold_fails_alone(self):
        self.sparse("assets/a.obj", CAP + MIB)
        self.sparse("assets/b.obj", CAP * 5 // 8)
        self.assert_refused({"a.obj": ("too-large", "memory"), "b.obj": ("too-large", "memory")})

    def test_macros(self):
        def chain(line, count=40):
            return "".join(line.format(n=n, next=n + 1) + "\n" for n in range(count))

        doubling = "#define A0 1+\n" + chain("#define A{next} A{n} A{n}")
        bodies = {
            "plain": doubling + "int a = A40 1;",
            "condition": doubling + "#if A40 1\n#endif",
            "calls": "#define D(x) x x\n" + "D(" * 40 + ";" + ")" * 40,
            "passed": "#define D(x) x x\n#define T(f, x) f(f(f(f(f(x)))))\n"
                      + "T(D, " * 8 + ";" + ")" * 8,
            "pasted": "#define P(x) x##x\n#define Q(x) P(x)\n" + "Q(" * 40 + "a" + ")" * 40,
            "named": doubling + "#define N(n) A##n\nint a = N(40) 1;",
            "branch": "#define A0 ;\n" + chain(
                "#if 1\n#define A{next} A{n} A{n}\n"
                "#else\n#define A{next} 1 + 2 + 3\n#endif") + "A40",
            "included": '#include "macros.glsl"\nint a = A40 1;',
        }
        write_files(self.assets, {f"{name}.frag": f"#version 450\n{body}\n{MAIN}"
                                  for name, body in bodies.items()})
        write_files(self.assets, {
            "macros.glsl": doubling,
            "fine.frag": f"#version 450\n{doubling}#define a a\nint a = A8 1;\n{MAIN}"})
        self.assert_refused({f"{name}.frag": ("too-large", "macros make") for name in bodies})
        said = self.build().stderr
        self.assertIn("plain.frag:43", said)
        self.assertNotIn("fine.frag", said)

    def test_defaults_that_grow(self):
        classes = "".join(f"class C{n + 1} {{ C{n} a; C{n} b; }}" for n in range(13))
        write_files(self.project, {
            "schemas/wide.ddl": f"class C0 {{ int32 x; }} {classes}"
                                "class Wide { array<C13> all; } asset Wide = 0x101 { Wide; }",
            "assets/a.wide.json": json.dumps({"all": [{}] * 5000})})
        self.assert_refused({"a.wide.json": ("too-large", "100,000,000 values")})

    def test_scenes_that_grow(self):
        def collada(nodes):
            return (f'<COLLADA version="1.4.1"><library_nodes>{nodes}</library_nodes>'
                    '<library_visual_scenes><visual_scene id="s"><node id="top">'
                    '<instance_node url="#n0"/></node></visual_scene></library_visual_scenes>'
                    '<scene><instance_visual_scene url="#s"/></scene></COLLADA>')

        def doubling(count):
            return "".join(f'<node id="n{n}">' + f'<instance_node url="#n{n + 1}"/>' * 2 + "</node>"
                           for n in range(count)) + f'<node id="n{count}"/>'

        entities = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
        values = b"d" + struct.pack("<III", 400 * MIB, 1, 8) + zlib.compress(b"")
        record = struct.pack("<3IB", 48 + len(values), 1, len(values), 8) + b"Vertices" + values
        write_files(self.assets, {
            "doubles.dae": collada(doubling(40)),
            "itself.dae": collada('<node id="n0"><instance_node url="#n0"/></node>'),
            "fine.dae": collada(doubling(4)),
            "entities.dae": f'<!DOCTYPE COLLADA [<!ENTITY e0 "a">{entities}]>'
                            + collada('<node id="n0" name="&e40;"/>'),
            "claims.fbx": b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400) + record
                          + bytes(13),
        })
        self.assert_refused({"doubles.dae": ("model-too-large", "1,000,000 nodes"),
                             "itself.dae": ("model-too-large", "hold itself"),
                             "claims.fbx": ("model-too-large", "1 GiB")})
        self.assertNotRegex(self.build().stderr, r"(fine|entities).dae.*error")

    def test_a_raw_file_has_no_limit(self):
        self.sparse("assets/film.mp4", CAP + MIB)
        done = self.build()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(f'{CAP + MIB}', must(self.project, "manifest", "list", "--json"))


class ProjectFiles(ProjectTest):
    def assert_stops(self, pattern):
        done = self.build()
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertRegex(done.stderr, pattern)

    def test_the_project_file(self):
        self.sparse("databuild.toml", 2 * CAP)
        self.assert_stops(r"databuild.toml.*\[too-large\].*4 MiB")

    def test_a_schema(self):
        self.sparse("schemas/large.ddl", 2 * CAP)
        self.assert_stops(r"large.ddl.*\[too-large\].*16 MiB")

    def test_a_pattern(self):
        for pattern, words in (("{a,b}" * 40, "256"), ("a" * 5000, "4,?096")):
            write_files(self.project, {
                "databuild.toml": PROJECT["databuild.toml"] + f'ignore = ["{pattern}"]\n'})
            self.assert_stops(rf"(?s)\[bad-glob\].*{words}")

    def test_a_token_file(self):
        self.sparse("large", 2 * CAP)
        self.sparse("empty", 0)
        for name, words in (("large", "too large"), ("empty", "empty")):
            done = run_capped(self.project, "serve", "--listen", "127.0.0.1:0",
                              "--token-file", name)
            self.assertRegex(done.stderr, rf"{name}.*\[bad-token\].*{words}")


class Escapes(ProjectTest):
    """Every file outside is sound, so that only its place can be why it is refused."""

    def setUp(self):
        super().setUp()
        write_files(self.outside, {"o.item.json": "{}", "o.glsl": MAIN, "o.bin": bytes(4),
                                   "o.txt": "", "o.mtl": "newmtl m\n", "o.ddl": "class O {}",
                                   "o.meta": 'type = "Raw"', "o.frag": "#version 450\n" + MAIN})

    def test_references(self):
        ways = {"up": "../../o", "rooted": "/../../o", "absolute": f"{self.outside}/o",
                "backslash": "..\\..\\o", "linked": "link/o"}
        (self.assets / "link").symlink_to(self.outside)
        expected = {}
        for way, to in ways.items():
            gltf = {"asset": {"version": "2.0"}, "buffers": [{"uri": f"{to}.bin", "byteLength": 4}],
                    "bufferViews": [{"buffer": 0, "byteLength": 4}], "nodes": [{}]}
            files = {
                f"{way}.item.json": json.dumps({"file": f"{to}.txt"}),
                f"{way}_base.item.json": json.dumps({"$base": f"{to}.item.json"}),
                f"{way}.material.json": json.dumps({"shaders": [f"{to}.frag"]}),
                f"{way}.gltf": json.dumps(gltf),
                f"{way}.frag": f'#version 450\n#include "{to}.glsl"\n',
                f"{way}.obj": f"mtllib {to}.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n",
            }
            write_files(self.assets, files)
            expected |= {name: ("(missing-file|shader-include)", "") for name in files}
        self.assert_refused(expected | {"link": ("link-skipped", "")})

    def test_a_linked_sidecar(self):
        (self.assets / "sound.item.json.meta").symlink_to(self.outside / "o.meta")
        found = json.loads(self.build().stdout)["diagnostics"]
        self.assertEqual({(each["path"], each["code"]) for each in found},
                         {("sound.item.json.meta", "link-skipped"),
                          ("sound.item.json", "unreadable")})

    def test_a_sidecar_linked_inside_the_project_is_followed(self):
        (self.assets / "sound.item.json.meta").symlink_to("../shared.meta")
        for text, listed in (('stage = "shipping"', "Item"), ('type = "Raw"', "Raw")):
            write_files(self.project, {"shared.meta": text})
            must(self.project, "--compile", "all", "--strict")
            self.assertIn(listed, must(self.project, "manifest", "list"))

    def test_a_schemas_import(self):
        write_files(self.project, {"schemas/a.ddl": 'import "../../o.ddl";'})
        self.assertIn("[schema-import]", self.build().stderr)

    def test_a_linked_schema(self):
        (self.project / "schemas/o.ddl").symlink_to(self.outside / "o.ddl")
        self.assertRegex(self.build().stderr, r"o.ddl.*error\[bad-path\].*leaves the project")


class Requests(ProjectTest):
    def test_a_flood_gets_429(self):
        for words in (["serve"], ["playtest", "host", "--group", "127.255.255.255:28983"]):
            with self.subTest(words[0]), serving(self.project, *words, "--rate-limit", "1") as url:
                connection = http.client.HTTPConnection(url.removeprefix("http://"))
                self.addCleanup(connection.close)
                statuses = []
                while 429 not in statuses and len(statuses) < 1000:
                    connection.request("GET", "/manifest")
                    reply = connection.getresponse()
                    body = reply.read()
                    statuses.append(reply.status)
                self.assertEqual((statuses[0], statuses[-1]), (200, 429))
                self.assertEqual(reply.getheader("Retry-After"), "1")
                self.assertEqual(json.loads(body)["error"]["code"], "too-many-requests")

    def flood(self, url, method):
        """Calls with an empty message until one is refused."""
        with grpc.insecure_channel(url.removeprefix("grpc://"),
                                   [("grpc.enable_http_proxy", 0)]) as channel:
            call = functools.partial(channel.unary_unary(method), b"",
                                     metadata=[("databuild-user-bin", b"ana")])
            call()
            with self.assertRaises(grpc.RpcError) as raised:
                for _ in range(1000):
                    call()
        self.assertEqual(raised.exception.code(), grpc.StatusCode.UNAVAILABLE)
        return raised.exception.details()

    def test_a_flooded_worker_refuses_and_the_build_goes_on(self):
        with serving(self.outside, "--store", "farm", "--rate-limit", "1",
                     program="databuild-worker") as url:
            said = self.flood(url, "/build.bazel.remote.execution.v2.Capabilities/GetCapabilities")
            self.assertIn("over 1 requests in a second", said)
            built = self.build("--compiledpull", "--distribute", "--remote", url)
            self.assertEqual((built.returncode, json.loads(built.stdout)["compiled"]), (0, 1))

    def test_a_flooded_repository_refuses_and_its_client_waits(self):
        with serving(self.outside, "repo", "serve", "--store", "repository",
                     "--rate-limit", "2") as url:
            said = self.flood(url, "/databuild.repository.v1.Repository/FindMissing")
            self.assertEqual(said, "too-many-requests")
            must(self.project, "repo", "import", url)
            self.assertIn("Import", must(self.project, "asset", "history", "sound.item.json"))

    def test_a_rate_of_nothing_is_a_mistake(self):
        for words in (["serve"], ["repo", "serve", "--store", "repository"]):
            self.assertIn("give 1 or more", run(self.project, *words, "--rate-limit", "0").stderr)


if __name__ == "__main__":
    unittest.main()
