"""The Windows programs beside the Linux ones: the same bytes, one cache, one repository."""
import json
import re
import shutil
import subprocess
import unittest

from programs import CHECKOUT
from studio import SHIPPING, Studio, files_in, git, png
from wine import WINDOWS, on_windows, start, wine

SHARED = CHECKOUT.parent / "shared"
BUILD = ("--sourcepull", "--compile", "all", "--json")


class TwoHosts(Studio):
    def windows(self, *words, folder=None):
        return wine(WINDOWS / "bin/databuild.exe", *words, folder=folder or self.game)

    def start_on_windows(self, program, *words):
        server = self.stack.enter_context(
            start(WINDOWS / "bin" / program, *words, "--listen", "127.0.0.1:0", folder=self.game))
        self.stack.callback(server.kill)
        return re.search(r"\w+://\S+", server.stdout.readline().decode())[0]

    def copy(self, source, name):
        if not source.exists():
            self.skipTest("there is no ../shared")
        shutil.copytree(source, self.top / name, ignore=shutil.ignore_patterns(".databuild"))
        subprocess.run(["chmod", "-R", "u+w", self.top / name], check=True)
        return self.top / name

    def assert_same_bytes(self, source, *flags, leave_out=()):
        linux, windows = self.copy(source, "linux"), self.copy(source, "Windows é")
        for name in leave_out:
            for path in [*linux.glob(name), *windows.glob(name)]:
                path.unlink()
        if not (source / "databuild.toml").exists():
            self.must("init", folder=linux)
            self.windows("init", folder=windows)
        ours = json.loads(self.must(*BUILD, *flags, folder=linux))
        theirs = json.loads(self.windows("-C", on_windows(windows), *BUILD, *flags))
        self.assertGreater(theirs["compiled"], 0)
        listing = ("manifest", "list", "--json", *flags)
        self.assertEqual(self.windows(*listing, folder=windows).decode().split("\n"),
                         self.must(*listing, folder=linux).split("\n"))
        self.assertEqual(theirs["manifests"], ours["manifests"])
        self.must("--bundle", *SHIPPING, *flags, "--out", "../dist/linux", folder=linux)
        self.windows("--bundle", *SHIPPING, *flags, "--out", r"..\dist\windows", folder=windows)
        bundles = files_in(self.top / "dist/linux")
        self.assertTrue(bundles and bundles == files_in(self.top / "dist/windows"))

    def test_the_demo(self):
        self.assert_same_bytes(CHECKOUT / "examples/demo", "--targetplatform", "desktop")

    def test_the_platformer(self):
        self.assert_same_bytes(SHARED / "data/platformer")

    def test_the_shooter(self):
        self.assert_same_bytes(SHARED / "data/shooter")

    def test_real_models(self):
        self.assert_same_bytes(SHARED / "fbx", leave_out=["*.obj", "*_6100_*"])

    def test_every_kind_of_png(self):
        self.assert_same_bytes(SHARED / "data/pngsuite", leave_out=["**/x*.png"])

    def test_a_crlf_checkout_pulls_what_linux_published(self):
        linux = self.copy(CHECKOUT / "examples/demo", "linux")
        # A stored file ships as it is on the disk, so git must leave it alone.
        (linux / ".gitattributes").write_text("*.txt eol=lf\n")
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "The demo"]):
            git(linux, *words)
        git(self.top, "-c", "core.autocrlf=true", "clone", "-q", "linux", "windows")
        self.assertIn(b"\r\n", (self.top / "windows/assets/shaders/surface.frag").read_bytes())
        farm = ("--remote", self.start("--store", self.top / "farm", program="databuild-worker"))
        published = json.loads(self.must(*BUILD, "--publish", *farm, folder=linux))
        pulled = json.loads(
            self.windows(*BUILD, "--compiledpull", *farm, folder=self.top / "windows"))
        self.assertEqual((pulled["compiled"], pulled["manifests"]), (0, published["manifests"]))

    def test_a_wrapped_tool_runs_unwatched_only_when_told_to(self):
        self.add({"tools/bake.bat": "@copy /b %1+%1 %2\r\n", "assets/a.nav": "ab"}, self.game)
        command = ('[[command]]\ntype = "Nav"\nid = 0x200\nsuffixes = ["nav"]\n'
                   'run = ["tools/bake.bat", "{input}", "{output}"]\n')
        self.configure(command)
        with self.assertRaisesRegex(AssertionError, "unwatchable.*where-possible"):
            self.windows("--compile", "all")
        self.configure(command + 'check_inputs = "where-possible"\n')
        self.assertEqual(self.windows("cat", "a.nav"), b"abab")

    def test_a_windows_worker_compiles_for_linux(self):
        self.add({f"{n}.png": png(n) for n in range(4)})
        url = self.start_on_windows("databuild-worker.exe", "--store", r"..\farm")
        sent = json.loads(self.must(*BUILD, "--distribute", "-j", "1", "--remote", url))
        self.assertGreater(sent["distributed"], 0)
        alone = json.loads(self.must(*BUILD, "--state-dir", self.top / "alone"))
        self.assertEqual(sent["manifests"], alone["manifests"])

    def test_a_windows_workspace_commits_to_a_linux_repository(self):
        self.add({"a.txt": "first"})
        self.add({"tools/make.sh": "#!/bin/sh\n"}, self.game)
        (self.game / "tools/make.sh").chmod(0o755)
        url = self.repository()
        self.must("repo", "import", url)
        windows = self.top / "windows"
        self.windows("repo", "clone", url, on_windows(windows))
        self.add({"art/Tür.txt": "from Windows"}, windows / "assets")
        self.windows("asset", "add", on_windows(windows / "assets/art/Tür.txt"), folder=windows)
        self.windows("asset", "commit", "-m", "A door", folder=windows)
        theirs = json.loads(self.windows(*BUILD, folder=windows))
        other = self.clone(url, "other")
        self.assertEqual(json.loads(self.must(*BUILD, folder=other))["manifests"],
                         theirs["manifests"])
        self.assertEqual(self.must("cat", "art/Tür.txt", folder=other), "from Windows")


if __name__ == "__main__":
    unittest.main()
