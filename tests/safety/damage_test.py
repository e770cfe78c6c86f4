"""Damages one guard at a time, takes every way out, and looks for hidden content in what comes out.

$DATABUILD_DAMAGE_SEEDS sets how many projects of each kind there are.
"""
import json
import os
import random
import shutil
import unittest
import urllib.request
from collections import Counter
from contextlib import ExitStack

from programs import run, serving
from studio import LATER, Studio, files_in, png

SEEDS = int(os.environ.get("DATABUILD_DAMAGE_SEEDS", "8"))
STAGE = 'stage = "development"\n'
PUBLIC = b"what every player may read"


def word(noise):
    return "Z" + "".join(noise.choices("bcdfghjklmnpqrstvwxz", k=9))


def terms(noise, name):
    return noise.choice([{"ships": LATER}, {"key": name}, {"ships": LATER, "key": name},
                         {"$stage": "development"}])


def with_package_files(noise):
    """The files by path from the project, the guards among them, and the hidden words."""
    files = {"assets/base/public.txt": PUBLIC, "assets/base.package.json": {"roots": ["/base/**"]}}
    guards, hidden = ["assets/base.package.json"], []
    for name in ("winter", "spring"):
        secret, unlisted, stray = word(noise), word(noise), word(noise)
        hidden += [secret, unlisted, stray]
        package = f"assets/{name}/{name}.package.json"
        files |= {
            package: {"roots": ["*.item.json", "*.txt"], "private": ["*.png"], "secrets": [secret]}
            | terms(noise, name), f"assets/{name}/boss.item.json":
            {"name": secret, "icon": f"{unlisted}.png"}, f"assets/{name}/{unlisted}.png":
            png(unlisted), f"assets/{name}/lore.txt": unlisted, f"assets/{name}.txt": stray,
            f"assets/base/{name}-menu.item.json": {"teaser": f"/{name}/{unlisted}.png"},
            # Only its words would still guard this, were its sidecar deleted.
            f"assets/base/{name}-draft.txt": f"{secret} {unlisted}",
            f"assets/base/{name}-draft.txt.meta": STAGE}
        guards += [package, f"assets/base/{name}-draft.txt.meta"]
    return files, guards, hidden


def with_schema_packages(noise):
    files, guards, hidden = {"assets/public.txt": PUBLIC}, [], []
    for name in ("winter", "spring"):
        secret, translated, *art = (word(noise) for _ in range(5))
        hidden += [secret, translated, *art]
        fields = {
            field: f"art/{image}.png"
            for field, image in zip(("portrait", "splash", "concept_art"), art)}
        files |= {
            f"assets/{name}.hero.json": {"name": secret} | fields | terms(noise, name),
            f"assets/{name}@de.hero.json": {"name": translated}}
        files |= {f"assets/art/{image}.png": png(image) for image in art}
        guards += [f"assets/{name}.hero.json", f"assets/{name}@de.hero.json"]
    return files, guards, hidden


def swap_two_letters(noise, text, words):
    """In one of the `words` that the text has, if it has any."""
    found = noise.choice([each for each in words if each in text] or [""])
    return text.replace(found, found[1::-1] + found[2:], 1)


