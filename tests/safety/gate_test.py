"""What the leak gate finds, that every way out passes it, and what was never content."""
import bz2
import gzip
import io
import json
import lzma
import re
import shlex
import shutil
import subprocess
import unittest
import urllib.request
import zipfile

from programs import BIN, CHECKOUT, run
from studio import LATER, SHIPPING, Studio, files_in, git, png


class Guarded(Studio):

    def setUp(self):
        super().setUp()
        self.add({
            "base.package.json": {"roots": ["/base/**"]}, "base/menu.item.json":
            {"name": "Play", "teaser":
             "/next/boss.png"}, "next/boss.item.json": {"name": "Umbra", "icon": "boss.png"},
            "next/boss.png": png(1), "unused.txt": "in no package", "winter.package.json": {
                "roots": ["/next/boss.item.json"], "ships": LATER, "key": "winter", "private":
                ["/next/**"], "secrets": ["Umbra"]}})
        self.must("package", "keygen", "winter")


class Gate(Guarded):

    def assert_caught(self, files, *expected):
        self.add(files)
        try:
            return self.assert_no_bundle(*expected)
        finally:
            for name in files:
                (self.assets / name).unlink()

    def test_a_word_in_an_array_of_numbers(self):
        for field, numbers in (("bytes", b"meet Umbra"), ("bytes", "Umbra".encode("utf-16-le")),
                               ("bytes", gzip.compress(b"meet Umbra")), ("characters",
                                                                         map(ord, "\u2192 Umbra"))):
            self.assert_caught({"base/a.item.json": {field: list(numbers)}},
                               "base/a.item.json:1:1: error[leak-word]")

    def test_a_copy_of_a_private_file(self):
        self.assert_caught({"base/a.item.json": {"icon": "/art/copy.png"}, "art/copy.png": png(1)},
                           "error[leak-reach]", "base/a.item.json -> art/copy.png = next/boss.png")
        self.assert_caught({"base/copy.dat": png(1)}, "base/copy.dat = next/boss.png")
        self.assert_caught({"base/saved.png": png(1, 0)}, "base/saved.png = next/boss.png")
        self.add({"bin/icon": png(1)}, self.game)
        self.assert_no_bundle("a copy of 'next/boss.png'", flags=(*SHIPPING, "--executable", "bin"))
        self.add({"base/copy.png": png(1)})
        self.configure('[audit]\nallow = ["base/copy.png"]\n')
        self.assertIn("base/copy.png", self.shipped())

    def test_the_digits_of_a_key(self):
        digits = (self.game / "keys/winter.key").read_text().strip()
        for name, content in (("a.txt", f"key=0x{digits};"), ("a.txt", digits.upper()),
                              ("a.dat", b"\1" * 999 + bytes.fromhex(digits)),
                              ("a.dat", digits.encode("utf-16-be")),
                              ("a.gz", gzip.compress(digits.encode())), ("a.item.json",
                                                                         {"name": digits})):
            said = self.assert_caught({"base/" + name: content},
                                      f"base/{name}:1:1: error[leak-key]", "package 'base'")
            self.assertNotIn(digits[:16], said.lower())

    def test_one_key_with_two_dates(self):
        self.add({
            "spring/a.txt": "a", "spring.package.json":
            {"roots": ["/spring/**"], "ships": "2087-06-01", "key": "winter"}})
        self.assert_no_bundle("spring.package.json:1:1: error[leak-key]", "spring/a.txt")
        self.must("--bundle", "--environment", "shipping", "--date", "2087-06-01")

    def test_an_archive_that_it_cannot_open(self):
        self.assert_caught({"base/a.7z": b"7z\xbc\xaf\x27\x1c" + bytes(99)}, "error[unscannable]")

    def test_a_word_in_each_kind_of_archive(self):
        text = b"meet Umbra " * 99
        zipped = io.BytesIO()
        with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
            with archive.open("sagesse/\u00e9t\u00e9.txt", "w", force_zip64=True) as file:
                file.write(text)
        for name, content in (("xz", lzma.compress(text)), ("bz2", bz2.compress(text)),
                              ("zip", zipped.getvalue())):
            self.assert_caught({f"base/a.{name}": content}, f"a.{name}:1:1: error[leak-word]")


