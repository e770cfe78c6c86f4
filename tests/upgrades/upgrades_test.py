"""Every set under fixtures/ still opens, and a later release's files are refused by version."""
import functools
import hashlib
import http.server
import json
import shutil
import sqlite3
import tarfile
import tempfile
import threading
import unittest
from contextlib import closing
from pathlib import Path

from game import HIDDEN, NOTES, SWORD, load_with_client, sword_with
from programs import must, must_json, run, serving, write_files

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("*.tar.xz"))
MANIFEST = ".databuild/manifests/desktop.development.dev.dev.dev.manifest"


class FixtureTest(unittest.TestCase):
    """Runs each test on a fresh copy of each set."""

    def __init__(self, name):
        super().__init__(name)
        test = getattr(self, name)
        setattr(self, name, lambda: self.on_each_set(test))

    def on_each_set(self, test):
        self.assertTrue(FIXTURES)
        for fixture in FIXTURES:
            with self.subTest(fixture.name), tempfile.TemporaryDirectory() as folder:
                self.root = Path(folder)
                self.project = self.root / "project"
                self.workspace = self.root / "workspace"
                with tarfile.open(fixture) as archive:
                    archive.extractall(folder)
                test()


class Opens(FixtureTest):
    def assert_sword(self, folder, power):
        self.assertEqual(must_json(folder, "cat", SWORD, "--as-json"),
                         json.loads(sword_with(power)))

    def guids(self, folder):
        listed = must(folder, "manifest", "list", "--json").splitlines()
        return {entry["path"]: entry["guid"] for entry in map(json.loads, listed)}

    def extracted(self, *flags):
        out = Path(tempfile.mkdtemp(dir=self.root))
        must(self.root, "package", "extract", "bundles", "--out", out, *flags)
        return {str(path.relative_to(out)): path.read_bytes()
                for path in out.rglob("[!.]*") if path.is_file()}

    def test_a_manifest_its_pack_and_structured_binary_without_a_compile(self):
        shutil.copy(self.project / MANIFEST, self.root / "kept.manifest")
        for path in ("winter/hidden.txt", SWORD):
            self.assertNotIn("Compiling", run(self.project, "cat", path).stderr)
        self.assertEqual(must(self.project, "cat", "winter/hidden.txt"), HIDDEN)
        self.assert_sword(self.project, 7)
        (self.project / "assets/notes.txt").unlink()
        now = Path(MANIFEST).stem
        self.assertRegex(must(self.project, "manifest", "diff", "../kept.manifest", now),
                         r"\Aremoved notes.txt .*\n\Z")

    def test_the_databases_take_a_build_and_an_edit(self):
        built = must_json(self.project, "--compile", "all", "--frozen", "--json")
        self.assertEqual((built["assets"], built["compiled"]), (5, 0))
        self.assertLessEqual({each["code"] for each in built["diagnostics"]}, {"rescan"})
        write_files(self.project, {f"assets/{SWORD}": sword_with(12)})
        self.assertEqual(must_json(self.project, "--compile", "all", "--json")["compiled"], 1)
        self.assert_sword(self.project, 12)
        must(self.project, "verify")

    def test_the_log_replaces_a_lost_database(self):
        (self.project / ".databuild/cache/branchless.db").unlink()
        self.assertEqual(must(self.project, "cat", "notes.txt"), NOTES)

    def test_the_id_file_keeps_a_moved_assets_guid(self):
        before = self.guids(self.project)
        shutil.rmtree(self.project / ".databuild")
        must(self.project, "--compile", "all", "--frozen")
        self.assertEqual(self.guids(self.project), before)
        (self.project / "databuild.ids").unlink()
        must(self.project, "--compile", "all")
        self.assertNotEqual(self.guids(self.project)["notes.txt"], before["notes.txt"])

    def test_plain_and_encrypted_bundles(self):
        must(self.root, "package", "verify", "bundles", "--keys", "keys")
        plain = self.extracted()
        self.assertEqual(plain["old name.txt"].decode(), NOTES)
        self.assertNotIn("winter/hidden.txt", plain)
        self.assertEqual(self.extracted("--keys", "keys")["winter/hidden.txt"].decode(), HIDDEN)
        self.assertEqual(load_with_client(self.root / "bundles", "old name.txt").stdout, NOTES)

    def test_a_patch(self):
        before = self.extracted()
        must(self.root, "package", "apply", "next.patch", "bundles")
        after = self.extracted()
        (changed,) = (path for path in after if after[path] != before[path])
        self.assertEqual([pair for pair in zip(before[changed], after[changed])
                          if pair[0] != pair[1]], [(7, 8)])

    def test_a_synced_folder(self):
        self.assertEqual(load_with_client(self.root / "synced", "notes.txt").stdout, NOTES)
        write_files(self.project, {"assets/notes.txt": "Edited."})
        must(self.project, "sync", "../synced")
        self.assertEqual(load_with_client(self.root / "synced", "notes.txt").stdout, "Edited.")

    def test_the_clients_archive_stands_in_for_a_download(self):
        digest = hashlib.sha256(NOTES.encode()).hexdigest()
        (self.root / "synced/blobs" / digest[:2] / digest).unlink()
        files = functools.partial(http.server.SimpleHTTPRequestHandler,
                                  directory=str(self.root / "synced"))
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}"
            without = load_with_client(url, "notes.txt")
            kept = load_with_client(url, "notes.txt", archive=self.root / "archive")
            server.shutdown()
        self.assertEqual((without.returncode, kept.stdout), (1, NOTES))

    def test_a_workers_store_and_its_index(self):
        # A file's time is its last use, and a store drops what has long been unused.
        for path in (self.root / "farm").rglob("*"):
            path.touch()
        with serving(self.root, "--store", "farm", program="databuild-worker") as url:
            for branch in ("main", "reserved:1.0"):
                shutil.rmtree(self.project / ".databuild")
                built = must_json(self.project, "--compiledpull", "--compile", "all", "--json",
                                  "--remote", url, "--remote-branch", branch)
                self.assertEqual(built["diagnostics"], [])
                self.assertGreater(built["pulled"], 0)
                self.assert_sword(self.project, 7)

    def test_a_repository(self):
        with serving(self.root, "repo", "serve", "--store", "repository") as url:
            must(self.root, "repo", "clone", url, "clone")
            clone = self.root / "clone"
            must(clone, "--sourcepull", "--compile", "all")
            self.assert_sword(clone, 8)
            self.assertIn("Sharpen the sword", must(clone, "asset", "history", SWORD))
            self.assertIn("winter", must(clone, "branch", "list"))

    def test_a_workspace_and_its_journal(self):
        with serving(self.root, "repo", "serve", "--store", "repository") as url:
            must(self.workspace, "asset", "undo", "--repo", url)
            self.assertEqual((self.workspace / "assets" / SWORD).read_text(), sword_with(9))
            must(self.workspace, "asset", "commit", "-m", "Again", "--repo", url)
            history = must(self.workspace, "asset", "history", SWORD, "--repo", url)
        self.assertRegex(history, r"(?s)Again.*Sharpen the sword")


