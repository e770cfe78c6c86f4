"""What an importer may leave and read, and what becomes of one that misbehaves."""
import json
import os
import shutil
import subprocess
import time
import unittest

from importing import Importing, command, image
from programs import BIN, run
from studio import LATER, SHIPPING, png

STAGE = 'stage = "development"'


class Outputs(Importing):
    def test_each_file_is_an_asset_of_its_suffixes_type(self):
        self.add({"icons/b.png": png(2), "m/a.imp": {"write": {
            "art/a.png": image(1), "plain.txt": "text", "unused.bin": "x", ".hidden": "x",
            "data/a.item.json": {"icon": "../art/a.png", "teaser": "../../icons/b.png"}}}})
        rows = self.manifest()
        self.assertEqual({path: row["type"] for path, row in rows.items()}, {
            "icons/b.png": "Texture", "m/a.imp": "Imp", "m/a.imp#art/a.png": "Texture",
            "m/a.imp#plain.txt": "Raw", "m/a.imp#data/a.item.json": "Item"})
        item = self.read("m/a.imp#data/a.item.json", "--as-json")
        self.assertEqual([item["icon"], item["teaser"]],
                         [rows["m/a.imp#art/a.png"]["guid"], rows["icons/b.png"]["guid"]])
        self.assertEqual(self.read("m/a.imp")["files"]["plain.txt"],
                         rows["m/a.imp#plain.txt"]["guid"])
        self.must("export", self.top / "out")
        self.assertEqual((self.top / "out/m/a.imp~art/a.png.ktx2").read_bytes()[:4], b"\xabKTX")

    def test_a_path_stands_for_its_only_file_of_a_type(self):
        self.add({"a.imp": {"write": {"x.png": image(1), "x.txt": ""}},
                  "u.item.json": {"icon": "a.imp"},
                  "v.item.json": {"icon": "a.imp#x.png"}})
        guid = self.manifest()["a.imp#x.png"]["guid"]
        for user in ("u.item.json", "v.item.json"):
            self.assertEqual(self.read(user, "--as-json")["icon"], guid)
        self.add({"a.imp": {"write": {"x.png": image(1), "y.png": image(2)}}})
        self.assertIn("u.item.json:1:10: error[wrong-type]: 'a.imp' gives 2 files of type Texture",
                      self.refused("--compile", "all"))

    def test_an_equal_file_is_not_compiled_again(self):
        self.add({"a.imp": {"write": {"x.png": image(1), "y.png": image(2)}}})
        self.build()
        self.add({"a.imp": {"write": {"x.png": image(1), "y.png": image(3)}}})
        built = self.build()
        self.assertEqual((built["imported"], built["compiled"]), (1, 1))
        self.assertEqual(self.build()["imported"], 0)
        self.assertEqual(self.build("--no-incremental")["imported"], 1)

    def test_rules_and_sidecars_reach_the_tool_and_its_files(self):
        self.configure(command("Imp", 0x200, 'settings = { scale = 1, mode = "a" }', ', "{name}"') +
                       '[[rule]]\nmatch = "m/**"\ntype = "Imp"\nimp.scale = 0.5\n'
                       '[[rule]]\nmatch = "*#y.png"\ntexture.max_size = 4\n')
        self.add({"m/a b.dat": {"describe": 1, "write": {"x.png": image(1), "y.png": image(1)}},
                  "m/a b.dat.meta": 'imp.mode = "b"\ntexture.mips = false'})
        self.assertEqual(self.read("m/a b.dat#described.txt"),
                         {"name": "a b.dat", "settings": {"scale": 0.5, "mode": "b"}})
        x, y = (json.loads(self.must("explain", f"m/a b.dat#{name}.png", "--json"))["settings"]
                for name in "xy")
        self.assertEqual((x["mips"], y["mips"], y["max_size"]), (False, False, 4))
        self.assertNotEqual(x["max_size"], 4)

    def test_the_report(self):
        self.configure(self.COMMANDS + '[[rule]]\nmatch = "*.imp"\nrequire = "tiles <= 4"\n')
        report = {"references": ["b.png"], "facts": {"tiles": 4},
                  "diagnostics": [{"severity": "warning", "message": "odd", "line": 7}]}
        self.add({"a.imp": {"report": report}, "b.png": png(1),
                  "p.package.json": {"roots": ["a.imp"]}})
        for _ in ("made", "replayed"):
            self.assertIn("a.imp:7:1: warning[tool-report]: odd",
                          run(self.game, "--compile", "all").stderr)
        self.assertEqual(self.shipped(), {"a.imp", "b.png"})
        self.add({"a.imp": {"report": report | {"facts": {"tiles": 5}}}})
        self.assertIn(("a.imp", "requirement"), self.problems())

    def test_an_import_of_an_import(self):
        inner = {"write": {"x.png": image(1)}}
        self.add({"a.imp": {"write": {"b.sub": inner}},
                  "u.item.json": {"icon": "a.imp#b.sub#x.png"}})
        self.assertEqual(self.read("u.item.json", "--as-json")["icon"],
                         self.manifest()["a.imp#b.sub#x.png"]["guid"])
        self.add({"a.imp": {"write": {"b.sub": {"write": {"c.imp": {}}}}}})
        self.assertIn(("a.imp#b.sub", "cycle"), self.problems())

    def test_a_move_keeps_guids_and_rewrites_users(self):
        self.add({"a.imp": {"write": {"x.png": image(1), "i.item.json": {"icon": "x.png"}}},
                  "u.item.json": {"icon": "a.imp", "teaser": "a.imp#x.png"}})
        guid = self.manifest()["a.imp#x.png"]["guid"]
        self.must("mv", "a.imp", "m/b.imp")
        self.assertEqual(json.loads((self.assets / "u.item.json").read_text()),
                         {"icon": "m/b.imp", "teaser": "m/b.imp#x.png"})
        self.assertEqual(self.build()["imported"], 0)
        self.assertEqual(self.manifest()["m/b.imp#x.png"]["guid"], guid)