class WaysOut(Guarded):

    def assert_public(self, files):
        hidden = json.loads(self.must("explain", "next/boss.png", "--json"))["guid"]
        everything = b"\n".join([*files.values(), "\n".join(files).encode()])
        self.assertIn(b"Play", everything)
        for sign in (b"Umbra", b"boss", b"winter", b"in no package", hidden.encode(),
                     int(hidden, 16).to_bytes(8, "little"), self.must_bytes("next/boss.png")):
            self.assertNotIn(sign, everything)

    def must_bytes(self, path):
        return subprocess.run([BIN / "databuild", "cat", path], cwd=self.game, check=True,
                              capture_output=True).stdout

    def test_export_and_sync_hold_what_a_player_may_read(self):
        self.must("--compile", "all", "--environment", "all")
        for command in ("export", "sync"):
            for environment in ("future", "shipping"):
                with self.subTest(f"{command} {environment}"):
                    out = self.top / command
                    self.must(command, out)
                    self.must(command, out, "--environment", environment, "--date", "2087-01-01")
                    self.assert_public(files_in(out))

    def test_a_playtest_holds_what_a_player_may_read(self):
        self.must("--compile", "all")
        self.must("sync", self.top / "all", *SHIPPING)
        self.must("sync", self.top / "development")
        url = self.start("playtest", "host", "--group", "127.255.255.255:18983", *SHIPPING)
        files = {}
        for name in {*files_in(self.top / "all"), *files_in(self.top / "development")}:
            try:
                files[name] = urllib.request.urlopen(f"{url}/{name}").read()
            except urllib.error.HTTPError as error:
                self.assertEqual(error.code, 404)
        self.assert_public(files)

    def test_each_passes_the_gate(self):
        self.add({"base/tip.txt": "Umbra is next"})
        run(self.game, "--compile", "all", "--environment", "all")
        out = self.top / "out"
        for environment in ("future", "shipping"):
            for words in (("export", out), ("sync", out), ("--bundle", "--out", out)):
                with self.subTest(f"{words[0]} {environment}"):
                    shutil.rmtree(out, ignore_errors=True)
                    said = self.refused(*words, "--environment", environment, "--date",
                                        "2087-01-01")
                    self.assertIn("base/tip.txt:1:1: error[leak-word]", said)
                    self.assertEqual(files_in(out), {})

    def test_a_playtests_executables_pass_the_gate(self):
        self.add({"bin/game": "spawn Umbra"}, self.game)
        with self.assertRaisesRegex(AssertionError, "did not start"):
            self.start("playtest", "host", "--group", "127.255.255.255:18983", *SHIPPING, "--carry",
                       "client=bin")

    def test_data_ci_fails_on_the_commit_that_leaks(self):
        self.configure('[audit]\nexecutables = ["build/game"]\n')
        url = self.repository()
        self.must("repo", "import", url)
        ci = self.clone(url, "ci")
        self.must("ci", "--once", folder=ci)
        self.commit(self.game, {"base/tip.txt": "Umbra is next"})
        self.assertIn("base/tip.txt:1:1: error[leak-word]", self.refused("ci", "--once", folder=ci))

    def test_the_github_workflows_fail_on_a_leak(self):
        self.configure('[audit]\nexecutables = ["build/game"]\n')
        for workflow in ("nightly.yml", "pull-request.yml"):
            text = (CHECKOUT / "examples/github" / workflow).read_text()
            found = re.search(r"databuild (?:-C change )?(package audit(?:.|\n {10})*)", text)
            self.assertIsNotNone(found, workflow)
            words = shlex.split(found[1].replace("$RUNNER_TEMP", str(self.top)))
            self.add({"base/tip.txt": "Soon"})
            self.must(*words)
            self.add({"base/tip.txt": "Umbra is next"})
            self.assertIn("leak-word", self.refused(*words))

    def test_a_shipping_header_has_no_stripped_names_and_reads_in_place(self):
        self.add(
            {
                "schemas/boss.ddl":
                """
            enum Cheat { godmode } class Loot { int32 drop_odds = 77; Cheat cheat; }
            class Stats { int32 health = 5; scope editor: string balance_note = "nerf him"; }
            class BossData {
              @description("designers only") Stats stats; scope server: Loot loot;
              scope editor: array<string> todo_list; scope all: int32 level;
            }
            asset Boss = 0x110 { BossData; }""", "assets/base/a.boss.json": {"level": 9},
                "main.cpp":
                """
            #include <iostream>
            #include <iterator>
            #include "game.h"
            int main() {
              const std::string bytes(std::istreambuf_iterator<char>(std::cin), {});
              const auto loaded = databuild::runtime::Load<ddl::BossAsset>(bytes);
              std::cout << loaded.root().level() << loaded.root().stats().health()
                        << loaded.converted();
            }"""}, self.game)
        self.must("schema", "cpp", "--out", "game.h", "--environment", "shipping")
        header = (self.game / "game.h").read_text()
        for name in ("Cheat", "godmode", "Loot", "loot", "drop_odds", "balance_note", "todo_list",
                     "designers only", "concept_art"):
            self.assertNotIn(name, header)
            self.assertIn(name, self.must("schema", "cpp"))
        subprocess.run(["g++", "-std=c++20", "-I", CHECKOUT, "main.cpp", "-o", "read"],
                       cwd=self.game, check=True)
        self.assertNotIn(b"nerf him", (self.game / "read").read_bytes())
        self.must("export", "out", *SHIPPING)
        compiled = (self.game / "out/base/a.boss.json.sb").read_bytes()
        self.assertEqual(subprocess.check_output([self.game / "read"], input=compiled), b"950")
        self.configure("[targets.server]\nserver = true\n")
        self.assertIn("drop_odds", self.must("schema", "cpp", "--environment", "shipping"))


