"""Games for Windows read what the Linux programs have built."""
import hashlib
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BIN, CHECKOUT
from studio import LATER, SHIPPING, Studio
from wine import WINDOWS, on_windows, start, wine

GAMES = Path(tempfile.mkdtemp())
SYSTEM_DLLS = {"advapi32", "bcrypt", "crypt32", "kernel32", "msvcrt", "shell32", "user32", "ws2_32"}


def output_of(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def described(content):
    return f"{hashlib.sha256(content).hexdigest()} {len(content)}".encode()


def setUpModule():
    unittest.addModuleCleanup(shutil.rmtree, GAMES)
    output_of("cmake", "-G", "Ninja", "-S", Path(__file__).parent / "games", "-B", GAMES,
              "--toolchain", CHECKOUT / "cmake/windows/toolchain.cmake",
              f"-DCMAKE_FIND_ROOT_PATH={WINDOWS}", f"-DDataBuild_PROGRAM={BIN}/databuild")
    output_of("cmake", "--build", GAMES)
    shutil.copy(WINDOWS / "bin/databuild_client.dll", GAMES)


class Runtime(Studio):
    def test_the_dll_needs_only_windows_and_offers_only_the_c_api(self):
        dump = output_of("x86_64-w64-mingw32-objdump", "-p", WINDOWS / "bin/databuild_client.dll")
        self.assertLessEqual(set(re.findall(r"dll name: (\S+)\.dll", dump.lower())), SYSTEM_DLLS)
        names = dump.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
        header = (WINDOWS / "include/databuild_client.h").read_text()
        self.assertEqual(set(re.findall(r"\] (\S+)$", names, re.M)),
                         set(re.findall(r"\b(databuild_\w+)\(", header)))

    def test_its_sources_use_nothing_that_msvc_lacks(self):
        """MSVC cannot run here. This finds GNU's extensions, and names that windows.h takes."""
        headers = sorted((WINDOWS / "include/databuild/runtime").glob("*.h"))
        self.assertGreater(len(headers), 5)
        unit = self.top / "all.cpp"
        unit.write_text("#include <windows.h>\n#define min(a, b) (a)\n#define max(a, b) (a)\n")
        standard = "".join(f"#include <{name}>\n" for name in sorted(
            {name for header in (WINDOWS / "include/databuild").rglob("*.h")
             for name in re.findall(r"#include <(\w+)>", header.read_text())}))
        unit.write_text(standard + unit.read_text() + "".join(
            f'#include "{header}"\n' for header in [*headers, GAMES.joinpath(
                "armory/show_weapon_generated/game_data.h")]))
        output_of("x86_64-w64-mingw32-g++-posix", "-std=c++20", "-pedantic-errors", "-fsyntax-only",
                  f"-I{WINDOWS}/include/databuild", unit)
        extension = re.compile(r"__builtin|__attribute|__int128|gnu::|\bssize_t|\btypeof\(|\?:")
        sources = [*CHECKOUT.glob("runtime/**/*.[ch]*"), *CHECKOUT.glob("formats/*.[ch]*"),
                   *CHECKOUT.glob("core/*.[ch]*"), *CHECKOUT.glob("core/curl/*.[ch]*"),
                   *CHECKOUT.glob("core/platform/*.cpp"), *CHECKOUT.glob("core/platform/*/*.h"),
                   *CHECKOUT.glob("core/platform/windows/*.cpp")]
        for only_for_mingw in ("semaphores.h", "thread_end.cpp"):
            sources.remove(CHECKOUT / "core/platform/windows" / only_for_mingw)
        self.assertEqual([path for path in sources if extension.search(path.read_text())], [])

    def test_structured_binary_and_bundles(self):
        armory = self.top / "armory"
        shutil.copytree(CHECKOUT / "examples/armory", armory)
        # Without the plug-in, which has not been built, and what asks for its facts.
        settings = armory / "databuild.toml"
        tables = settings.read_text().split("\n\n")
        settings.write_text("\n\n".join(
            table for table in tables if not re.search(r"\[\[plugin|damage_per_second", table)))
        self.must("--bundle", "--out", "dist", folder=armory)
        self.must("export", "out", folder=armory)
        rapier = next(armory.glob("out/**/rapier*"))
        self.assertIn(b"Rapier: ", wine(GAMES / "show_weapon.exe", on_windows(rapier)))
        bundle = next(armory.glob("dist/*/main.bundle"))
        listed = wine(GAMES / "list_bundle.exe", on_windows(bundle))
        self.assertIn(f"rapier.weapon.json: {rapier.stat().st_size} bytes".encode(), listed)

    def test_a_synced_folder_and_an_encrypted_bundle(self):
        self.add({"base/a.txt": "plain", "base.package.json": {"roots": ["/base/**"]},
                  "next/b.txt": "hidden",
                  "next.package.json": {"roots": ["/next/**"], "ships": LATER, "key": "winter"}})
        self.must("sync", self.top / "synced")
        read = GAMES / "read_asset.exe"
        self.assertEqual(wine(read, on_windows(self.top / "synced"), "base/a.txt"),
                         described(b"plain"))
        self.must("package", "keygen", "winter", "--keys", self.top / "keys")
        self.must("--bundle", *SHIPPING, "--keys", self.top / "keys", "--out", self.top / "dist")
        bundles = on_windows(next((self.top / "dist").glob("*/base.bundle")).parent)
        self.assertRaises(AssertionError, wine, read, bundles, "next/b.txt")
        key = (self.top / "keys/winter.key").read_text()
        self.assertEqual(wine(read, bundles, "next/b.txt", key), described(b"hidden"))

    def test_the_static_library_links_beside_a_games_own_stop_tokens(self):
        self.add({"a.txt": "plain"})
        self.must("sync", self.top / "synced")
        self.assertEqual(
            wine(GAMES / "read_asset_static.exe", on_windows(self.top / "synced"), "a.txt"),
            described(b"plain"))

    def test_a_save_on_a_linux_server_is_reloaded(self):
        self.add({"a.txt": "first"})
        url = self.start("serve")
        for library in ("client", "client_static"):
            with start(GAMES / f"reload_{library}.exe", url, on_windows(self.top / library),
                       "a.txt") as game:
                try:
                    self.assertEqual(game.stdout.readline(), b"ready\r\n")
                    self.add({"a.txt": library})
                    digest = hashlib.sha256(library.encode()).hexdigest()
                    # It may also see the file while it is empty.
                    self.assertIn(f"reloaded {digest}\r\n".encode(), game.stdout)
                finally:
                    game.kill()


if __name__ == "__main__":
    unittest.main()
