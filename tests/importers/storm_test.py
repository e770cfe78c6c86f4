"""After each of many random edits, an incremental build must equal a clean one.

$DATABUILD_STORM_SEEDS sets how many storms there are.
"""
import os
import random
import shutil
import unittest
from collections import Counter

from importing import Importing, command, image
from studio import png

SEEDS = int(os.environ.get("DATABUILD_STORM_SEEDS", "2"))
EDITS = 50
IMPORTERS = [f"m/{n}.imp" for n in range(4)]
TEXTURES = [f"/{path}{tail}" for path in IMPORTERS for tail in ("", "#x.png", "#n.sub#z.png")] + [
    "/art/0.png", "/r/0.use#x.png"]


def item(noise, *more):
    return {field: noise.choice(TEXTURES + list(more)) for field in ("icon", "teaser")
            if noise.random() < 0.4}


def orders(noise):
    files = {"x.png": image(noise.randrange(3)), "y.png": image(9),
             "i.item.json": item(noise, "x.png"),
             "n.sub": {"write": {"z.png": image(noise.randrange(2))}, "needs": ["/art/*.txt"],
                       "list": "l.txt"}}
    chosen = {"write": {name: files[name] for name, chance in zip(files, (0.9, 0.2, 0.5, 0.6))
                        if noise.random() < chance}, "list": "seen.txt"}
    needs = ["/art/**", "../art/*.txt", "/art/0.png", f"/{noise.choice(IMPORTERS)}#seen.txt"]
    chosen["needs"] = [name for name in needs if noise.random() < 0.2]
    if noise.random() < 0.3:
        chosen["report"] = {"references": [noise.choice(TEXTURES)],
                            "facts": {"n": noise.randrange(2)}}
    return {"crash": 1} if noise.random() < 0.07 else chosen


def edit(noise):
    """A path, and what it holds now."""
    importer = noise.choice(IMPORTERS)
    return noise.choice([
        (importer, orders(noise)), (importer, orders(noise)),
        (importer.replace(".", "@de."), orders(noise)),
        (f"r/{noise.randrange(2)}.use", orders(noise)),
        (f"art/{noise.randrange(2)}.png", png(noise.randrange(3))),
        (f"art/{noise.choice(['a', 'b', 'sub/c'])}.txt", f"{noise.randrange(3)}"),
        (f"u{noise.randrange(3)}.item.json", item(noise)),
        ("heir.item.json", {"$base": f"{importer}#i.item.json"}),
        (noise.choice([importer, "art/0.png"]) + ".meta",
         noise.choice(['stage = "future"', "texture.mips = false", "imp.scale = 2",
                       'type = "Raw"']))])


class RandomEdits(Importing):
    COMMANDS = Importing.COMMANDS + command(
        "Use", 0x202,
        'persistent = true\nresults = ["/u0*.json", "/art/1*.png"]\nfacts = ["/m/0*.imp"]')

    def test_they_give_what_a_clean_build_gives(self):
        seen = Counter()
        flags = ("--locale", "en,de", "--environment", "development,shipping")
        for seed in range(SEEDS):
            noise = random.Random(seed)
            self.start_again()
            self.add(dict(edit(noise) for _ in range(25)))
            for step in range(EDITS):
                for _ in range(noise.choice([1, 1, 3])):
                    path, content = edit(noise)
                    if noise.random() < 0.2:
                        (self.assets / path).unlink(missing_ok=True)
                    else:
                        self.add({path: content})
                shutil.rmtree(self.top / "clean", ignore_errors=True)
                built, clean = self.build(*flags), self.build(*flags, "--state-dir",
                                                              self.top / "clean")
                for key in ("diagnostics", "assets", "manifests"):
                    self.assertEqual(built[key], clean[key], f"seed {seed}, edit {step}")
                seen.update(each["code"] for each in built["diagnostics"])
                seen.update(imported=built["imported"], in_clean_builds=clean["imported"])
        self.assertLess(0, seen["imported"])
        self.assertLess(seen["imported"], seen["in_clean_builds"] / 2)
        self.assertLess(0, seen["import-failed"])


if __name__ == "__main__":
    unittest.main()
