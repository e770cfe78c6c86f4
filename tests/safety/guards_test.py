"""A guard that cannot be read, or is left out, still guards; and `main` takes nothing hidden."""
import json
import shutil
import unittest
import urllib.request

from studio import LATER, SHIPPING, Studio, png

WINTER = {"roots": ["/next/**"], "ships": LATER, "secrets": ["Umbra"]}
STAGE = 'stage = "future"\n'


class UnreadableGuards(Studio):

    def setUp(self):
        super().setUp()
        self.add({"next/boss.txt": "Umbra", "base/menu.txt": "Play"})

    def test_a_staged_package_file_with_a_mistake(self):
        for text in ('{"roots": ["/next/**"], "secrts": ["Umbra"]}', '{"roots": ["/next/**"'):
            self.add({"winter.package.json": text, "winter.package.json.meta": STAGE})
            self.assert_no_bundle("winter.package.json:1", "error[secrets-unknown]")

    def test_a_staged_instance_with_a_mistake(self):
        self.add({"art.png": png(1), "a.hero.json": {"$stage": "future", "portriat": "art.png"}})
        self.assert_no_bundle("a.hero.json:1", "error[secrets-unknown]")

    def test_a_rule_that_retypes_a_guard(self):
        self.add({"winter.package.json": WINTER})
        self.configure('[[rule]]\nmatch = "*.json"\ntype = "Raw"\n')
        self.assert_no_bundle("winter.package.json:1:1: error[guard-ignored]")
        (self.assets / "winter.package.json").unlink()
        self.add({"umbra.hero.json": {"name": "Umbra", "ships": LATER}})
        self.assert_no_bundle("umbra.hero.json:1:1: error[guard-ignored]")
        (self.assets / "umbra.hero.json").unlink()
        self.add({"tools.package.json": {"version": "1.0"}})
        self.assertIn("tools.package.json", self.shipped(), "another program's file may be Raw")

    def test_a_guard_with_a_mistyped_name(self):
        for name, content in {
                "winter.pakage.json": WINTER, "winter.package.json.txt": WINTER,
                "umbra.hreo.json": {"name": "Umbra", "ships": LATER},
                "umbra@de.ehro.json": {"name": "Umbra"}, "umbra.hero.sjon": {"name": "Umbra"},
                "next/boss.txt.mtea": STAGE, "next/Boss.txt.meta": STAGE, "next/boss.meta": STAGE,
                "next.meta": STAGE}.items():
            with self.subTest(name):
                self.add({name: content})
                self.assert_no_bundle(f"{name}:1:1: error[guard-ignored]")
            (self.assets / name).unlink()

    def test_a_sidecar_that_is_not_read(self):
        sidecar = self.assets / "next/boss.txt.meta"
        (self.top / "outside.meta").write_text(STAGE)
        for target in ("nowhere", self.top / "outside.meta"):
            sidecar.symlink_to(target)
            self.assert_no_bundle("next/boss.txt:1:1: error[unreadable]")
            sidecar.unlink()
        for text in ("", '{"stage": "future"}', "fileFormatVersion: 2\n" + STAGE):
            sidecar.write_text(text)
            self.assert_no_bundle("next/boss.txt.meta:1")

    def test_a_guard_that_is_a_dangling_link(self):
        for name in ("assets/winter.package.json", "assets/packages", "schemas/more.ddl"):
            with self.subTest(name):
                (self.game / name).symlink_to("nowhere")
                self.assert_no_bundle(name.removeprefix("assets/"))
            (self.game / name).unlink()

    def test_a_lost_schema(self):
        self.add({"umbra.hero.json": {"name": "Umbra", "ships": LATER}})
        shutil.rmtree(self.game / "schemas")
        self.assert_no_bundle("umbra.hero.json:1:1: error[guard-ignored]")

    def test_an_emptied_project_file(self):
        (self.game / "databuild.toml").write_text("")
        self.assert_no_bundle("databuild.toml:1:1: error[guard-ignored]")

    def test_secrets_with_no_date_and_a_private_pattern_that_matches_nothing(self):
        self.add({"winter.package.json": {"roots": ["/next/**"], "secrets": ["Umbra"]}})
        self.assert_no_bundle("error[unguarded]")
        self.add({"winter.package.json": WINTER | {"private": ["/nxet/**"]}})
        self.assert_no_bundle("error[guard-ignored]")

    def test_an_executable_that_is_not_there(self):
        self.add({"base.package.json": {"roots": ["/base/**"]}, "winter.package.json": WINTER})
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
        self.add(
            {"game.exe": pointer, "bin/game.exe": pointer, "empty.exe": "", "dots/.names": "Umbra"},
            self.game)
        for path, code in {
                "game.exe": "lfs-pointer", "bin": "lfs-pointer", "empty.exe": "unscannable", "dots":
                "leak-word"}.items():
            with self.subTest(path):
                self.assert_no_bundle(code, flags=(*SHIPPING, "--executable", path))


