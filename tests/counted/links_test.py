"""A server lists nothing for an unchanged symbolic link, and misses no change through one."""
import os
import random
import shutil
import subprocess
import time
import unittest
import urllib.error
import urllib.request

from counting import CountingTest
from programs import must_json, run, serving, write_files

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class LinksTest(CountingTest):
    def setUp(self):
        super().setUp()
        self.project = self.folder / "game"
        write_files(self.project, {
            "databuild.toml": '[project]\nname = "game"\nassets = "assets"\n',
            "assets/plain.txt": "plain", "library/v1/note.txt": "one", "library/v2/note.txt": "two",
            "../outside.txt": "outside"})

    def shell(self, script):
        subprocess.run(script, shell=True, cwd=self.project, check=True)

    def start(self):
        self.url = self.enterContext(serving(self.project, "serve"))

    def get(self, path):
        try:
            return DIRECT.open(f"{self.url}/assets/{path}", timeout=60).read().decode()
        except urllib.error.HTTPError as error:
            return error.code


class Cost(LinksTest):
    def test_a_request_lists_no_assets(self):
        files = 200
        write_files(self.project, {f"assets/many/{number}.txt": "" for number in range(files)})
        self.start()
        for target in ["../../library/v1/note.txt", "../../library", "nowhere", "/"]:
            with self.subTest(target):
                (self.project / "assets/many/link").unlink(missing_ok=True)
                (self.project / "assets/many/link").symlink_to(target)
                # A file that was saved a moment ago is looked at again.
                time.sleep(0.05)
                # The least, as the background's listing may fall on any one.
                self.assertLess(min(self.count(lambda: self.assertEqual(
                    self.get("plain.txt"), "plain")).listed for _ in range(8)), files / 10)

    def test_a_build_beside_it_still_warns_of_a_skipped_link(self):
        self.shell("mkdir assets/ui; ln -s nowhere assets/ui/link")
        self.start()
        for _ in range(3):
            self.get("plain.txt")
            self.assertIn("ui/link:1:1: warning[link-skipped]",
                          run(self.project, "--compile", "all").stderr)
        self.shell("echo here > assets/ui/nowhere")
        self.assertNotIn("link-skipped", run(self.project, "--compile", "all").stderr)


class Changes(LinksTest):
    def follow(self, path, steps):
        for script, expected in steps:
            self.shell(script)
            self.assertEqual(self.get(path), expected, script)
            # So that only the watcher can tell of the next step.
            time.sleep(0.03)
            self.get(path)

    def test_every_step_to_a_file_is_watched(self):
        self.shell("ln -s v1 library/now; ln -s ../library/now/note.txt assets/note.txt")
        self.start()
        self.follow("note.txt", [
            ("true", "one"),
            ("printf 1 >> library/v1/note.txt", "one1"),
            ("printf saved > library/v1/.new; mv library/v1/.new library/v1/note.txt", "saved"),
            ("ln -sfn v2 library/now", "two"),
            ("printf 2 >> library/v2/note.txt", "two2"),
            ("mv library/v2 library/v3", 404),
            ("mv library/v1 library/v2", "saved"),
            ("mv library attic; mkdir -p library/now; printf new > library/now/note.txt", "new"),
            ("ln -sf $PWD/attic/v3/note.txt library/now/note.txt", "two2"),
            ("printf 3 >> attic/v3/note.txt", "two23"),
            ("ln -f ../outside.txt attic/v3/note.txt", "outside"),
            ("printf 4 >> ../outside.txt", "outside4"),
            ("ln -sf ../../../outside.txt library/now/note.txt", 404),
            ("rm assets/note.txt; printf own > assets/note.txt", "own")])

    def test_a_linked_folder_is_watched_under_each_of_its_names(self):
        self.start()
        self.follow("b/note.txt", [
            ("ln -s ../library/v1 assets/a; ln -s a assets/b", "one"),
            ("printf 1 >> library/v1/note.txt", "one1"),
            ("ln -sfn ../library/v2 assets/a", "two"),
            ("ln -sf ../v1/note.txt library/v2/note.txt", "one1"),
            ("printf 2 >> library/v1/note.txt", "one12"),
            ("rm assets/a; mkdir assets/a; printf real > assets/a/note.txt", "real"),
            ("printf 3 >> assets/a/note.txt", "real3"),
            ("rm -r assets/a; mkdir ../far; echo > ../far/note.txt; ln -s ../../far assets/a", 404),
            ("echo more >> ../far/note.txt", 404)])

    def test_a_linked_sidecar_is_watched(self):
        self.shell("echo '#' > library/meta; ln -s ../library/meta assets/plain.txt.meta")
        self.start()
        self.follow("plain.txt", [("true", "plain"), ("echo 'stage = 3' > library/meta", "plain")])
        self.assertIn("plain.txt.meta", run(self.project, "--compile", "all").stderr)

    def test_random_links_give_a_whole_listings_manifest(self):
        chance = random.Random(5)
        self.start()

        def place():
            return self.project.joinpath(
                chance.choice(["assets", "library"]), *chance.choices("ab", k=chance.randint(1, 2)))

        def link(path):
            path.symlink_to(chance.choice([place(), os.path.relpath(place(), path.parent)]))

        def outcome(*flags):
            report = must_json(self.project, "--compile", "all", "--json", *flags)
            return report["manifests"], report["diagnostics"]
        changes = [lambda path: path.write_text(str(chance.random()))] * 3 + [link] * 3 + [
            lambda path: path.mkdir(), lambda path: path.unlink(), shutil.rmtree,
            lambda path: path.rename(place())]
        for turn in range(40):
            for _ in range(4):
                try:
                    chance.choice(changes)(place())
                except OSError:
                    pass
            time.sleep(0.03)
            self.assertEqual(outcome(), outcome(
                "--no-server", "--state-dir", str(self.folder / "state")), turn)


if __name__ == "__main__":
    unittest.main()
