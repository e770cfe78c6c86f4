"""Memory follows the budget, and not the size of a file. These count bytes and processes."""
import hashlib
import json
import os
import struct
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

import msgpack

from limits_test import SANITIZED
from programs import BIN, CHECKOUT, ENVIRONMENT, must, must_json, run, write_files

sys.path.append(str(CHECKOUT))
from benchmarks import memory  # noqa: E402
from benchmarks.memory import MIB  # noqa: E402

measures_memory = unittest.skipIf(SANITIZED, "a sanitizer's memory is not the program's")


class MemoryTest(unittest.TestCase):
    def setUp(self):
        self.outside = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.project = self.outside / "game"
        self.assets = self.project / "assets"

    def make(self, files):
        memory.make_project(self.project, dict(files).items())

    def build(self, *flags, status=0):
        usage = memory.watch([BIN / "databuild", "--compile", "all", "--json", *flags],
                             self.project, ENVIRONMENT)
        self.assertEqual(usage.status, status, usage.output)
        return usage

    def fixed_cost(self, files):
        self.make(files)
        return self.build()

    def compiled(self, name):
        return subprocess.check_output([BIN / "databuild", "cat", name], cwd=self.project,
                                       env=ENVIRONMENT)


class Budget(MemoryTest):
    def test_many_threads_give_memory_back_between_waves(self):
        self.make({f"{number}.txt": b"%d" % number for number in range(300)})
        for attempt in range(20):
            self.build("-j8", "--memory", "1", "--state-dir", self.outside / str(attempt))

    def test_models_past_the_budget_are_scanned_split_and_compiled_in_turn(self):
        self.make(memory.terrains(3 * MIB, 8))
        # The pool gets a process more only when all that it has are busy.
        self.assertEqual(len(self.build("-j8", "--memory", "8").children), 1)

    @measures_memory
    def test_a_model_takes_less_than_five_times_its_file(self):
        fixed = self.fixed_cost({"a.glb": memory.terrain(4096, 0)})
        self.make({"a.glb": memory.terrain(24 * MIB, 0)})
        self.assertLess(self.build().largest - fixed.largest, 5 * 24 * MIB)

    @measures_memory
    def test_hashing_holds_no_more_than_may_be_kept(self):
        fixed = self.fixed_cost({"a.bin": b""})
        self.make({f"{n}.mp4": bytes([n]) * 15 * MIB for n in range(8)})
        self.assertLess(self.build("-j8", "--memory", "8").largest - fixed.largest, 30 * MIB)

    @measures_memory
    def test_the_build_holds_a_large_result_once(self):
        def run_length_tga(side):
            return (struct.pack("<3B5x4H2B", 0, 0, 10, 0, 0, side, side, 32, 8)
                    + b"\xff\1\2\3\4" * (side * side // 128))

        self.make({"a.tga": run_length_tga(4096),
                   "a.tga.meta": b"texture.compress = false\ntexture.mips = false\n"})
        with subprocess.Popen([BIN / "databuild", "--compile", "all"], cwd=self.project,
                              env=ENVIRONMENT, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as build:
            own_peak = 0
            while build.poll() is None:
                for line in Path(f"/proc/{build.pid}/status").read_text().splitlines():
                    own_peak = int(line.split()[1]) << 10 if "VmHWM" in line else own_peak
                time.sleep(0.002)
        self.assertGreater(len(self.compiled("a.tga")), 64 * MIB)
        self.assertLess(own_peak, 112 * MIB)

    def test_a_worker_runs_jobs_past_its_budget_in_turn(self):
        self.make(memory.terrains(6 * MIB, 8))
        command = [BIN / "databuild-worker", "--listen", "127.0.0.1:0", "--store", "farm",
                   "-j", "8", "--memory", "8MiB"]
        with subprocess.Popen(command, cwd=self.outside, env=ENVIRONMENT, text=True,
                              stdout=subprocess.PIPE) as worker:
            self.addCleanup(worker.kill)
            url = "grpc://" + worker.stdout.readline().split("://")[1].split()[0].rstrip(",;")
            usage, built = memory.Usage(), threading.Event()

            def sample():
                while not built.wait(0.002):
                    usage.sample(worker.pid)

            sampler = threading.Thread(target=sample)
            sampler.start()
            done = run(self.project, "--compile", "all", "-j1", "--distribute", "--remote", url)
            built.set()
            sampler.join()
            worker.terminate()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(len(usage.children), 1)
        self.assertEqual(usage.most_children, 1)


class Refusals(MemoryTest):
    LIMITS = {"a.obj": 1024, "a.fbx": 1024, "a.dae": 1024, "a.gltf": 256, "a.glb": 2048,
              "a.png": 2048, "a.wav": 2048, "a.frag": 16, "a.po": 256, "a.strings.csv": 256,
              "a.table.csv": 256, "a.table.json": 256, "b.table.msgpack": 64,
              "a.material.json": 256, "a.atlas.json": 256, "a.font.json": 256,
              "a.texture.json": 256, "a.package.json": 256}

    def test_no_type_reads_a_file_past_its_limit(self):
        self.make({name: b"" for name in self.LIMITS} | {"fine.table.json": b"{}"})
        for name, limit in self.LIMITS.items():
            os.truncate(self.assets / name, limit * MIB + 1)
        for _ in ("cold", "again"):
            usage = self.build(status=1)
            self.assertLess(usage.read, 8 * MIB)
            found = json.loads(usage.output)["diagnostics"]
            self.assertEqual({each["path"] for each in found if each["code"].endswith("too-large")},
                             set(self.LIMITS))
        must(self.project, "cat", "fine.table.json", "--as-json")

    def test_a_rule_can_then_make_it_raw(self):
        self.make({"a.frag": b"x" * 17 * MIB, "ogre.mesh": bytes(17 * MIB)})
        found = json.loads(self.build(status=1).output)["diagnostics"]
        self.assertEqual([each["path"] for each in found], ["a.frag"])
        write_files(self.project, {
            "databuild.toml": memory.PROJECT + '[[rule]]\nmatch = "*.frag"\ntype = "Raw"\n'})
        self.build()
        self.assertEqual(self.compiled("a.frag"), b"x" * 17 * MIB)

    def test_nor_is_it_read_for_an_heir_or_a_move(self):
        self.make({"a.table.json": b"", "heir.table.json": b'{"$base": "a.table.json"}',
                   "b.txt": b""})
        os.truncate(self.assets / "a.table.json", 257 * MIB)
        usage = self.build(status=1)
        self.assertLess(usage.read, 8 * MIB)
        self.assertEqual({each["code"] for each in json.loads(usage.output)["diagnostics"]},
                         {"too-large"})
        self.assertRegex(run(self.project, "mv", "b.txt", "c.txt").stderr,
                         r"a.table.json.*\[not-rewritten\]")

    def test_an_include_past_the_limit_fails_its_user(self):
        self.make({"a.frag": b'#version 450\n#include "big.glsl"\n', "big.glsl": b" " * 17 * MIB})
        self.assertRegex(run(self.project, "--compile", "all").stderr,
                         r"big.glsl.*\[too-large\].*16 MiB")


class LargeData(MemoryTest):
    SCHEMA = """
        enum Side { Left, Right }
        class Shape { vec3 at; @secret string note; }
        class Ball : Shape { @range(0, 9) float radius = 2; }
        union Either { int32 whole; array<int32> many; }
        class Row {
          Shape shape; Either either; Side side; ref<Raw> file; weakref<Raw> maybe;
          map<int32, string> names; array<array<int32>> grid; optional<string> word;
        }
        class Sheet { array<Row> rows; map<string, Row> named; set<string> tags; }
        asset Sheet = 0x101 { Sheet; }"""

    @staticmethod
    def row(n):
        long = 3000 if n % 500 == 7 else 2
        return {"shape": {"$type": "Ball", "radius": n % 9} if n % 2 else {"at": [n, 0.5, -1]},
                "either": {"many": list(range(long))} if n % 3 else {"whole": -n},
                "side": "Right", "file": "a.txt", "maybe": "a.txt" if n % 5 else None,
                "names": {str(k * 37 % 3001 - 9): f"é{k}" for k in range(long)},
                "grid": [list(range(long)), []], "word": None if n % 4 else ""}

    def make_sheets(self, files):
        self.make({"a.txt": b""} | files)
        write_files(self.project, {"schemas/sheet.ddl": self.SCHEMA})

    def read(self, name):
        return must_json(self.project, "cat", name, "--as-json")

    @measures_memory
    def test_dense_shapes_take_ten_times_their_file_at_most(self):
        fixed = self.fixed_cost({"a.table.json": b"{}"})
        for shape in memory.SHAPES:
            with self.subTest(shape):
                text = memory.table(shape, 3 * MIB)
                self.make({"a.table.json": text})
                self.assertLess(self.build().largest - fixed.largest, 10 * len(text))

    def test_long_lists_hold_what_short_ones_do(self):
        rows = [self.row(n) for n in range(1500)]
        sheet = {"rows": rows,
                 "named": {f"r{n * 7 % 1500}": rows[n * 7 % 1500] for n in range(1500)},
                 "tags": [f"t{n * 7 % 9000}" for n in range(20000)]}
        self.make_sheets({"a.sheet.json": json.dumps(sheet, indent=1).encode(),
                          "b.sheet.msgpack": msgpack.packb(sheet),
                          "short.sheet.json": json.dumps({"rows": rows[:6]}).encode()})
        self.build()
        read = self.read("a.sheet.json")
        self.assertEqual(read["rows"][:6], self.read("short.sheet.json")["rows"])
        for key in ("either", "names", "grid", "word"):
            self.assertEqual([row[key] for row in read["rows"]], [row[key] for row in rows])
        self.assertEqual(list(read["named"].items()),
                         sorted((f"r{n}", row) for n, row in enumerate(read["rows"])))
        self.assertEqual(read["tags"], sorted(set(sheet["tags"])))
        self.assertEqual(self.compiled("a.sheet.json"), self.compiled("b.sheet.msgpack"))

    def test_a_chain_of_heirs_edits_a_long_map(self):
        counts = {f"k{n}": n for n in range(20000)}
        files = {"0.table.json": {"counts": counts, "digits": list(range(5000))}}
        for n in range(1, 60):
            files[f"{n}.table.json"] = {"$base": f"{n - 1}.table.json",
                                        "counts": {f"k{n}": None, f"new{n}": n, "k0": n}}
        self.make({name: json.dumps(value).encode() for name, value in files.items()})
        self.build()
        read = self.read("59.table.json")
        self.assertEqual(read["digits"], list(range(5000)))
        self.assertEqual(read["counts"], {key: n for key, n in counts.items() if n >= 60}
                         | {f"new{n}": n for n in range(1, 60)} | {"k0": 59})

    def test_faults_in_long_lists_have_their_lines(self):
        def sheet(field, lines, line):
            start, end = "[]" if field == "rows" else "{}"
            lines = lines[:4998] + [line] + lines[4998:]
            return (f'{{"{field}": {start}\n' + ",\n".join(lines) + end + "}").encode()

        rows, named = ["{}"] * 9000, [f'"r{n}": {{}}' for n in range(9000)]
        keys = ", ".join(f'"{n}": ""' for n in range(9000))
        self.make_sheets({
            "type.sheet.json": sheet("rows", rows, '{"word": 1}'),
            "range.sheet.json": sheet("rows", rows, '{"shape": {"$type": "Ball", "radius": 10}}'),
            "file.sheet.json": sheet("rows", rows, '{"file": "gone.txt"}'),
            "twice.sheet.json": sheet("named", named, '"r3": {}'),
            "spelt.sheet.json": sheet("rows", rows, f'{{"names": {{{keys}, "007": ""}}}}')})
        found = json.loads(self.build(status=1).output)["diagnostics"]
        places = {(each["path"].split(".")[0], each["code"], each["line"]) for each in found}
        self.assertEqual(places,
                         {("type", "data-type", 5000), ("range", "data-range", 5000),
                          ("file", "missing-file", 5000), ("twice", "duplicate-key", 5000),
                          ("spelt", "duplicate-key", 5000)})


class LongSounds(MemoryTest):
    @measures_memory
    def test_a_long_sound_takes_what_a_short_one_does(self):
        fixed = self.fixed_cost({"a.wav": memory.tone(1)})
        sound = memory.tone(200)
        unsized = sound[:4] + bytes(4) + sound[8:40] + bytes(4) + sound[44:]
        self.make({"a.wav": sound, "unsized.wav": unsized, "kept.wav": sound,
                   "kept.wav.meta": b"sound.keep_source = true"})
        self.assertLess(self.build("-j1").largest - fixed.largest, 12 * MIB)
        self.assertEqual(self.compiled("a.wav"), self.compiled("unsized.wav"))
        self.assertEqual(hashlib.sha256(self.compiled("kept.wav")).digest(),
                         hashlib.sha256(sound).digest())

    def test_a_streamed_sound_gives_the_same_bytes_and_leaves_no_file(self):
        sound = memory.tone(2)
        padded = (sound[:4] + struct.pack("<I", len(sound) + 5 * MIB) + sound[8:]
                  + struct.pack("<4sI", b"JUNK", 5 * MIB) + bytes(5 * MIB))
        self.make({"a.wav": sound, "padded.wav": padded, "cut.wav": memory.tone(30)[:5 * MIB]})
        found = json.loads(self.build(status=1).output)["diagnostics"]
        self.assertEqual([(each["path"], each["code"]) for each in found],
                         [("cut.wav", "sound-cut-off")])
        self.assertEqual(self.compiled("a.wav"), self.compiled("padded.wav"))
        self.assertEqual(list((self.project / ".databuild").glob("*.tmp")), [])


if __name__ == "__main__":
    unittest.main()
