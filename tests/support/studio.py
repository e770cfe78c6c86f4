"""A project in a temporary folder, and what the tests of safe defaults ask of it."""
import json
import random
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from contextlib import ExitStack
from pathlib import Path

from programs import must, run, serving, write_files

PROJECT = """[project]
name = "game"
[regions]
global = 1
china = 2
[locales]
en = 1
de = 2
"""
SCHEMA = """
class ItemData {
  string name; @secret string codename; ref<Texture> icon; weakref<Texture> teaser;
  array<ref<Item>> related; array<uint8> bytes; array<uint32> characters;
  scope editor: string comment; ref<Texture> concept_art;
}
class HeroData {
  @secret string name; string ships; string key; ref<Texture> portrait; weakref<Texture> splash;
  scope editor: ref<Texture> concept_art;
}
class NoteData { string text; ref<Texture> image; array<ref<Note>> next; }
asset Item = 0x100 { ItemData; specializes locale, region; }
asset Hero = 0x101 { HeroData; specializes locale, region; package ships ships key key; }
asset Note = 0x102 { NoteData; specializes locale; }
"""
SHIPPING = ("--environment", "shipping", "--date", "2087-01-01")
LATER = "2087-03-01"


def png(seed, level=6):

    def chunk(kind, body):
        return (struct.pack(">I", len(body)) + kind + body +
                struct.pack(">I", zlib.crc32(kind + body)))

    noise = random.Random(seed)
    rows = b"".join(b"\0" + noise.randbytes(24) for _ in range(8))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 8, 8, 2, 0, 0, 0)) +
            chunk(b"IDAT", zlib.compress(rows, level)) + chunk(b"IEND", b""))


def files_in(folder):
    """By relative path, with dot files."""
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(folder.rglob("*")) if path.is_file()}


def git(folder, *words):
    return subprocess.run(
        ["git", "-c", "user.name=Ana", "-c", "user.email=ana@example.com", *words], cwd=folder,
        check=True, capture_output=True, text=True).stdout


class Studio(unittest.TestCase):

    def setUp(self):
        self.stack = ExitStack()
        self.addCleanup(self.stack.close)
        self.top = Path(self.stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.game = self.top / "game"
        self.assets = self.game / "assets"
        self.start_again()

    def start_again(self):
        shutil.rmtree(self.game, ignore_errors=True)
        write_files(self.game, {"databuild.toml": PROJECT, "schemas/game.ddl": SCHEMA})
        self.assets.mkdir()

    def add(self, files, folder=None):
        write_files(
            folder or self.assets, {
                name: json.dumps(content) if isinstance(content, dict) else content
                for name, content in files.items()})

    def configure(self, text):
        (self.game / "databuild.toml").write_text(PROJECT + text)

    def must(self, *words, folder=None):
        return must(folder or self.game, *words)

    def refused(self, *words, folder=None):
        """The standard error of a command that has to fail."""
        done = run(folder or self.game, *words)
        self.assertIn(done.returncode, (1, 2), f"{words}:\n{done.stdout}{done.stderr}")
        return done.stderr

    def shipped(self, *flags):
        """The files that a player without keys can take out of the shipping bundles."""
        out, files = self.top / "dist", self.top / "files"
        for folder in (out, files):
            shutil.rmtree(folder, ignore_errors=True)
        self.must("--bundle", *SHIPPING, *flags, "--out", out)
        self.must("package", "extract", out, files)
        return {name for name in files_in(files) if name[0] not in ".#"}

    def assert_no_bundle(self, *expected, flags=SHIPPING):
        out = self.top / "refused"
        said = self.refused("--bundle", *flags, "--out", out)
        self.assertEqual(files_in(out), {})
        for text in expected:
            self.assertIn(text, said)
        return said

    def start(self, *words, **options):
        """The URL of a server that stops with the test."""
        return self.stack.enter_context(serving(self.game, *words, **options))

    def repository(self):
        return self.start("repo", "serve", "--store", self.top / "repository")

    def clone(self, url, name):
        self.must("repo", "clone", url, self.top / name)
        return self.top / name

    def commit(self, workspace, files):
        """Adds or changes assets, as a teammate would."""
        self.must("--sourcepull", folder=workspace)
        self.add(files, workspace / "assets")
        self.must("asset", "add", *{name.removesuffix(".meta") for name in files}, folder=workspace)
        self.must("asset", "commit", "-m", "An edit", folder=workspace)