class NeverContent(Studio):

    def init(self, files, folder=""):
        shutil.rmtree(self.game)
        self.add(files, self.game)
        git(self.game, "init", "-q")
        self.game /= folder
        self.must("init")

    def test_a_unity_project(self):
        self.init({
            "Assets/hero.png": png(1), "Assets/Hero.cs": "class Hero {}", "ProjectSettings/a.asset":
            "a", "Library/cache.dat": "b"})
        self.assertEqual(self.shipped(), {"hero.png"})

    def test_a_whole_folder_less_code_and_what_git_ignores(self):
        files = [
            "art/a.txt", "art/a.log", "art/keep.log", "art/wip/b.txt", "art/c.draft", "c.draft",
            "build/game", "art/build", "src/main.cpp", "src/main.h", "tools/bake.py",
            "docs/x/private.txt", "x/private.txt", "only/a.txt", "only/kept.txt", "local.txt",
            "far.txt"]
        self.init({f"game/{name}": name
                   for name in files} | {
                       ".gitignore": "*.log\n/game/far.txt\n/a.txt\n", "game/.gitignore":
                       "# Notes\r\n!keep.log\r\nbuild/\r\n/[Ll]ibrary/\r\n"
                       "docs/**/private.txt\r\nonly/**\r\n!only/kept.txt\r\nlocal.txt  \r\n",
                       "game/art/.gitignore": "/wip\n*.draft\n"}, "game")
        self.add({"Library/made_later.dat": "b"}, self.game)
        offered = set(git(self.game, "ls-files", "--others", "--exclude-standard").split())
        wanted = {name for name in offered & set(files) if not name.startswith(("src", "tools"))}
        self.assertEqual(
            wanted,
            {"art/a.txt", "art/keep.log", "art/build", "c.draft", "x/private.txt", "only/kept.txt"})
        self.assertEqual(self.shipped(), wanted)

    def test_a_key_is_never_offered_to_git(self):
        git(self.game, "init", "-q")
        self.add({"used/.gitignore": "*.key\n!*.key"}, self.game)
        for folder in ("secrets", "used", "."):
            self.must("package", "keygen", "winter", "--keys", folder)
        self.assertNotIn(".key", git(self.game, "ls-files", "--others", "--exclude-standard"))
        self.assertTrue((self.game / "used/.gitignore").read_text().startswith("*.key\n!*.key\n"))


if __name__ == "__main__":
    unittest.main()
