"""Under the storm of storm_test.py, an incremental gate and bundle must equal clean ones.

That storm seldom leaves a build that can ship. So here an edit that fails is compared and then
undone, and most edits change only bytes, after which the most is reused.
"""
import json
import random
import shutil
import unittest
from collections import Counter

import storm_test
from importing import Importing
from programs import run
from studio import LATER, files_in, png

EDITS = 50
PLACES = ("base", "extra", "next", "other")
ITEMS = 30
PACKAGES = {
    "base.package.json": {"roots": ["/base/**", "/u*.json", "/m/**", "/art/**"]},
    "extra.package.json": {"roots": ["/extra/**", "/base/0.png"]},
    "winter.package.json": {"roots": ["/next/**"], "private": ["/next/*.png"], "ships": LATER,
                            "key": "winter", "secrets": ["Umbra"]},
    "summer.package.json": {"roots": ["/other/**"], "key": "summer"}}
HERO = {"next/boss.hero.json": {"name": "Umbra", "ships": LATER, "key": "winter",
                                "portrait": "0.png", "splash": "1.png"}}


def text(noise):
    """Of sizes that make blocks split and merge, and now and then a word or a copy."""
    size = noise.choice([0, 5, 40, 40, 300, 300, 900, 3000, 7000])
    return noise.choice([noise.randbytes(size // 2).hex()] * 12 + ["meet Umbra", "a copy " * 20])


def item(noise, place, number):
    fields = {"name": text(noise)}
    if number % 3 == 0:
        fields["teaser"] = f"/{PLACES[number % 4]}/{number % 2}.png"
    if number % 10 == 1:
        fields["$base"] = f"{number - 1}.item.json"
    return {f"{place}/{number}.item.json": fields}


def film(noise):
    whole = random.Random(noise.randrange(4)).randbytes(noise.choice([8192, 8193] + [90_000] * 9))
    at = noise.randrange(len(whole))
    return whole[:at] + noise.randbytes(noise.choice([0, 3, 3, 3, 3])) + whole[at:]


def edit_of_bytes(noise):
    place = noise.choice(PLACES)
    return noise.choice([item(noise, place, noise.randrange(ITEMS))] * 6 + [
        {f"{place}/film.dat": film(noise)}, {f"{place}/notes.txt": text(noise)},
        {f"{place}/{noise.randrange(2)}.png": png(noise.randrange(12), noise.choice([0, 6]))}])


def edit_of_shape(noise):
    path = f"{noise.choice(PLACES)}/{noise.randrange(ITEMS + 3)}.item.json"
    other = f"/{noise.choice(PLACES)}/{noise.randrange(ITEMS)}.item.json"
    return noise.choice([dict([storm_test.edit(noise)])] * 6 + [
        {path: None}, {path: {"related": [other]}}, {path: {"$base": other}},
        {path: {"codename": noise.choice(["Zephyr", "copy"])}},
        {path + ".meta": 'stage = "future"'}, {storm_test.edit(noise)[0]: None}])


class ShippedEdits(Importing):
    COMMANDS = storm_test.RandomEdits.COMMANDS

    def fill(self, guards):
        self.start_again()
        self.add({**guards, "u0.item.json": {}, "m/0.txt": "m", "art/0.png": png(99)})
        for key in ("winter", "summer"):
            self.add({f"keys/{key}.key": random.Random(key).randbytes(32).hex()}, self.game)
        for at, place in enumerate(PLACES):
            noise = random.Random(place)
            for number in range(ITEMS):
                (path, fields), = item(noise, place, number).items()
                self.add({path: {**fields, "name": noise.randbytes(200).hex()}})
            self.add({f"{place}/0.png": png(20 + at), f"{place}/1.png": png(30 + at),
                      f"{place}/film.dat": noise.randbytes(90_000), f"{place}/notes.txt": place})

    def change(self, edits):
        """Returns the edits that undo these."""
        undo = {}
        for name, content in edits.items():
            path = self.assets / name
            undo[name] = path.read_bytes() if path.exists() else None
            path.unlink(missing_ok=True)
            self.add({name: content} if content is not None else {})
        return undo

    def ship(self, out, *flags):
        done = run(self.game, "--bundle", "--json", "--environment", "development,shipping",
                   "--locale", "en,de", "--out", out, *flags)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        report = json.loads(done.stdout)
        return done.returncode == 0, report["diagnostics"], report["unpackaged"]

    def test_they_ship_what_a_clean_build_ships(self):
        seen = Counter()
        out, clean = self.top / "out", self.top / "clean"
        for seed in range(storm_test.SEEDS):
            noise = random.Random(seed)
            self.fill(HERO if seed % 2 else PACKAGES)
            shutil.rmtree(out, ignore_errors=True)
            day = ("--date", "2087-01-01")
            undo = {}
            for step in range(EDITS):
                if noise.random() < 0.05:
                    day = ("--date", noise.choice(["2087-01-01", "2087-01-02"]))
                shutil.rmtree(clean, ignore_errors=True)
                before = files_in(out)
                built = self.ship(out, *day)
                where = f"seed {seed}, edit {step}"
                self.assertEqual(
                    built, self.ship(clean / "out", "--state-dir", clean / "state", *day), where)
                passed, diagnostics, _ = built
                self.assertTrue(files_in(out) == (files_in(clean / "out") if passed else before),
                                where)
                seen.update({each["code"] for each in diagnostics})
                seen.update(changed=files_in(out) != before)
                if not passed:
                    self.change(undo)
                edits = {}
                for _ in range(noise.choice([1, 1, 3])):
                    edits |= (edit_of_shape if noise.random() < 0.2 else edit_of_bytes)(noise)
                undo = self.change(edits)
        self.assertGreater(seen["changed"], storm_test.SEEDS * EDITS / 2)
        self.assertGreater(seen["leak-word"], 0)
        self.assertGreater(seen["leak-reach"], 0)


if __name__ == "__main__":
    unittest.main()