class LeftOutGuards(Studio):

    def test_a_package_file_that_a_region_excludes(self):
        self.add({
            "next/boss.txt": "Umbra", "stray.txt": "in no package", "winter.package.json": WINTER,
            "winter.package.json.meta": 'exclude_regions = ["china"]'})
        said = self.must("--bundle", *SHIPPING, "--region", "china", "--json")
        self.assertEqual([bundles["written"] for bundles in json.loads(said)["bundles"].values()],
                         [0])
        self.assertIn("nothing-ships", said)
        self.add({"base.package.json": {"roots": ["/base/**"]}, "base/menu.txt": "Play"})
        self.assertEqual(self.shipped("--region", "china"), {"base/menu.txt"})
        self.add({"base/menu.txt": "Play Umbra"})
        self.assert_no_bundle("leak-word", flags=(*SHIPPING, "--region", "china"))

    def test_a_locales_file_keeps_the_secrets_of_the_others(self):
        self.add({
            "a.hero.json": {"name": "Umbra", "ships": LATER}, "a@de.hero.json":
            {"name": "Schatten", "ships": LATER}})
        for locale, word in (("de", "Umbra"), ("en", "Schatten")):
            self.add({"tip.txt": f"Try {word}"})
            self.assert_no_bundle(f"'{word}', a secret", flags=(*SHIPPING, "--locale", locale))

    def test_a_locales_file_keeps_the_date_that_it_does_not_give(self):
        self.add({
            "a.hero.json": {"name": "Umbra", "ships": LATER}, "tip.txt": "Play", "a@de.hero.json":
            {"name": "Schatten"}})
        self.assertEqual(self.shipped("--locale", "de"), {"tip.txt"})
        self.add({"a@de.hero.json": {"name": "Schatten", "ships": "2026-12-01"}})
        self.assertEqual(self.shipped("--locale", "de"), {"tip.txt", "a.hero.json"})

    def test_a_regions_package_file_keeps_the_words_of_the_untagged_one(self):
        self.add({
            "next/boss.txt": "Umbra", "base/menu.txt": "Play Umbra", "base.package.json":
            {"roots": ["/base/**"]}, "winter.package.json": WINTER, "winter@china.package.json":
            {"roots": ["/next/**"], "ships": LATER}})
        self.assert_no_bundle("leak-word", flags=(*SHIPPING, "--region", "china"))

    def test_a_pattern_means_the_same_when_its_files_are_staged(self):
        self.add({
            "dlc/dlc.package.json": {"roots": ["art/**", "readme.txt"]}, "dlc/readme.txt": "Hello",
            "dlc/art/a.txt": "a", "dlc/art/a.txt.meta": STAGE, "art/unreleased.txt": "b"})
        self.assertEqual(self.shipped(), {"dlc/readme.txt"})


