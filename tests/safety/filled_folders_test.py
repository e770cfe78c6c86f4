"""Fills every folder that a command may be given with a person's files, and runs every command.

$DATABUILD_FILL_SEEDS sets how many times.
"""
import os
import random
import re
import shutil
import unittest
from contextlib import ExitStack
from pathlib import PurePath

from programs import run, serving
from studio import SHIPPING, Studio, files_in, png

SEEDS = int(os.environ.get("DATABUILD_FILL_SEEDS", "2"))
FOLDERS = ("cache", "state", "bundles", "export", "sync", "extract", "keys", "schemas", "play",
           "farm", "repository", "backup", "restored", "clone", "init")
ORDINARY = ("set.txt", "talk.pdf", "gold-master.bundle", "notes.db", "save.tmp", "1.pack",
            "old.manifest", "times.jsonl", "cafe", ".hidden")
GROUP = ("--group", "127.255.255.255:18985")


class FilledFolders(Studio):

    def setUp(self):
        super().setUp()
        self.given = self.top / "given"
        self.ran, self.succeeded = set(), set()
        self.commands = [
            re.match(r"[a-z ]+", line[6:])[0].strip()
            for line in self.must("--man-page").splitlines() if re.match(r"\.SS \\&[a-z]", line)]

    def note(self, words, succeeded):
        line = " ".join(map(str, words)) + " "
        names = {name for name in self.commands if line.startswith(name + " ")}
        self.ran |= names
        self.succeeded |= names if succeeded else set()

    def do(self, *words, folder=None):
        state = ("--cache-dir", self.given / "cache", "--state-dir", self.given / "state")
        done = run(folder or self.game, *words, *state, input="")
        self.assertIn(done.returncode, (0, 1, 2), words)
        self.note(words, done.returncode == 0)

    def server(self, running, *words, **options):
        """Its URL, or None if it refuses to start."""
        try:
            url = running.enter_context(serving(self.game, *words, **options))
        except AssertionError:
            url = None
        self.note(words, url is not None)
        return url

    def run_builds(self, turn):
        at = self.given
        self.add({
            "a.txt": f"turn {turn}", f"only{turn}/a.png": png(turn), "bin/game": f"{turn}",
            "large.dat": bytes(300_000 + turn), "x.note.json": {"text": f"{turn}"},
            f"p{turn}.package.json": {"roots": ["/**"]}})
        for path in (f"only{turn - 1}/a.png", f"p{turn - 1}.package.json"):
            (self.assets / path).unlink(missing_ok=True)
        bundles = at / "bundles/desktop.shipping.dev.dev.dev"
        earlier = self.top / "earlier"
        for words in (
                ("init", "-C", at / "init"), ("--sourcepull", "--compile", "all", "--audit", "100"),
                ("package", "keygen", f"key{turn}", "--keys", at / "keys"),
                ("--bundle", "--out", at / "bundles", *SHIPPING), ("package", "verify", bundles),
                ("package", "extract", bundles, at / "extract"),
                ("package", "patch", bundles, earlier, "--out", at / "schemas/a.patch"),
                ("package", "apply", at / "schemas/a.patch", bundles),
                ("--bundle", "--out", earlier, *SHIPPING),
                ("package", "report", "--out", at / "bundles", *SHIPPING),
                ("package", "list"), ("package", "show", f"p{turn}"), ("package", "why", "a.txt"),
                ("package", "unused"), ("package", "audit"), ("export", at / "export"),
                ("sync", at / "sync"), ("schema", "json", "--out", at / "schemas"),
                ("schema", "cpp", "--out", at / "schemas"), ("manifest", "list"),
                ("manifest", "diff", at / "export", "desktop.development.dev.dev.dev"),
                ("cat", "a.txt"), ("explain", "a.txt"), ("locales",),
                ("mv", "a.txt", f"b{turn}.txt"), ("compare",), ("verify", "--repair"),
                ("clean", "--older-than", "0", "--dry-run"),
                ("clean", "--older-than", "0"), ("clean", "--max-size", "1")):
            self.do(*words)

    def run_servers(self, running):
        at = self.given
        carry = ("--carry", "client=assets/bin")
        self.server(running, "serve", "--cache-dir", at / "cache")
        host = self.server(running, "playtest", "host", *carry, *GROUP, "--cache-dir", at / "cache")
        farm = self.server(running, "--store", at / "farm", "--store-size", "1MiB",
                           program="databuild-worker")
        farm = farm or self.server(running, "--store", self.top / "farm",
                                   program="databuild-worker")
        for words in (("--publish", "--reserve", "1.0", *carry), ("fetch",), ("farm", "status"),
                      ("playtest", "get", "1.0", "--with", "client", "--out", at / "play")):
            self.do(*words, "--remote", farm)
        self.do("playtest", "list", *GROUP)
        self.do("playtest", "join", host, "--with", "client", "--out", at / "play")

    def run_repository(self, running, turn):
        at = self.given
        store = at / "repository"
        url = self.server(running, "repo", "serve", "--store", store)
        if url is None:
            store = self.top / "repository"
            url = self.server(running, "repo", "serve", "--store", store)
        work, branch = self.top / f"work{turn}", f"side{turn}"
        self.do("repo", "import", url)
        for words in (("repo", "clone", url, at / "clone"),
                      ("repo", "init", url, "-C", at / "init"), ("repo", "clone", url, work)):
            self.do(*words)
        self.do("ci", "--once", folder=work)
        self.do("asset", "checkout", "x.note.json", folder=work)
        self.add({"x.note.json": {"text": f"edit {turn}"}, f"new{turn}.txt": "new"},
                 work / "assets")
        for words in (f"asset add new{turn}.txt", "asset status", "asset diff", "asset checkouts",
                      "asset shelve mine", "asset shelves", "asset revert x.note.json",
                      "asset undo", "asset redo", "asset unshelve mine", "asset commit -m Edit",
                      "asset list", "asset history", "asset uses x.note.json", "asset get .",
                      "asset api", "asset resolve x.note.json",
                      "asset restore x.note.json --commit 1", "asset unlock x.note.json",
                      "asset move large.dat huge.dat", f"asset delete new{turn}.txt",
                      f"branch create {branch}", "branch list", f"branch lock {branch}",
                      f"branch unlock {branch}", f"branch integrate {branch}",
                      "branch resolve x.note.json --keep ours", f"branch retire {branch}"):
            self.do(*words.split(), folder=work)
        self.do("--sourcepull", folder=at / "init")
        for words in (("repo", "seed"), ("repo", "prune", "--days", "0"),
                      ("repo", "backup", at / "backup"), ("repo", "user", "list")):
            self.do(*words, "--store", store)
        restored = ("--store", at / "restored")
        for words in (("repo", "restore", at / "backup"), ("repo", "user", "add", "bo"),
                      ("repo", "user", "revoke", "bo")):
            self.do(*words, *restored)

    def run_everything(self, turn):
        self.run_builds(turn)
        with ExitStack() as running:
            self.run_servers(running)
        with ExitStack() as running:
            self.run_repository(running, turn)

    def fill(self, noise, names):
        files = {}
        for name in names:
            path = self.given / name
            if not path.exists() and not any(above.is_file() for above in path.parents):
                files[name] = noise.randbytes(noise.choice([5, 50, 5000]))
                self.add({name: files[name]}, self.given)
        return files

    def assert_unchanged(self, files):
        now = files_in(self.given)
        # `keygen` adds its line to a .gitignore, and takes nothing out.
        self.assertEqual([
            name for name, content in files.items() if now.get(name) != content
            and not (name == "keys/.gitignore" and now[name].startswith(content))], [])

    def forget_everything(self):
        for path in self.top.iterdir():
            shutil.rmtree(path)
        self.start_again()
        for name in FOLDERS:
            (self.given / name).mkdir(parents=True)

    def test_a_persons_files_stay(self):
        for seed in range(SEEDS):
            noise = random.Random(seed)
            # First in folders that DataBuild has taken: ordinary files, beside each of its own.
            self.forget_everything()
            self.run_everything(1)
            own = list(files_in(self.given))
            folders = {
                str(above)
                for name in own
                for above in PurePath(name).parents[:-1] if ".databuild" not in str(above)} | {
                    "cache/live", "cache/pins", "state/downloads", "state/quarantine",
                    "repository/incoming", "init/assets"}
            files = self.fill(noise, [
                f"{folder}/{name}" for folder in sorted(folders)
                for name in noise.sample(ORDINARY, 5)] +
                              ["export/only2/a.png.ktx2", "extract/only2"] * (seed % 2))
            self.run_everything(2)
            with self.subTest(seed=seed, folders="taken"):
                self.assert_unchanged(files)

            # Then in folders that were a person's first, under the very names that it uses.
            self.forget_everything()
            names = [
                name for name in own if "databuild" not in name.lower()
                and not name.endswith("branchless.db") and noise.random() < 0.7]
            files = self.fill(noise, names + [f"{folder}/talk.pdf" for folder in FOLDERS])
            self.run_everything(1)
            with self.subTest(seed=seed, folders="in use"):
                self.assert_unchanged(files)
        self.assertEqual(self.ran, set(self.commands))
        # A conflict between branches is the repository's affair, and touches no folder.
        self.assertEqual(self.ran - self.succeeded, {"branch resolve"})


if __name__ == "__main__":
    unittest.main()
