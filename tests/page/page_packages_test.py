"""The treemap, trends, and whether an asset ships."""
import json
import shutil
import subprocess
import unittest

from page_fixture import CHEST, DATABUILD, HEART, IN_WORKSPACE, MARKUP, SWORD, PageTest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

ATLAS = "ui/icons.atlas.json"
MATERIAL = "materials/dust.material.json"
SHADER = "shaders/surface.frag"
# Headings whose letters lie outside their tile, or under another.
CLIPPED_HEADINGS = """
return [...document.querySelectorAll('.tile span')].filter(span => {
  const range = document.createRange();
  range.selectNodeContents(span);
  const text = range.getBoundingClientRect(), tile = span.parentNode.getBoundingClientRect();
  return span.textContent && (text.left < tile.left || text.right > tile.right ||
    text.top < tile.top || text.bottom > tile.bottom ||
    document.elementFromPoint(text.right - 2, text.bottom - 2) !== span);
}).map(span => span.textContent)"""


class PackagesTest(PageTest):
    def build_broken(self):
        done = subprocess.run([DATABUILD, "-C", self.project, "--sourcepull", "--compile", "all"],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 1, done.stderr)

    def sizes(self):
        rows = map(json.loads, self.databuild("package", "list", "--json").splitlines())
        return {row["name"]: (row["assets"], row["size"]) for row in rows}

    def delete_package_files(self):
        files = list(self.project.glob("assets/**/*.package.json"))
        if files and IN_WORKSPACE:
            self.databuild("asset", "delete", "loot.package.json", "world.package.json")
        for file in files:
            file.unlink(missing_ok=True)

    def add_atlas(self):
        self.write(f"assets/{ATLAS}", '{"images": ["sprites/*.png"]}')
        (self.project / "assets/ui/sprites").mkdir()
        shutil.copy(self.project / "assets/textures/paving.png", self.project / "assets/ui/sprites")
        self.write("assets/hud.package.json", json.dumps({"roots": ["/" + ATLAS]}))

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(found => found.textContent)",
            selector)

    def rows(self, title):
        return self.browser.execute_script("""
            const panel = [...document.querySelectorAll('.panel')]
              .find(found => found.firstChild.textContent.startsWith(arguments[0]));
            return [...panel?.querySelectorAll('tbody tr') ?? []].map(row =>
              [...row.querySelectorAll('td:first-child > * > *, td + td')]
                .map(cell => cell.textContent))""", title)

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def use_a_phone(self):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})

    def fits(self):
        return self.browser.execute_script(
            "const main = document.querySelector('main');"
            "return main.clientWidth <= 390 && main.scrollWidth <= main.clientWidth")