class RefusesNewer(FixtureTest):
    def assert_refused(self, done):
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"error\[newer-format\]: .* needs a DataBuild that reads "
                                      r"its format version 99, and this one reads \d")

    def raise_version(self, path, sealed=False):
        """The version follows four letters. A sealed file ends in its own digest."""
        content = bytearray(path.read_bytes())
        content[4] = 99
        if sealed:
            content[-32:] = hashlib.sha256(content[:-32]).digest()
        path.write_bytes(content)

    def assert_database_kept(self, path, folder, *words):
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            database.execute("PRAGMA user_version=99")
        self.assert_refused(run(folder, *words))
        with closing(sqlite3.connect(path)) as database:
            self.assertEqual(database.execute("PRAGMA user_version").fetchone(), (99,))
            database.execute(f"PRAGMA user_version={version}")

    def test_a_projects_databases(self):
        (branch,) = (self.project / ".databuild/branches").glob("*.db")
        for path in (branch, self.project / ".databuild/cache/branchless.db"):
            for words in (["--compile", "all"], ["verify", "--repair"]):
                self.assert_database_kept(path, self.project, *words)

    def test_a_manifest(self):
        self.raise_version(self.project / MANIFEST)
        self.assert_refused(run(self.project, "manifest", "diff", MANIFEST, MANIFEST))
        self.raise_version(self.root / "synced/manifest")
        self.assert_refused(load_with_client(self.root / "synced", "notes.txt"))

    def test_an_output_marker(self):
        write_files(self.root, {"out/.databuild-output": "/databuild-output 99\n\0"})
        self.assert_refused(run(self.project, "export", "../out"))

    def test_an_unfinished_move(self):
        write_files(self.project, {".databuild/move": "databuild-move 99\n"})
        self.assert_refused(run(self.project, "--compile", "all"))

    def test_a_bundle(self):
        bundle, catalog = self.root / "bundles/base.bundle", self.root / "bundles/bundles.catalog"
        digest = bundle.read_bytes()[-32:]
        self.raise_version(bundle, sealed=True)
        listed = catalog.read_bytes()[:-32].replace(digest, bundle.read_bytes()[-32:])
        catalog.write_bytes(listed + hashlib.sha256(listed).digest())
        self.assert_refused(run(self.root, "package", "verify", bundle))
        self.assert_refused(run(self.root, "package", "verify", "bundles"))
        self.assert_refused(load_with_client(self.root / "bundles", "old name.txt"))

    def test_a_catalog(self):
        self.raise_version(self.root / "bundles/bundles.catalog", sealed=True)
        self.assert_refused(run(self.root, "package", "verify", "bundles"))
        self.assert_refused(load_with_client(self.root / "bundles", "old name.txt"))

    def test_a_patch(self):
        self.raise_version(self.root / "next.patch", sealed=True)
        self.assert_refused(run(self.root, "package", "apply", "next.patch", "bundles"))

    def test_damage_to_a_version_is_not_taken_for_a_release(self):
        self.raise_version(self.root / "bundles/bundles.catalog")
        self.assertIn("[bad-bundle]", run(self.root, "package", "verify", "bundles").stderr)

    def test_a_workers_store(self):
        write_files(self.root, {"farm/databuild-store": "version 99\n"})
        self.assert_refused(run(self.root, "--store", "farm", "--listen", "127.0.0.1:0",
                                program="databuild-worker"))

    def test_a_repository(self):
        self.assert_database_kept(self.root / "repository/repository.db", self.root,
                                  "repo", "serve", "--store", "repository",
                                  "--listen", "127.0.0.1:0")

    def test_a_workspace(self):
        state = self.workspace / ".databuild-workspace"
        with serving(self.root, "repo", "serve", "--store", "repository") as url:
            commands = (["asset", "status", "--repo", url], ["--compile", "all", "--repo", url],
                        ["repo", "init", url])
            for words in commands:
                self.assert_database_kept(state / "workspace.db", self.workspace, *words)
            write_files(state, {"binding": "databuild-workspace 99\n"})
            for words in commands:
                self.assert_refused(run(self.workspace, *words))


if __name__ == "__main__":
    unittest.main()
