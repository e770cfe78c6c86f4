"""The man page renders, each shell completes, and the docs list every diagnostic code."""
import contextlib
import os
import pty
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BIN, CHECKOUT, ENVIRONMENT, must

SHELLS = CHECKOUT / "databuild/cli/manual/shells"


class ManPage(unittest.TestCase):
    def render(self):
        return subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=100n"], text=True,
                              input=must(".", "--man-page"), capture_output=True, check=True)

    def test_renders_without_a_warning(self):
        self.assertEqual(self.render().stderr, "")

    def test_has_every_flag_of_the_help(self):
        flags = set(re.findall(r"--[a-z-]+", must(".", "--help") + must(".", "ci", "--help")))
        self.assertIn("--smtp", flags)
        self.assertEqual(flags - set(re.findall(r"--[a-z-]+", self.render().stdout)), set())

    def test_has_nested_commands_with_their_arguments_and_examples(self):
        page = self.render().stdout
        for text in ("repo clone URL", "asset checkout PATH...\n", "mv OLD NEW\n",
                     "package verify [DIR]\n", "databuild package keygen winter --keys ~/keys"):
            self.assertIn(text, page)


class Completion(unittest.TestCase):
    # What is typed before Tab, and what the line then is.
    LINES = {"mani": "manifest",
             "repo user rev": "repo user revoke",
             "-C repo --sourcep": "-C repo --sourcepull",
             "cat a.png --as-j": "cat a.png --as-json",
             "manifest list --targ": "manifest list --targetplatform",
             "package report --format mar": "package report --format markdown",
             "cat log": "cat logo.png"}

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "logo.png").touch()
        self.environment = ENVIRONMENT | {"PATH": f"{BIN}:{os.environ['PATH']}", "TERM": "dumb",
                                          "HOME": str(self.folder)}

    def assert_completes_at_a_terminal(self, shell, setup):
        keyboard, terminal = pty.openpty()
        with subprocess.Popen(["setsid", "-cw", *shell], stdin=terminal, stdout=terminal,
                              stderr=terminal, cwd=self.folder, env=self.environment):
            os.close(terminal)
            # Ctrl-A goes to the start of the line.
            lines = [f"databuild {typed}\t\x01echo >>lines " for typed in self.LINES]
            os.write(keyboard, "\n".join([setup, *lines, "exit\n"]).encode())
            # Reading fails once the shell has gone.
            with contextlib.suppress(OSError):
                while os.read(keyboard, 4096):
                    pass
            os.close(keyboard)
        self.assertEqual((self.folder / "lines").read_text().splitlines(),
                         [f"databuild {line}" for line in self.LINES.values()])

    def test_bash(self):
        self.assert_completes_at_a_terminal(["bash", "--norc"], f". '{SHELLS}/databuild.bash'")

    def test_zsh(self):
        self.assert_completes_at_a_terminal(
            ["zsh", "-f"], f"bindkey -e; fpath+=('{SHELLS}'); autoload compinit; compinit -uD")

    def test_fish(self):
        for typed, line in self.LINES.items():
            script = f"source '{SHELLS}/databuild.fish'; complete -C 'databuild {typed}'"
            offered = subprocess.check_output(["fish", "--no-config", "-c", script], text=True,
                                              cwd=self.folder, env=self.environment)
            self.assertEqual(offered.split()[0], line.split()[-1])


class Reference(unittest.TestCase):
    def test_the_tables_of_codes_are_the_programs(self):
        listed = set()
        for page in CHECKOUT.glob("docs/**/*.md"):
            for table in re.findall(r"(?m)(?:^\|.*\n)+", page.read_text()):
                head, _, *rows = (re.split(r" *(?<!\\)\| *", row) for row in table.splitlines())
                for row in rows if "Code" in head else []:
                    listed.update(re.findall(r"`([a-z0-9-]+)`", row[head.index("Code")]))
        codes = set(re.findall(r'= "(.+)";', (CHECKOUT / "core/codes.h").read_text()))
        self.assertIn("too-large", codes)
        # These two stop a transfer early, and reach no user.
        self.assertEqual(listed, codes - {"enough", "blob-passed-over"})

    def test_no_code_is_spelled_out_elsewhere(self):
        layers = re.findall(r"(?m)^add_subdirectory\((\w+)\)",
                            (CHECKOUT / "CMakeLists.txt").read_text())
        sources = [source for layer in layers for pattern in ("*.cpp", "*.h")
                   for source in (CHECKOUT / layer).rglob(pattern)]
        self.assertGreater(len(sources), 100)
        self.assertEqual([source.name for source in sources if re.search(
            r'\b(?:Error|Warning)\(\s*"\w|\bcode [=!]= "', source.read_text())], [])


if __name__ == "__main__":
    unittest.main()