class Inputs(Importing):
    def test_a_new_match_rebuilds_only_its_importer(self):
        self.add({"a.imp": {"needs": ["/a/**/*.txt"], "list": "seen.txt"}, "a/1.txt": "1",
                  "m/b.imp": {"needs": ["b/*.txt"], "list": "seen.txt"}})
        self.build()
        for files, imports in (({"a/deep/2.txt": "2"}, 1), ({"a/3.dat": "3"}, 0),
                               ({"m/b/4.txt": "4"}, 1),
                               ({"a/1.txt": "5"}, 1)):
            self.add(files)
            self.assertEqual(self.build()["imported"], imports, files)
        self.assertEqual(self.read("a.imp#seen.txt"), {"a/1.txt": "5", "a/deep/2.txt": "2"})
        self.assertEqual(self.read("m/b.imp#seen.txt"), {"b/4.txt": "4"})
        self.must("mv", "a/1.txt", "elsewhere.txt")
        self.assertEqual(self.read("a.imp#seen.txt"), {"a/deep/2.txt": "2"})

    def test_a_name_with_a_patterns_characters(self):
        self.add({"a.imp": {"needs": ["x[1].txt"], "list": "seen.txt"}, "x[1].txt": "a",
                  "x1.txt": "b"})
        self.assertEqual(self.read("a.imp#seen.txt"), {"x[1].txt": "a"})

    def test_results_and_facts(self):
        self.configure(command("Imp", 0x200, 'results = ["/*.note.json"]\nfacts = ["/b.png"]'))
        self.add({"a.imp": {"list": "seen.txt"}, "b.png": png(1), "n.note.json": {"text": "one"}})
        seen = self.read("a.imp#seen.txt")
        self.assertEqual(json.loads(seen.pop("b.png.facts.json"))["width"], 8)
        (compiled,) = seen.values()
        self.assertRegex(compiled, "(?s)^DBSB.*one")
        # Neither changes what the importer reads.
        self.add({"b.png": png(2), "n.note.json": '// A comment\n{"text": "one"}'})
        self.assertEqual(self.build()["imported"], 0)
        self.add({"n.note.json": {"text": "two"}})
        self.assertEqual(self.build()["imported"], 1)
        self.add({"b.png": "broken"})
        self.assertIn(("a.imp", "import-failed"), self.problems())

    def test_a_cycle_cannot_live_on_an_earlier_builds_files(self):
        self.add({"a.imp": {"write": {"x.txt": "x"}},
                  "b.imp": {"needs": ["a.imp#x.txt"], "write": {"y.txt": "y"}}})
        self.assertEqual(self.problems(), set())
        self.add({"a.imp": {"needs": ["b.imp#y.txt"], "write": {"x.txt": "x"}}})
        self.assertEqual(self.problems(), {("a.imp", "import-failed"), ("b.imp", "import-failed")})

    def test_results_that_wait_for_each_other(self):
        self.configure(command("Imp", 0x200, 'results = ["/*.imp"]'))
        self.add({"a.imp": {}, "b.imp": {"sleep": 0}})
        self.assertEqual(self.problems(), {("a.imp", "cycle"), ("b.imp", "cycle")})

    def test_a_tool_is_hashed_once(self):
        self.configure(command("Imp", 0x200, 'tool_files = ["tools/large.dat"]'))
        self.add({"tools/large.dat": "one"}, self.game)
        self.add({"a.imp": {}})
        time.sleep(0.1)
        self.build()
        traced = subprocess.run(["strace", "-f", "-e", "trace=openat", BIN / "databuild",
                                 "--compile", "all"],
                                cwd=self.game, capture_output=True, text=True, check=True,
                                env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}).stderr
        self.assertIn("databuild.toml", traced)
        self.assertNotIn("large.dat", traced)
        before = (self.game / "tools/large.dat").stat()
        self.add({"tools/large.dat": "two"}, self.game)
        os.utime(self.game / "tools/large.dat", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.build()["imported"], 1)


