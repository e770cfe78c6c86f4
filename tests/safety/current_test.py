"""Nothing old passes for new."""
import base64
import json
import mmap
import os
import shutil
import subprocess
import sys
import time
import unittest
import urllib.request
from contextlib import ExitStack

from programs import run, serving
from studio import PROJECT, SHIPPING, Studio, files_in, git, png


class Commands(Studio):

    def setUp(self):
        super().setUp()
        self.add({"a.txt": "old", "b.txt": "old"})
        self.must("--compile", "all", "--environment", "all")
        self.out = self.top / "out"

    def exported(self, *flags):
        self.must("export", self.out, *flags)
        files = files_in(self.out)
        del files[".databuild-output"], files["manifest.json"]
        return files

    def test_export_after_an_edit(self):
        self.exported()
        self.add({"a.txt": "new"})
        self.assertEqual(self.exported(), {"a.txt": b"new", "b.txt": b"old"})

    def test_export_after_compiling_one_asset(self):
        self.exported()
        self.add({"a.txt": "new", "b.txt": "new too"})
        self.must("--compile", "a.txt")
        self.assertEqual(self.exported(), {"a.txt": b"new", "b.txt": b"new too"})

    def test_after_a_failed_shipping_build(self):
        self.add({"a.txt": "new", "broken.png": "no image"})
        self.refused("--compile", "all", *SHIPPING)
        for words in (("export", self.out), ("manifest", "list")):
            self.assertIn("broken.png", self.refused(*words, *SHIPPING))
        self.assertFalse(self.out.exists())
        self.assertEqual(self.must("cat", "a.txt", *SHIPPING), "new")

    def test_cat(self):
        self.add({"a.txt": "new"})
        (self.assets / "b.txt").unlink()
        self.assertEqual(self.must("cat", "a.txt"), "new")
        self.refused("cat", "b.txt")

    def test_explain(self):
        self.add({"a.txt": "new"})
        self.assertEqual(
            json.loads(self.must("explain", "a.txt", "--json"))["state"], "out of date")

    def test_manifest_list_and_diff(self):
        self.exported()
        self.add({"c.txt": "new"})
        self.assertIn("added   c.txt",
                      self.must("manifest", "diff", self.out, "desktop.development.dev.dev.dev"))
        self.add({"d.txt": "new"})
        self.assertIn("d.txt", self.must("manifest", "list"))

    def test_a_path_that_changes_between_file_and_folder(self):
        for files in ({"x": b"file"}, {"x/y/z": b"below"}, {"x": b"file again"}):
            subprocess.run(["rm", "-rf", self.assets / "x"], check=True)
            self.add(files)
            self.must("--compile", "all")
            self.assertEqual(self.exported(), files | {"a.txt": b"old", "b.txt": b"old"})

    def test_names_that_a_folder_cannot_hold(self):
        uri = "data:image/png;base64," + base64.b64encode(png(1)).decode()
        self.add({
            "m.gltf": {
                "asset": {"version": "2.0"}, "textures": [{"source": 0}], "images":
                [{"name": "é" * 130, "uri": uri}], "materials": [{"emissiveTexture":
                                                                  {"index": 0}}]}, "t.png": png(2),
            "t.png.ktx2/a.txt": "below", "manifest.json/a.txt": "below"})
        self.must("--compile", "all")
        files = self.exported()
        rows = json.loads((self.out / "manifest.json").read_text())["assets"]
        self.assertIn("m.gltf#" + "é" * 130, [row["path"] for row in rows])
        self.assertEqual({row["file"]: row["size"]
                          for row in rows}, {name: len(content)
                                             for name, content in files.items()})

    def test_a_budget_follows_what_is_left_out(self):
        self.add({"a.png": png(1), "a.hero.json": {"$stage": "future", "portrait": "a.png"}})
        self.configure('[[budget]]\npackage = "main"\nmax = 10\n')
        self.must("--compile", "all", *SHIPPING)
        (self.assets / "a.hero.json").unlink()
        self.assertIn("error[budget]", self.refused("--compile", "all", *SHIPPING))

    def test_a_budget_follows_a_withheld_package(self):
        self.add({"next.package.json": {"$stage": "future", "roots": ["a.txt", "b.txt"]}})
        self.configure('[[budget]]\nmax = 1\n')
        self.must("--compile", "all", *SHIPPING)
        (self.assets / "next.package.json").unlink()
        self.assertIn("error[budget]", self.refused("--compile", "all", *SHIPPING))


