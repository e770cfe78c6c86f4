"""The treemap, and what packages hold."""
import json
import unittest

from page_fixture import CHEST, HEART, MARKUP, SWORD, PageTest


class Packages(PageTest):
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
            for file in self.project.glob("assets/**/*.package.json"):
                file.unlink()

    def test_trends_follow_builds_and_load_times(self):
        self.build()
        self.build()
        self.serve()
        self.open("trends")
        self.until(lambda: len(self.all("tbody tr")) == 1)
        self.write("assets/big.dat", "x" * 2048)
        self.build()
        self.see("+2.0 KiB", "td")
        for digit, time in (("a", 1500), ("b", 4000)):
            self.call("/load-times", {"manifest": digit * 64, "packages": {MARKUP: time}})
        self.see("4.0 ms")
        self.see(MARKUP, ".legend")
        self.until(lambda: len(self.all(".panel:nth-child(2) circle")) == 2)


if __name__ == "__main__":
    unittest.main()