class Faults(Importing):
    def test_each_fails_one_asset(self):
        self.add({"outside.txt": "not an asset"}, self.game)
        outside = str(self.game / "outside.txt")
        faults = {
            "crash": ({"crash": 1}, "command-failed"), "hang": ({"sleep": 600}, "builder-timeout"),
            "cut": ({"report": '{"facts": '}, "bad-report"),
            "misspelt": ({"report": {"refs": []}}, "bad-report"),
            "nested": ({"report": {"facts": {"a": []}}}, "bad-report"),
            "unsure": ({"report": {"diagnostics": [{"message": "x"}]}}, "bad-report"),
            "error": ({"report": {"diagnostics": [{"severity": "error", "message": "x"}]}},
                      "tool-report"),
            "climbs": ({"report": {"references": ["../outside.txt"]}}, "missing-file"),
            "absolute": ({"report": {"references": [outside]}}, "missing-file"),
            "link": ({"link": {"x.txt": outside}}, "bad-report"),
            "folder": ({"link": {"x": str(self.game)}}, "bad-report"),
            "case": ({"write": {"x.txt": "", "X.txt": ""}}, "bad-report"),
            "package": ({"write": {"x.package.json": {"roots": []}}}, "bad-report"),
            "reads": ({"read": outside}, "undeclared-input")}
        self.add({f"{name}.imp": orders for name, (orders, _) in faults.items()})
        self.add({f"sound{n}.imp": {"write": {"x.txt": f"{n}"}} for n in range(6)})
        for persistent in ("true", "false"):
            with self.subTest(persistent=persistent):
                self.configure(command("Imp", 0x200, f"timeout = 3\npersistent = {persistent}"))
                self.assertEqual(self.problems(),
                                 {(f"{name}.imp", code) for name, (_, code) in faults.items()})
                self.assertEqual(self.must("cat", "sound5.imp#x.txt"), "5")

    def test_a_name_is_never_an_option(self):
        self.configure(command("Imp", 0x200, last=', "{name}"'))
        self.add({"--delete.imp": {}})
        self.assertEqual(self.problems(), {("--delete.imp", "command-failed")})

    def test_an_import_is_for_every_target(self):
        self.configure(command("Imp", 0x200, last=', "{target}"'))
        self.assertIn("error[bad-command]", self.refused("--compile", "all"))


class Persistence(Importing):
    def processes(self, count):
        self.add({f"{n}.imp": {"pid": n} for n in range(count)})
        self.build("-j2")
        return {row["digest"] for path, row in self.manifest().items() if "#" in path}

    def test_many_jobs_pay_for_one_start_on_each_core(self):
        self.assertLessEqual(len(self.processes(1000)), 2)

    def test_otherwise_each_has_its_own(self):
        self.configure(command("Imp", 0x200))
        self.assertEqual(len(self.processes(5)), 5)

    def test_it_ends_with_the_build(self):
        self.processes(1)
        with self.assertRaises(ProcessLookupError):
            os.kill(self.read("0.imp#pid.txt"), 0)