class Server(Studio):

    def serve(self, path):
        self.url = self.start("serve")
        self.get("/assets/" + path)
        # The first looks for changes that a start brings on are over by now.
        time.sleep(2.5)

    def get(self, path):
        return urllib.request.urlopen(self.url + path).read()

    def assert_noticed(self, change):
        """By the server itself: nothing here asks it to build."""

        def manifest():
            return json.loads(self.get("/status"))["manifest"]

        before = manifest()
        change()
        deadline = time.monotonic() + 30
        while manifest() == before:
            self.assertLess(time.monotonic(), deadline, "the server has not noticed")
            time.sleep(0.1)

    def link(self, name, text):
        target = self.game / "linked" / name.replace("/", "-")
        self.add({target.name: text}, target.parent)
        (self.game / name).unlink(missing_ok=True)
        (self.game / name).symlink_to(target)
        return target

    def mapped(self, name):
        file = self.stack.enter_context(open(self.assets / name, "r+b"))
        return self.stack.enter_context(mmap.mmap(file.fileno(), 0))

    def test_a_linked_sidecar(self):
        self.add({"a.png": png(1)})
        target = self.link("assets/a.png.meta", "texture.mips = true")
        self.serve("a.png")
        self.assert_noticed(lambda: target.write_text("texture.mips = false"))

    def test_a_linked_project_file(self):
        self.add({"a.png": png(1)})
        target = self.link("databuild.toml", PROJECT)
        self.serve("a.png")
        self.assert_noticed(
            lambda: target.write_text(PROJECT + '[[rule]]\nmatch = "*.png"\ntexture.mips = false'))

    def test_a_linked_schema_and_one_in_a_new_folder(self):
        schema = "class AData {{ int32 n = {}; }} asset A = 0x200 {{ AData; }}".format
        self.add({"x.a.json": {}, "x.b.json": {}})
        target = self.link("schemas/a.ddl", schema(1))
        self.serve("x.a.json")
        self.assert_noticed(lambda: target.write_text(schema(2)))
        self.get("/assets/x.b.json")
        time.sleep(2.5)
        self.assert_noticed(lambda: self.add(
            {"schemas/new/b.ddl": "class BData { int32 n; } asset B = 0x201 { BData; }"}, self.game)
                            )

    def test_a_later_hard_link(self):
        self.add({"a.txt": "one"})
        self.serve("a.txt")
        os.link(self.assets / "a.txt", self.top / "elsewhere")
        self.assert_noticed(lambda: (self.top / "elsewhere").write_text("two"))

    def test_a_mapping(self):
        self.add({"a.txt": "one"})
        self.serve("a.txt")
        mapping = self.mapped("a.txt")
        self.assert_noticed(lambda: mapping.write(b"two"))

    def test_a_passing_io_error(self):
        self.add({"a.txt": "one"})
        self.serve("a.txt")
        lock = self.game / ".databuild/lock"
        lock.unlink()
        lock.mkdir()
        self.add({"a.txt": "two"})
        deadline = time.monotonic() + 30
        while b'"io"' not in self.get("/status"):
            self.assertLess(time.monotonic(), deadline, "the server has not failed")
            time.sleep(0.1)
        time.sleep(2.5)
        self.assert_noticed(lock.rmdir)

    def test_what_leaves_the_machine_lists_the_files_itself(self):
        self.add({"a.txt": "00"})
        self.serve("a.txt")
        for turn, words in enumerate((("--bundle", *SHIPPING), ("--bundle",), ("sync", "../kit"))):
            self.must("--compile", "all")
            os.link(self.assets / "a.txt", self.top / f"elsewhere{turn}")
            (self.top / f"elsewhere{turn}").write_text(f"turn {turn}")
            (self.top / f"elsewhere{turn}").unlink()
            self.assertIn("Compiling a.txt", run(self.game, *words).stderr)