class Treemap(PackagesTest):
    def test_the_treemap_drills_down_by_size_type_and_reference(self):
        self.build()
        self.serve()
        self.open("packages")
        self.until(lambda: {"world", "loot", "In no package"} <= self.tiles())
        self.click("world", ".tile")
        self.until(lambda: "textures/bricks.png" in self.tiles())
        self.click("textures", ".tile")
        self.see("textures", ".crumbs")
        self.click("textures/bricks.png", ".tile")
        self.see("textures/bricks.png", "h1")

        self.open("packages", package="loot")
        self.click("By type")
        self.click("Item", ".tile")
        self.until(lambda: self.tiles() == {"items", CHEST, SWORD})
        self.click("By reference")
        self.until(lambda: self.tiles() == {CHEST, SWORD})
        self.open("packages", package="loot", by="reference", at=SWORD)
        self.until(lambda: self.tiles() == {SWORD, HEART})

    def test_every_division_adds_up_to_what_the_command_line_says(self):
        self.write("assets/items/a.item.json", '{"holds": ["b.item.json", "b.item.json"]}')
        self.write("assets/items/b.item.json", '{"holds": ["a.item.json"]}')
        self.write("assets/items/all.package.json", '{"roots": ["*.item.json"]}')
        for has_files in (True, False):
            self.build()
            if has_files:
                self.serve()
            listed = [json.loads(line)
                      for line in self.databuild("package", "list", "--json").splitlines()]
            self.assertEqual(len(listed), 3 if has_files else 1)
            for package in listed:
                for by in ("size", "type", "reference"):
                    tiles = self.call("/api/treemap", by=by, package=package["name"])["tiles"]
                    for ours, theirs in (("assets", "assets"), ("bytes", "size")):
                        self.assertEqual(sum(tile[ours] for tile in tiles), package[theirs])
            self.delete_package_files()

    def test_what_fails_counts_as_it_last_built(self):
        self.add_atlas()
        self.write("assets/dust.comp", "#version 450\nvoid main() {}\n")
        self.write(f"assets/{MATERIAL}", '{"shaders": ["/dust.comp"]}')
        self.write("assets/sounds/rows.item.csv", "key,name\naxe,Axe\n")
        self.build()
        good = self.sizes()
        # These take along a page, a permutation, a row, the sword and its icon, and a package.
        for path in (ATLAS, MATERIAL, "sounds/rows.item.csv", CHEST, "loot.package.json"):
            self.write(f"assets/{path}", "key,nmae\naxe,Axe\n")
        self.build_broken()
        # The last good build is in the history no longer.
        for file in self.project.glob(".databuild/manifest-history/*.dev"):
            file.unlink()
        self.write("assets/models/new.gltf", "{")
        self.write("assets/new.package.json", "{")
        self.build_broken()
        self.serve()
        good["world"] = (good["world"][0] + 1, good["world"][1])
        tiles = {tile["key"]: tile for tile in self.call("/api/treemap", by="size")["tiles"]}
        self.assertEqual({name: (tiles[name]["assets"], tiles[name]["bytes"]) for name in good},
                         good)
        self.assertEqual([tiles[name]["failed"] for name in ("hud", "loot", "new", "world")],
                         [2, 2, 1, 5])
        for by in ("size", "type", "reference"):
            inner = self.call("/api/treemap", by=by, package="world")["tiles"]
            self.assertEqual(sum(tile["failed"] for tile in inner), tiles["world"]["failed"])

        self.open("packages", package="world", at="models")
        self.see("models/new.gltf", ".failures")
        tile, = self.until(lambda: self.all(".tile.failed"))
        self.assertEqual(tile.get_attribute("title"), "models/new.gltf\nfailed · no size yet")
        self.assertGreater(min(tile.size.values()), 5)
        self.open("packages", package="hud")
        self.see("2 failed", ".badge.error")
        self.see("failed · last", ".tile.failed")
        self.click(ATLAS + "#0.png", ".tile")
        self.see("It failed to build, and counts at its last size")
        self.open("asset", path=SWORD)
        self.see(f"{CHEST} (failed; as it last built)", ".chain")
        self.write(f"assets/{ATLAS}", '{"images": ["sprites/*.png"]}')
        self.build_broken()
        hud = self.call("/api/treemap", by="size", package="hud")
        self.assertEqual((hud["failures"], hud["tiles"][0]["bytes"]), ([], good["hud"][1]))

    def test_headings_fit_and_keys_reach_every_tile(self):
        for i in range(14):
            self.write(f"assets/data/{'WWW long name ' * (i % 4)}{i}/{'file_' * i}.dat",
                       "x" * (40 + i ** 4))
        self.write("assets/data.package.json", '{"roots": ["/data/**"]}')
        self.build()
        self.serve()
        self.open("packages", package="data", at="data")
        self.see("WWW long name 13", ".tile.group")
        self.assertEqual(self.browser.execute_script(CLIPPED_HEADINGS), [])

        def focused():
            return self.browser.switch_to.active_element.get_attribute("title").split("\n")[0]
        self.all("#by-reference")[0].send_keys(Keys.TAB)
        self.assertEqual(focused(), "data/WWW long name 13")
        first = self.browser.switch_to.active_element.rect
        self.press(Keys.RIGHT)
        self.assertAlmostEqual(self.browser.switch_to.active_element.rect["x"],
                               first["x"] + first["width"], delta=3)
        self.all('.tile[title^="data/WWW long name 13"]')[0].send_keys(Keys.TAB)
        self.assertEqual(focused(), "data/12")
        self.press(Keys.ENTER)
        self.until(lambda: focused().endswith("file_.dat"))

        self.use_a_phone()
        for place in ({"package": "data", "at": "data"}, {"package": "data"}, {}):
            self.open("packages", **place)
            self.until(lambda: len(self.texts(".crumbs a")) == len(place) + 1 and self.fits()
                       and len(self.texts(".tile span")) > 5)
            self.assertEqual(self.browser.execute_script(CLIPPED_HEADINGS), [])