class Hidden(Importing):
    def test_files_follow_their_source(self):
        self.add({"a.imp": {"write": {"x.png": image(1), "b.sub": {"write": {"y.txt": ""}}}},
                  "a.imp.meta": STAGE, "public.txt": ""})
        self.assertEqual(self.shipped(), {"public.txt"})

    def test_an_import_is_as_hidden_as_its_inputs(self):
        self.add({"a.imp": {"needs": ["/art/**"], "list": "all.txt"}, "art/old.txt": "",
                  "art/new.txt": "x",
                  "art/new.txt.meta": STAGE, "public.txt": ""})
        self.assertEqual(self.problems(), {("a.imp", "stage")})
        self.assertEqual(self.shipped(), {"public.txt"})

    def test_a_source_that_only_hidden_content_uses_stays_out_of_main(self):
        self.add({"a.imp": {"write": {"x.png": image(1), "notes.txt": "x"}}, "public.txt": "",
                  "h.hero.json": {"name": "Umbra", "ships": LATER, "portrait": "a.imp"}})
        self.assertEqual(self.shipped(), {"public.txt"})

    def test_the_gate_follows_an_import(self):
        self.add({"next/a.imp": {"write": {"x.png": image(1)}},
                  "base/u.item.json": {"icon": "/next/a.imp"},
                  "base.package.json": {"roots": ["base/**"]},
                  "next.package.json": {"roots": ["h.item.json"], "private": ["next/*.imp"],
                                        "ships": LATER},
                  "h.item.json": {"teaser": "b.png"}, "b.png": png(2)})
        self.assert_no_bundle("next/a.imp#x.png:1:1: error[leak-reach]")

    def test_and_a_pattern(self):
        self.add({"base/a.imp": {"needs": ["/art/**"], "list": "all.txt"}, "art/b.png": png(2),
                  "base.package.json": {"roots": ["base/**"]}, "h.item.json": {"icon": "art/b.png"},
                  "next.package.json": {"roots": ["h.item.json"], "ships": LATER}})
        self.assert_no_bundle("error[leak-reach]", "base/a.imp#all.txt -> base/a.imp -> art/b.png")
        self.must("--bundle", "--environment", "shipping", "--date", LATER)

    def test_and_words(self):
        self.add({"a.imp": {"write": {"x.txt": "meet Umbra"}},
                  "h.hero.json": {"name": "Umbra", "ships": LATER}})
        self.assert_no_bundle("a.imp#x.txt:1:1: error[leak-word]", flags=SHIPPING)


class Sharing(Importing):
    def setUp(self):
        super().setUp()
        self.configure('[targets.desktop]\ntexture = "bc"\n[targets.mobile]\ntexture = "astc"\n' +
                       self.COMMANDS)
        self.add({f"{n}.imp": {"write": {"x.png": image(n), "i.item.json": {"icon": "x.png"}},
                               "sleep": 0.1}
                  for n in range(12)})
        self.remote = "--remote", self.start("--store", self.top / "farm", "--tools",
                                             self.game / "databuild.toml",
                                             program="databuild-worker")

    def test_imports_run_on_workers(self):
        local = self.build("--state-dir", self.top / "local")
        far = self.build("-j1", "--distribute", *self.remote)
        self.assertEqual((far["manifests"], far["diagnostics"]), (local["manifests"], []))
        self.assertTrue(any(job["path"].endswith(".imp") for job in far["slowest"]))
        trace = self.top / "trace.json"
        self.build("-j1", "--distribute", "--state-dir", self.top / "again", "--trace", trace,
                   *self.remote)
        self.assertRegex(trace.read_text(), r'\.imp"[^\n]*worker')

    def test_a_pull_imports_nothing_even_for_another_target(self):
        published = self.build("--publish", *self.remote)
        shutil.rmtree(self.game / ".databuild")
        pulled = self.build("--compiledpull", *self.remote)
        self.assertEqual((pulled["imported"], pulled["compiled"], pulled["manifests"]),
                         (0, 0, published["manifests"]))
        mobile = self.build("--compiledpull", "--targetplatform", "mobile", *self.remote)
        self.assertEqual((mobile["imported"], mobile["compiled"], mobile["diagnostics"]),
                         (0, 12, []))

    def test_files_that_the_farm_has_lost_are_imported_again(self):
        self.build("--publish", *self.remote)
        shutil.rmtree(self.game / ".databuild")
        self.build("--compiledpull", *self.remote)
        shutil.rmtree(self.top / "farm/cas")
        self.assertEqual(self.build("--targetplatform", "mobile")["failed"], 0)

    def test_clean_keeps_them(self):
        self.build()
        self.must("clean", "--max-size", "1")
        self.must("verify")
        self.add({"0.imp.meta": "texture.mips = false"})
        built = self.build()
        self.assertEqual((built["imported"], built["compiled"]), (0, 1))


if __name__ == "__main__":
    unittest.main()