class Tools(Studio):

    def wrap(self, script, more=""):
        self.add(
            {
                "tools/bake.py": f"import sys\n{script}\nopen(sys.argv[2], 'w').write(text)\n",
                "tools/rules.py": "text = 'one'", "assets/a.nav": "a"}, self.game)
        self.configure(f'[[command]]\ntype = "Nav"\nid = 0x200\nsuffixes = ["nav"]\n{more}\n'
                       f'run = ["{sys.executable}", "tools/bake.py", "{{input}}", "{{output}}"]\n')

    def test_an_undeclared_module_is_an_error(self):
        self.wrap("from rules import text")
        for _ in ("from its source", "from its bytecode"):
            self.assertIn("error[undeclared-input]: the Nav tool read 'tools/rules.py'",
                          self.refused("--compile", "all"))

    def test_what_windows_needs_leaves_the_check_on_here(self):
        self.wrap("from rules import text", "check_inputs = false")
        self.assertEqual(self.must("cat", "a.nav"), "one")
        self.wrap("from rules import text", 'check_inputs = "where-possible"')
        self.assertIn("error[undeclared-input]", self.refused("--compile", "all"))
        self.wrap("from rules import text", 'check_inputs = "sometimes"')
        self.assertIn('true, false or "where-possible"', self.refused("--compile", "all"))

    def test_so_is_any_other_file_that_people_edit(self):
        self.add({"table.csv": "1"}, self.top)
        self.add({"b.txt": "1"})
        for path in (self.top / "table.csv", self.assets / "b.txt"):
            for script in (
                    f"text = open('{path}').read()",
                    f"import os\ntext = os.popen('cd {path.parent}; cat {path.name}').read()"):
                with self.subTest(script):
                    self.wrap(script)
                    self.assertRegex(self.refused("--compile", "all"),
                                     f"undeclared-input.*{path.name}")

    def test_a_declared_folder_is_tracked(self):
        self.wrap("from rules import text", 'tool_files = ["tools"]')
        self.assertEqual(self.must("cat", "a.nav"), "one")
        self.assertEqual(json.loads(self.must("--compile", "all", "--json"))["compiled"], 0)
        self.add({"tools/rules.py": "text = 'another'"}, self.game)
        self.assertEqual(self.must("cat", "a.nav"), "another")


class Sharing(Studio):

    def setUp(self):
        super().setUp()
        self.add({"a.txt": "one"})

    def farm(self):
        return "--remote", self.start("--store", self.top / "farm", program="databuild-worker")

    def test_a_release_needs_its_repository(self):
        with ExitStack() as running:
            url = running.enter_context(
                serving(self.game, "repo", "serve", "--store", self.top / "repository"))
            self.must("repo", "import", url)
        self.must("--sourcepull", "--compile", "all")
        self.assert_no_bundle("error[repository-unavailable]", flags=("--sourcepull", *SHIPPING))

    def test_a_detached_head_does_not_publish_as_main(self):
        farm = self.farm()
        for words in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "One"),
                      ("checkout", "-q", "--detach")):
            git(self.game, *words)
        self.assertIn("--remote-branch", self.refused("--publish", *farm))
        self.must("--publish", "--reserve", "1.0", *farm)
        for branch, pulled in (("main", 0), ("reserved:1.0", 1)):
            shutil.rmtree(self.game / ".databuild")
            said = self.must("--compile", "all", "--compiledpull", "--remote-branch", branch, *farm,
                             "--json")
            self.assertEqual(json.loads(said)["pulled"], pulled)

    def test_reserving_again_drops_the_earlier_executables(self):
        farm = self.farm()
        self.add({"bin/game": "old"}, self.game)
        get = ("playtest", "get", "1.0", "--with", "client", "--out", self.top / "play", *farm)
        self.must("--publish", "--reserve", "1.0", "--carry", "client=bin", *farm)
        self.must(*get)
        self.must("--publish", "--reserve", "1.0", *farm)
        self.assertIn("no-such-folder", self.refused(*get))


if __name__ == "__main__":
    unittest.main()