class Trends(PackagesTest):
    def test_each_package_over_builds_and_the_files_that_changed_it(self):
        for name, size in (("grows", 100), ("shrinks", 900), ("goes", 50), ("stays", 10)):
            self.write(f"assets/data/{name}.dat", "x" * size)
        self.write("assets/joins.dat", "x" * 7)
        self.write("assets/data.package.json", '{"roots": ["/data/**"]}')
        self.build()
        self.write("assets/data/grows.dat", "x" * 400)
        self.write("assets/data/shrinks.dat", "x" * 300)
        (self.project / "assets/data/goes.dat").unlink()
        self.write("assets/data.package.json", '{"roots": ["/data/**", "joins.dat"]}')
        self.build()
        loot = self.sizes()["loot"][1]
        self.write(f"assets/{CHEST}", "{")
        for i in range(101):
            self.write(f"assets/data/many/{i}.dat", "x" * (i + 1))
        self.build_broken()
        self.serve()
        lines = {line["name"]: [(point["bytes"], point["failed"]) for point in line["points"]]
                 for line in self.call("/api/trends")["lines"]}
        self.assertEqual(lines["data"], [(1060, 0), (717, 0), (5868, 0)])
        self.assertEqual(lines["loot"], [(loot, 0), (loot, 0), (loot, 1)])

        self.open("trends", package="loot")
        self.until(lambda: [row[:2] for row in self.rows("What changed")] == [[CHEST, "failed"]])
        self.until(lambda: len(self.all("#sizes circle.failed")) == 1)
        Select(self.all("#trend-package")[0]).select_by_visible_text("data")
        self.see("1 to 100 of 101")
        self.assertEqual(self.rows("Packages")[0], ["data", "105", "5.7 KiB", "+5.0 KiB"])
        self.until(lambda: self.texts("#sizes .level") == ["0 B", "2.0 KiB", "4.0 KiB", "6.0 KiB"])
        self.all(".pager a")[0].send_keys(Keys.ENTER)
        self.until(lambda: self.rows("What changed") == [
            ["data/many/0.dat", "added", "1 B", "+1 B"]])
        self.all("#sizes")[0].send_keys(Keys.LEFT)
        self.assertEqual(self.texts(".reading"), ["data717 B"])
        self.press(Keys.ENTER)
        self.until(lambda: self.rows("What changed") == [
            ["data/shrinks.dat", "shrank", "300 B", "−600 B"],
            ["data/grows.dat", "grew", "400 B", "+300 B"],
            ["removed", "", "−50 B"],
            ["joins.dat", "added", "7 B", "+7 B"]])
        self.see("data/goes.dat", "td")
        self.use_a_phone()
        self.until(self.fits)

    def test_load_times_of_games_and_of_reports_have_a_chart_each(self):
        self.databuild("--sourcepull", "--compile", "all", "--bundle")
        self.databuild("package", "report")
        self.serve()
        self.open("trends")
        self.until(lambda: len(self.all("#reported circle")) == 2)
        for digit, times in (("a", {MARKUP: 1500, "loot": 200}), ("b", {MARKUP: 3900})):
            self.call("/load-times", {"manifest": digit * 64, "packages": times})
        self.until(lambda: self.texts("#played + * .reading") == [MARKUP + "3.9 ms", "lootnone"])
        self.until(lambda: self.texts("#played .level")[-2:] == ["3.0 ms", "4.0 ms"])
        self.assertEqual(self.texts("#played .date"),
                         [self.call("/api/load-times")["loads"][-1]["day"]])
        self.all("#played")[0].send_keys(Keys.HOME)
        self.assertEqual(self.texts("#played + * .reading"), [MARKUP + "1.5 ms", "loot200 µs"])
        self.open("trends", package="loot")
        self.until(lambda: self.texts("#played + * .reading") == ["loot200 µs"])


