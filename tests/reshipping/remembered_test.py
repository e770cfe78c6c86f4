"""What the gate and the bundles remember never lets a secret out, or keeps a wrong byte."""
import os
import random
import shutil
import unittest

from studio import LATER, SHIPPING, Studio, files_in, git, png

PLANS = "The plans for the winter, which are long enough to be no accident of equal bytes."


class Shipped(Studio):

    def setUp(self):
        super().setUp()
        self.add({
            "base.package.json": {"roots": ["/base/**"]}, "base/notes.txt": "notes",
            "base/menu.item.json": {"name": "Play", "teaser": "/next/boss.png"},
            "base/icon.png": png(2), "base/data.json": {"colour": "red"},
            "base/film.dat": random.Random(0).randbytes(100_000), "next/plans.txt": PLANS,
            "next/boss.item.json": {"name": "Umbra", "icon": "boss.png"}, "next/boss.png": png(1),
            "loose.txt": "Umbra, in no package", "later.item.json": {"codename": "Zephyr"},
            "later.item.json.meta": 'stage = "future"', "winter.package.json": {
                "roots": ["/next/**"], "ships": LATER, "key": "winter", "private": ["/next/**"],
                "secrets": ["Umbra"]}})
        self.must("package", "keygen", "winter")
        self.out = self.top / "out"
        self.bundle()

    def bundle(self, *flags):
        self.must("--bundle", *SHIPPING, "--out", self.out, *flags)
        return files_in(self.out)

    def assert_as_a_clean_build(self):
        for folder in ("clean", "clean-out"):
            shutil.rmtree(self.top / folder, ignore_errors=True)
        self.must("--bundle", *SHIPPING, "--state-dir", self.top / "clean", "--out",
                  self.top / "clean-out")
        self.assertTrue(self.bundle() == files_in(self.top / "clean-out"))