class DamagedGuards(Studio):

    def delete(self, noise, path):
        # With the only file that says so gone, nothing says that a hero's art is hidden.
        if path.name.endswith(".hero.json") and "@" not in path.name:
            path = self.game / "schemas/game.ddl"
        path.unlink()

    def cut_off(self, noise, path):
        text = path.read_bytes()
        path.write_bytes(text[:noise.randrange(len(text))])

    def mistype(self, noise, path):
        if noise.random() < 0.5 and path.suffix != ".ddl":
            path.rename(
                path.with_name(
                    swap_two_letters(noise, path.name,
                                     ("package", "hero", "json", "meta", "draft", "key", "toml"))))
        else:
            path.write_text(
                swap_two_letters(
                    noise, path.read_text(),
                    ("roots", "ships", "key", "private", "secrets", "stage", "development",
                     "portrait", "splash", "name", "Hero =", "secret ", "china", "*.png")))

    def rule(self, noise, path, setting):
        if noise.random() < 0.5 and path.suffix == ".json":
            path.with_name(path.name + ".meta").write_text(setting)
        else:
            self.configure(f'[[rule]]\nmatch = "{path.name.removesuffix(".meta")}"\n{setting}\n')

    def restage(self, noise, path):
        self.rule(noise, path, noise.choice([STAGE, 'stage = "future"']))

    def exclude(self, noise, path):
        self.rule(noise, path, 'exclude_regions = ["china"]')

    def retype(self, noise, path):
        self.rule(noise, path, f'type = "{noise.choice(["Raw", "Raw", "Note", "Strings"])}"')

    def relink(self, noise, path):
        outside = self.top / "moved"
        path.rename(outside)
        path.symlink_to(noise.choice([outside, "nowhere"]))

    def playtest(self, flags, out):
        with ExitStack() as running:
            try:
                url = running.enter_context(
                    serving(self.game, "playtest", "host", "--group", "127.255.255.255:18984",
                            *flags))
            except AssertionError:
                return
            # It gives out no list of its blobs, so it is asked for all that were ever built.
            for name in ["manifest", "packages.json", "playtest.json", *self.all_blobs]:
                try:
                    self.add({name: urllib.request.urlopen(f"{url}/{name}").read()}, out)
                except urllib.error.HTTPError:
                    pass

    def take_every_way_out(self, flags):
        out = self.top / "out"
        shutil.rmtree(out, ignore_errors=True)
        if run(self.game, "--bundle", "--out", out / "bundles", *flags).returncode == 0:
            run(self.game, "package", "extract", out / "bundles", out / "extracted")
        run(self.game, "export", out / "export", *flags)
        run(self.game, "sync", out / "sync", *flags)
        self.all_blobs |= {name for name in files_in(out / "sync") if name.startswith("blobs")}
        self.playtest(flags, out / "playtest")
        return files_in(out)

    def lay_out(self, files):
        self.start_again()
        self.add(files, self.game)
        for name in ("winter", "spring"):
            self.must("package", "keygen", name)

    def hidden_signs(self, files, words):
        """Each word, and the compiled bytes and the GUID of each hidden image."""
        self.lay_out(files)
        self.must("export", self.top / "all")
        self.must("sync", self.top / "kit")
        self.all_blobs = {name for name in files_in(self.top / "kit") if name.startswith("blobs")}
        signs = [each.encode() for each in words]
        for row in json.loads((self.top / "all/manifest.json").read_text())["assets"]:
            if row["type"] == "Texture":
                signs += [(self.top / "all" / row["file"]).read_bytes(), row["guid"].encode(),
                          int(row["guid"], 16).to_bytes(8, "little")]
        return signs

    def test_nothing_hidden_gets_out(self):
        outcomes = Counter()
        for seed in range(SEEDS):
            for make in (with_package_files, with_schema_packages):
                noise = random.Random(f"{make.__name__} {seed}")
                files, guards, words = make(noise)
                signs = self.hidden_signs(files, words)
                for damage in (None, self.delete, self.cut_off, self.mistype, self.restage,
                               self.exclude, self.retype, self.relink):
                    self.lay_out(files)
                    by_rule = damage in (self.restage, self.exclude, self.retype)
                    guard = noise.choice(guards * 2 + ([] if by_rule else [
                        "schemas/game.ddl", "databuild.toml", "keys/winter.key"]))
                    flags = ("--environment", noise.choice(["future", "shipping"]), "--region",
                             "china", "--locale", noise.choice(["en",
                                                                "de"]), "--date", "2087-01-01")
                    if damage:
                        if noise.random() < 0.5:
                            self.must("--compile", "all", *flags)
                        damage(noise, self.game / guard)
                    out = self.take_every_way_out(flags)
                    ways = {
                        name.split("/")[0]
                        for name, content in out.items() if content == PUBLIC}
                    outcomes[len(ways) if damage else "undamaged"] += 1
                    with self.subTest(seed=seed, kind=make.__name__, guard=guard, damage=damage
                                      and damage.__name__, flags=flags):
                        self.assertEqual([
                            name for name, content in out.items()
                            if any(sign in content or sign in name.encode() for sign in signs)], [])
                        if not damage:
                            self.assertEqual(ways, {"extracted", "export", "sync", "playtest"})
        print(f"By how many ways the public content got out: {dict(outcomes)}")
        self.assertGreater(outcomes[4], 0, "a build that refuses everything would pass otherwise")


if __name__ == "__main__":
    unittest.main()