class Inclusion(PackagesTest):
    flags = ()

    def start(self, *arguments):
        return super().start(*arguments, *(self.flags if arguments[0] == "serve" else ()))

    def says(self, path, *words):
        self.open("asset", path=path)
        self.see(path, "h1")
        text = self.panel("Why it is included")
        for word in words:
            self.assertIn(word, text)

    def test_a_file_ships_through_what_is_built_from_it(self):
        self.add_atlas()
        self.write("assets/items/base.item.json", '{"power": 9}')
        self.write("assets/items/heir.item.json", '{"$base": "base.item.json"}')
        self.write("assets/items/stock.item.csv", "key,name,$base\naxe,Axe,heir.item.json\n")
        self.write("assets/items/shop.item.json", '{"holds": ["stock.item.csv#axe"]}')
        self.write("assets/shop.package.json",
                   '{"roots": ["items/shop.item.json"], "ships": "2999-01-01"}')
        self.write("assets/models/shape.bin", "\0" * 36)
        self.write("assets/models/shape.gltf", json.dumps({
            "asset": {"version": "2.0"}, "nodes": [{}],
            "buffers": [{"uri": "shape.bin", "byteLength": 36}]}))
        self.build()
        self.serve()
        for path, package in (
                (SHADER, "world"), ("shaders/lighting.glsl", "world"),
                ("models/block.mtl", "world"), ("models/shape.bin", "world"),
                ("ui/sprites/paving.png", "hud"), ("items/base.item.json", "shop"),
                ("items/stock.item.csv", "shop")):
            theirs, = json.loads(self.databuild("package", "why", path, "--json"))["built_into"]
            ours, = self.call("/api/included", path=path)["packages"]
            self.assertEqual((ours["name"], ours["made_from"][-1]), (package, path))
            self.assertEqual(theirs, {"name": package, "made_from": ours["made_from"],
                                      "chain": [step["path"] for step in ours["chain"]]})
        self.says(SHADER, "It ships inside what is built from it.", f"built from {SHADER}")
        self.says("items/base.item.json", "It does not ship yet.", "withheld until 2999-01-01",
                  "items/stock.item.csv#axe", "built from items/heir.item.json")
        self.says("world.package.json", "It defines a package.",
                  f"{self.sizes()['world'][0]} assets")
        self.assertIn("/models/** root pattern", " ".join(self.panel("Uses").split()))
        self.assertEqual([link for link in self.texts("main a") if "*" in link], [])
        self.assertIn("/models/** (root pattern)", self.databuild("explain", "world.package.json"))
        self.assertIn("loot.package.json (root)", self.databuild("explain", CHEST))
        self.write("assets/world.package.json", '{"roots": ["/nothing/**"]}')
        self.see("missing root pattern")

    def test_what_does_not_ship_says_why(self):
        self.write("schemas/note.ddl",
                   "class Page { weakref<Item> see; } asset Note = 0x101 { Page; }")
        self.write("databuild.toml", (self.project / "databuild.toml").read_text()
                   + "\n[regions]\nnorth = 1\nsouth = 2\n")
        self.write("assets/items/hint.item.json", "{}")
        self.write("assets/sounds/a.note.json", '{"see": "/items/hint.item.json"}')
        self.write("assets/sounds/test.item.json", '{"$stage": "development"}')
        self.write("assets/test.package.json", '{"roots": ["/levels/**"], "$stage": "development"}')
        for tag in ("", "@north", "@south"):
            self.write(f"assets/sounds/list{tag}.txt", tag + ".")
        self.flags = ("--environment", "future", "--region", "north")
        self.databuild("--sourcepull", "--compile", "all", *self.flags)
        self.serve()
        self.says("items/hint.item.json", "It does not ship.", "from sounds/a.note.json is weak")
        self.says("sounds/test.item.json", "It does not ship.", "Its stage, development,")
        self.says("sounds/list@south.txt", "It does not ship.", "takes sounds/list@north.txt")
        self.says("sounds/list@north.txt", "It ships.", "world")
        self.says("levels/cellar.txt", "It does not ship.", "left out of this configuration")
        self.says("test.package.json", "left out of this configuration")
        self.delete_package_files()
        self.databuild("--sourcepull", "--compile", "all", *self.flags)
        self.says("items/hint.item.json", "It ships.", "as the project has no package file")


if __name__ == "__main__":
    unittest.main()