class AfterAPass(Shipped):

    def assert_caught(self, edits, expected, folder=None, flags=SHIPPING):
        """Twice, and then as things were, so that the next edit follows a pass too."""
        originals = {name: ((folder or self.assets) / name).read_bytes() for name in edits}
        self.add(edits, folder)
        for _ in range(2):
            self.assert_no_bundle(expected, flags=flags)
        self.add(originals, folder)
        self.bundle(*flags[len(SHIPPING):])

    def test_an_edit_of_bytes_alone(self):
        key = (self.game / "keys/winter.key").read_text()
        cases = [
            ({"base/notes.txt": "meet Umbra"}, "leak-word"),
            ({"base/menu.item.json": {"name": "Umbra", "teaser": "/next/boss.png"}}, "leak-word"),
            ({"base/notes.txt": key}, "leak-key"),
            ({"next/plans.txt": key}, "leak-key"),
            ({"base/notes.txt": b"7z\xBC\xAF\x27\x1C"}, "unscannable"),
            ({"base/notes.txt": PLANS}, "base/notes.txt = next/plans.txt"),
            ({"next/plans.txt": "notes"}, "base/notes.txt = next/plans.txt"),
            ({"base/notes.txt": "both", "next/plans.txt": "both"}, "leak-reach"),
            ({"base/notes.txt": png(1)}, "base/notes.txt = next/boss.png"),
            ({"base/icon.png": png(1, 0)}, "base/icon.png = next/boss.png"),
            ({"next/boss.png": png(2, 0)}, "base/icon.png = next/boss.png"),
            ({"base/data.json": {"ships": LATER}}, "guard-ignored"),
            ({"later.item.json": {"codename": "notes"}}, "leak-word"),
            ({"next/boss.item.json": {"codename": "Play", "icon": "boss.png"}}, "leak-word")]
        for edits, expected in cases:
            with self.subTest(edits=list(edits), expected=expected):
                self.assert_caught(edits, expected)

    def test_a_copy_of_what_an_earlier_edit_made(self):
        self.add({"next/plans.txt": "new plans"})
        self.bundle()
        self.assert_caught({"base/notes.txt": "new plans"}, "leak-reach")

    def test_a_new_base_that_compiles_to_the_same(self):
        self.add({"next/empty.item.json": {}})
        self.bundle()
        self.assert_caught({"base/menu.item.json": {
            "$base": "/next/empty.item.json", "name": "Play", "teaser": "/next/boss.png"}},
            "built from")

    def test_an_asset_that_comes_to_ship(self):
        self.assert_caught({"base.package.json": {"roots": ["/base/**", "loose.txt"]}}, "leak-word")

    def test_an_allowance_that_goes(self):
        self.add({"base/notes.txt": "Umbra Street"})
        for allowed in ("base/notes.txt", "Umbra Street"):
            self.configure(f'[audit]\nallow = ["{allowed}"]\n')
            self.bundle()
            self.configure("")
            self.assert_no_bundle("leak-word")

    def test_an_earlier_date(self):
        self.add({"spring.package.json": {"roots": ["/loose.txt"], "ships": "2026-06-01",
                                          "secrets": ["notes"]}, "loose.txt": "spring"})
        self.bundle()
        self.assert_no_bundle("leak-word", flags=(*SHIPPING[:3], "2026-05-01"))

    def test_a_new_key(self):
        self.add({"base/notes.txt": "ab12" * 16})
        self.bundle()
        self.add({"keys/winter.key": "ab12" * 16}, self.game)
        self.assert_no_bundle("leak-key")

    def test_an_executable(self):
        self.add({"game.exe": "a game"}, self.game)
        flags = (*SHIPPING, "--executable", "game.exe")
        self.bundle(*flags[len(SHIPPING):])
        self.assert_caught({"game.exe": "Umbra!"}, "leak-word", self.game, flags)
        self.assert_caught({"next/plans.txt": "a game"}, "this is a copy", flags=flags)

    def test_development_bundles_vouch_for_no_audit(self):
        self.add({"base/notes.txt": (self.game / "keys/winter.key").read_text()})
        self.must("--bundle", *SHIPPING[2:])
        self.assertIn("leak-key", self.refused("package", "audit", "--environment", "development",
                                               *SHIPPING[2:]))

    def test_another_branch_with_as_many_generations(self):
        git(self.game, "init", "-b", "main")
        self.bundle()
        git(self.game, "checkout", "-b", "topic")
        self.add({"base/data.json": {"ships": LATER}})
        self.must("--compile", "all", *SHIPPING[:2])
        git(self.game, "symbolic-ref", "HEAD", "refs/heads/main")
        self.add({"base/data.json": {"colour": "blue"}})
        self.bundle()
        git(self.game, "symbolic-ref", "HEAD", "refs/heads/topic")
        self.add({"base/data.json": {"ships": LATER}})
        self.assert_no_bundle("guard-ignored")

    def test_a_damaged_memory(self):
        noise = random.Random(0)
        for step in range(6):
            memories = list((self.game / ".databuild/shipped").iterdir())
            self.assertEqual(len(memories), 2)
            for path in memories:
                damaged = bytearray(path.read_bytes())
                damaged[noise.randrange(len(damaged))] ^= 1
                path.write_bytes(damaged[:len(damaged) * (step % 3) // 2])
            self.assert_caught({"base/notes.txt": PLANS}, "leak-reach")
        self.assert_as_a_clean_build()


class Folders(Shipped):

    def test_a_bundle_that_is_damaged_replaced_or_deleted(self):
        older = files_in(self.out)
        self.add({"base/notes.txt": "newer", "next/plans.txt": "newer plans"})
        names = [name for name in self.bundle() if name.endswith(".bundle")]
        self.assertEqual(len(names), 2)

        def flip(path, at):
            status, damaged = path.stat(), bytearray(path.read_bytes())
            damaged[at] ^= 1
            path.write_bytes(damaged)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

        for name in names:
            for step, spoil in enumerate((
                    lambda path: flip(path, 6), lambda path: flip(path, 30),
                    lambda path: flip(path, path.stat().st_size // 2),
                    lambda path: flip(path, -150), lambda path: flip(path, -1),
                    lambda path: path.write_bytes(older[name]),
                    lambda path: path.write_bytes(path.read_bytes()[:-9]), os.unlink)):
                for edits in ({}, {"base/notes.txt": f"{name} {step}"[-9:]}):
                    with self.subTest(name=name, step=step, edits=edits):
                        spoil(self.out / name)
                        self.add(edits)
                        self.assert_as_a_clean_build()

    def test_a_folder_from_another_build(self):
        shutil.copytree(self.out, self.top / "older")
        self.add({"base/notes.txt": "newer"})
        self.bundle()
        shutil.rmtree(self.out)
        shutil.copytree(self.top / "older", self.out)
        self.assert_as_a_clean_build()

    def test_a_state_that_is_lost_or_cleaned(self):
        for lose in (lambda: shutil.rmtree(self.game / ".databuild"),
                     lambda: self.must("clean", "--max-size", "1KiB")):
            lose()
            self.assertFalse(list(self.game.glob(".databuild/shipped/*")))
            for step in range(3):
                self.assert_as_a_clean_build()
                self.add({"base/notes.txt": f"step {step}"})


if __name__ == "__main__":
    unittest.main()