class Main(Studio):

    def setUp(self):
        super().setUp()
        self.add({f"{name}.png": png(name) for name in ("portrait", "splash", "concept", "logo")})

    def hero(self, terms):
        self.add({
            "umbra.hero.json": {
                "name": "Umbra", "portrait": "portrait.png", "splash": "splash.png", "concept_art":
                "concept.png"} | terms})

    def test_the_art_of_a_hidden_hero_does_not_ship(self):
        self.must("package", "keygen", "winter")
        for terms in ({"$stage": "future"}, {"ships": LATER}, {"key": "winter"}):
            with self.subTest(terms):
                self.hero(terms)
                self.assertEqual(self.shipped(), {"logo.png"})

    def test_a_released_hero_brings_what_a_game_can_reach(self):
        self.hero({"ships": "2026-01-01"})
        self.assertEqual(self.shipped(),
                         {"logo.png", "umbra.hero.json", "portrait.png", "splash.png"})
        self.assertIn("concept.png", self.must("package", "unused", *SHIPPING))

    def test_public_content_keeps_what_it_needs_and_releases_nothing_by_a_weak_reference(self):
        self.hero({"$stage": "future"})
        self.add({"menu.item.json": {"icon": "portrait.png", "teaser": "splash.png"}})
        self.assertEqual(self.shipped(), {"logo.png", "menu.item.json", "portrait.png"})

    def test_what_only_another_audience_or_stage_uses(self):
        self.add({
            "gore.item.json": {"icon": "portrait.png", "teaser": "logo.png"},
            "gore@china.item.json": {"icon": "splash.png", "teaser": "logo.png"}, "debug.note.json":
            {"$stage": "development", "image": "concept.png"}})
        self.assertEqual(self.shipped("--region", "china"),
                         {"logo.png", "gore.item.json", "splash.png"})
        self.assertEqual(self.shipped(), {"logo.png", "gore.item.json", "portrait.png"})

    def test_assets_that_refer_to_each_other_ship_with_their_translations(self):
        self.add({
            "menu.note.json": {"next":
                               ["shop.note.json"]}, "shop.note.json": {"next": ["menu.note.json"]},
            "menu@de.note.json": {"next": ["shop.note.json"], "image": "concept.png"}})
        self.assertEqual(self.shipped() - {"logo.png", "portrait.png", "splash.png"},
                         {"menu.note.json", "shop.note.json"})

    def test_a_left_out_file_that_cannot_be_read_stops_main(self):
        self.add({"debug.note.json": '{"image": "concept.png"', "debug.note.json.meta": STAGE})
        self.assert_no_bundle("debug.note.json:1", "secrets-unknown")
        self.add({"base.package.json": {"roots": ["logo.png"]}})
        self.assertEqual(self.shipped(), {"logo.png"})

    def test_the_server_and_its_page_agree_with_the_bundles(self):
        self.hero({"ships": "2999-01-01"})
        self.add({"menu.item.json": {"icon": "logo.png", "concept_art": "concept.png"}})
        shown = self.must("package", "show", "main", "--environment", "shipping", "--json")
        wanted = {json.loads(line)["path"]: json.loads(line)["guid"] for line in shown.splitlines()}
        self.assertEqual(set(wanted), {"logo.png", "menu.item.json"})
        url = self.start("serve", "--environment", "shipping")
        request = urllib.request.Request(url + "/build", b'{"packages": ["main"]}',
                                         {"Content-Type": "application/json"})
        self.assertEqual(set(json.load(urllib.request.urlopen(request))["packages"][0]["members"]),
                         set(wanted.values()))
        for path in ("logo.png", "splash.png"):
            why = json.load(urllib.request.urlopen(f"{url}/api/included?path={path}"))
            self.assertEqual([package["name"] for package in why["packages"]],
                             ["main"] if path in wanted else [])


if __name__ == "__main__":
    unittest.main()
