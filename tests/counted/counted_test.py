"""Shapes whose work must grow no faster than their size."""
import json
import subprocess
import unittest

from counting import LIBRARIES, CountingTest
from programs import BIN, ENVIRONMENT, must, must_json, write_files

SETTINGS = '[project]\nname = "game"\nassets = "assets"\nschemas = "schemas"\n'
SCHEMA = "class List { array<ref<Raw>> files; } asset List = 0x100 { List; }"


class ProjectsTest(CountingTest):
    def project(self, assets, settings="", schema=SCHEMA):
        folder = self.folder / f"project-{len(list(self.folder.iterdir()))}"
        write_files(folder, {"databuild.toml": SETTINGS + settings, "schemas/game.ddl": schema})
        write_files(folder / "assets", assets)
        return folder


class Bundles(ProjectsTest):
    def bundled(self, packages, each):
        assets = {f"{p}/{n}.txt": f"{p} {n}" for p in range(packages) for n in range(each)}
        assets |= {f"p{p}.package.json": json.dumps({"roots": [f"{p}/*"]}) for p in range(packages)}
        project = self.project(assets)
        must(project, "--sourcepull", "--compile", "all", "--bundle", "--out", "out")
        return project

    def test_a_report_reads_each_asset_from_one_bundle(self):
        def blocks(packages):
            project = self.bundled(packages, 8)
            report = ["package", "report", "--out", "out", "--json"]
            return self.count(
                lambda: self.assertEqual(must_json(project, *report)["bundles"], "current")).blocks
        self.assert_linear(blocks, 10)

    def test_a_game_reads_an_asset_from_one_bundle(self):
        project = self.bundled(40, 8)
        bundles = next((project / "out").rglob("p0.bundle")).parent

        def blocks(*package):
            def play():
                with subprocess.Popen([BIN / "reload_client", bundles, "", "9/0.txt", *package],
                                      env=ENVIRONMENT, stdout=subprocess.PIPE) as game:
                    ready = game.stdout.readline()
                    game.terminate()
                self.assertEqual(ready, b"ready\n")
            return self.count(play).blocks
        # The last bundle by name. Its list is read as its assets are.
        self.assertEqual(blocks("p9") - blocks(), 8 + 1)


class Moves(ProjectsTest):
    def move(self, assets, settings="", repairs=False):
        project = self.project(assets, settings)
        must(project, "--sourcepull")
        if repairs:
            (project / "assets/old").rename(project / "assets/new")
        counts = self.count(lambda: must(project, "mv", "old", "new"))
        self.assertNotIn("old/", (project / "assets" / next(iter(assets))).read_text())
        return counts

    def comparisons(self, name, write, settings="", repairs=False):
        def work_at(size):
            files = [f"old/{number:05}.txt" for number in range(size)]
            assets = {name: write(files)} | dict.fromkeys(files, "")
            return self.move(assets, settings, repairs).comparisons
        return work_at

    def test_one_file_names_all_that_moves(self):
        pattern = '[[rule]]\nmatch = "*.scene"\nreference_pattern = "<(.*)>"\n'
        for name, write, settings in [
                ("all.list.json", lambda files: json.dumps({"files": files}), ""),
                ("all.package.json", lambda files: json.dumps({"roots": files}), ""),
                ("all.scene", lambda files: "".join(f"<{file}>\n" for file in files), pattern)]:
            with self.subTest(name):
                self.assert_linear(self.comparisons(name, write, settings), 500)

    def test_a_move_that_is_only_repaired(self):
        self.assert_linear(self.comparisons(
            "all.list.json", lambda files: json.dumps({"files": files}), repairs=True), 500)

    def test_every_file_of_a_folder_names_what_moves(self):
        def listed(size):
            users = {f"{number}.list.json": '{"files": ["old/a.txt"]}' for number in range(size)}
            return self.move(users | {"old/a.txt": ""}).listed
        self.assert_linear(listed, 25)

    def test_every_file_that_moves_lists_a_glob(self):
        def comparisons(size):
            assets = {"a.list.json": '{"files": ["old/0/a.scene"]}'} | {
                f"old/{n}/{name}": "" for n in range(size) for name in ("a.scene", "b.txt")}
            return self.move(
                assets, '[[rule]]\nmatch = "*.scene"\nreferences = ["*.txt"]\n').comparisons
        self.assert_linear(comparisons, 60)


class Chains(ProjectsTest):
    SCHEMA = """
        class Metal { int32 hardness; ref<Raw> note; string name; }
        class Link {
          ref<Metal> metal; ref<Link> twin; ref<Raw> own; ref<Raw> note;
          int32 hardness; string twin_source;
        }
        asset Metal = 0x100 { Metal; }
        asset Link = 0x101 { Link; dependson Metal, Link; }"""

    def chain(self, kind, depth, first, later):
        return {f"{n}.{kind}.json": json.dumps(
            {"$base": f"{n - 1}.{kind}.json"} | later(n) if n else first) for n in range(depth)}

    def build(self, assets):
        plugin = f'[[plugin]]\npath = "{LIBRARIES / "libchain_plugin.so"}"\n'
        project = self.project({"note.txt": "", "own.txt": ""} | assets, plugin, self.SCHEMA)
        return project, self.count(lambda: must(project, "--sourcepull", "--compile", "all"))

    def test_each_base_replaces_a_dependency(self):
        def comparisons(depth):
            metals = {f"{n}.metal.json": json.dumps({"hardness": n}) for n in range(depth)}
            return self.build(metals | self.chain(
                "link", depth, {"metal": "0.metal.json"},
                lambda n: {"metal": f"{n}.metal.json"}))[1].comparisons
        self.assert_linear(comparisons, 150)

    def test_the_chain_is_of_a_dependency(self):
        def comparisons(depth):
            links = {f"{n}.link.json": json.dumps({"metal": f"{n}.metal.json"})
                     for n in range(depth)}
            return self.build(links | self.chain(
                "metal", depth, {}, lambda n: {"hardness": n}))[1].comparisons
        self.assert_linear(comparisons, 150)

    def test_a_plug_in_reads_all_that_deep_bases_name(self):
        depth = 120
        assets = self.chain("metal", depth, {"hardness": 7, "note": "note.txt"},
                            lambda n: {"name": str(n)})
        assets |= self.chain("link", depth, {"metal": f"{depth - 1}.metal.json", "own": "own.txt"},
                             lambda n: {})
        # Eight files ahead of each twin let it be cut itself.
        assets |= {f"twin-{n}.link.json": json.dumps(
            {"$base": "7.link.json", "twin": f"{n}.link.json"}) for n in range(depth)}
        assets |= {f"heir-{n}-{step}.link.json": json.dumps(
            {"$base": f"heir-{n}-{step - 1}.link.json" if step else f"twin-{n}.link.json"})
            for n in range(depth) for step in range(7)}
        project, _ = self.build(assets)

        def value(path):
            return must_json(project, "cat", "--as-json", path)
        first = value("0.link.json")
        self.assertEqual(first["hardness"], 7)
        self.assertEqual(first["note"], value("0.metal.json")["note"])
        self.assertEqual(value(f"{depth - 1}.link.json"), first)
        for n in range(depth):
            self.assertEqual(value(f"heir-{n}-6.link.json")["twin_source"],
                             assets[f"{n}.link.json"])


if __name__ == "__main__":
    unittest.main()
