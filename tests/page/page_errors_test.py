"""The whole project's errors, and what the page says when it is behind the disk."""
import fcntl
import json
import unittest

from page_fixture import HEART, MARKUP, MARKUP_ITEM, PageTest


class WholeProject(PageTest):
    def errors(self, *places):
        self.until(lambda: [found.text for found in self.all(".place")] == list(places))

    def is_current(self):
        self.until(lambda: self.call("/api/status")["whole"] == "current")

    def test_a_project_that_was_never_built_checks_saves_and_offers_to_build_everything(self):
        self.write("assets/old.item.json", '{"power": 100}')
        self.serve()
        self.open("build")
        self.see("has not been built", "#notice")
        self.write("assets/new.item.json", '{"power": 200}')
        self.errors("new.item.json:1:11")
        self.open("packages")
        self.see("There is no whole build yet")
        self.click("Build everything")
        self.until(lambda: "world" in self.tiles())
        self.see("2", "#errors")
        self.until(lambda: not self.all("#notice")[0].is_displayed())

    def test_every_error_is_shown_and_stays_until_it_is_mended(self):
        self.build()
        self.write("assets/before.item.json", '{"power": 100}')
        self.serve()
        self.open("build")
        self.errors("before.item.json:1:11")
        (self.project / "assets/textures/paving.png").write_bytes(b"broken")
        broken = ("before.item.json:1:11", "textures/paving.png:1:1")
        self.errors(*broken)
        self.is_current()
        runs = self.call("/api/status")["compiled"]
        self.write("assets/other.txt", "fine")
        self.until(lambda: self.call("/api/search", q="other.txt")["assets"][0]["bytes"] == 4)
        self.is_current()
        self.errors(*broken)
        status = self.call("/api/status")
        self.assertEqual((status["errors"], status["compiled"], status["assets"]), (2, runs + 1, 0))
        self.write("assets/before.item.json", "{}")
        self.errors(broken[1])
        self.open("packages", package="")
        self.until(lambda: "other.txt" in self.tiles())

    def test_a_fault_of_the_pull_comes_and_goes_though_no_asset_changes(self):
        link = self.project / "assets/outside"
        self.build()
        self.serve()
        self.open("build")
        self.is_current()
        link.symlink_to(self.scratch)
        self.errors("outside:1:1")
        self.write("assets/other.txt", "fine")
        self.until(lambda: self.call("/api/search", q="other.txt")["assets"][0]["bytes"] == 4)
        self.is_current()
        link.unlink()
        self.errors()

    def test_a_budget_is_checked_after_each_save(self):
        with (self.project / "databuild.toml").open("a") as settings:
            settings.write('\n[[budget]]\npackage = "world"\nmax = "1MiB"\n')
        self.build()
        self.serve()
        self.open("build")
        self.write("assets/sounds/huge.dat", "x" * 2_000_000)
        self.see("world", ".diagnostic")
        (self.project / "assets/sounds/huge.dat").unlink()
        self.until(lambda: not self.all(".diagnostic"))

    def test_errors_are_counted_and_paged_past_what_a_game_is_told(self):
        self.build()
        for number in range(620):
            self.write(f"assets/bad/{number:03}.item.json", f'{{"power": {100 + number}}}')
        self.serve()
        self.open("build", skip=600)
        self.see("620", "#errors")
        self.see('"power": 719', ".source")
        self.assertEqual(len(self.all(".diagnostic")), 20)

    def test_a_shader_a_sidecar_and_a_schema_show_their_lines(self):
        self.build()
        self.serve()
        self.open("build")
        self.is_current()
        library = "shaders/lighting.glsl"
        self.write(f"assets/{library}", self.source(library).replace("+ max(", "+ maxx("))
        self.see("return albedo * (AMBIENT + maxx(", ".source")
        self.click(self.all(".place")[0].text)
        self.see(library, "h1")
        self.see("maxx(", ".source")
        self.open("asset", path="materials/wall.material.json")
        self.until(lambda: self.all(".place")[0].text.startswith(f"{library}:5:"))

        self.open("build")
        self.write(f"assets/{HEART}.meta", "[texture]\nmisp = true\n")
        self.see("2  misp = true", ".source")
        self.click(f"{HEART}.meta:2:1")
        self.see(HEART, "h1")

        self.open("build")
        (self.project / "schemas/new.ddl").write_bytes(
            "// Größe\r\nclass Big { /* ß */ inte32 size; }\r\n".encode("utf-16"))
        self.see("class Big { /* ß */ inte32 size; }", ".source")
        self.see("inte32", "mark")
        self.see("last good version", "#notice")
        self.assertEqual([link for link in self.all(".place a") if "ddl" in link.text], [])

    def test_only_the_projects_own_files_are_quoted(self):
        (self.scratch / "secret.ddl").write_text("secret")
        self.write("notes.txt", "secret")
        self.write("assets/long.txt", "é" * 1000 + "X" + "é" * 1000)
        self.serve()
        (self.project / "schemas/link.ddl").symlink_to(self.scratch / "secret.ddl")
        paths = ("../secret.ddl", "schemas/../../secret.ddl", str(self.scratch / "secret.ddl"),
                 "schemas/link.ddl", "notes.txt", "../notes.txt", "long.txt")
        places = [{"path": path, "line": 1, "column": 1001} for path in paths]
        self.assertEqual(self.call("/api/source-lines", {"places": places}), [{}] * 6 + [
            {"asset": "long.txt", "before": "…" + "é" * 100, "after": "X" + "é" * 99 + "…"}])

    def test_saves_take_one_place_in_the_history_until_someone_builds(self):
        def history():
            return next((self.project / ".databuild/manifest-history").iterdir()).read_text()
        self.build()
        self.serve()
        self.open("build")
        for text in ("a", "bb", "ccc"):
            before = history()
            self.write("assets/grows.txt", text)
            self.until(lambda: history() != before)
        self.assertEqual([line.endswith("draft") for line in history().splitlines()], [False, True])
        before = history()
        self.build()
        self.assertEqual([line.split()[1:] for line in history().splitlines()],
                         [line.split()[1:2] for line in before.splitlines()])

    def test_the_page_says_when_the_server_has_gone(self):
        self.build()
        server = self.serve()
        self.open("packages")
        self.see("world", ".tile")
        server.terminate()
        self.see("may be out of date", "#notice")

    def test_progress_and_diagnostics_arrive_by_themselves(self):
        self.serve()
        self.call("/build", {"assets": [MARKUP_ITEM]})
        self.open("build")
        self.see("2 live assets", "footer")
        with (self.project / ".databuild/lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.write(f"assets/{MARKUP_ITEM}", json.dumps({MARKUP: 1}))
            self.see("Waiting for another build", "footer")
            self.see("Waiting for another build", "h1")
        self.see(MARKUP_ITEM, ".diagnostic a")
        self.see("1", "#errors")
        self.assertEqual(self.all("main img"), [])
        self.write(f"assets/{MARKUP_ITEM}", "{}")
        self.until(lambda: not self.all(".diagnostic"))


if __name__ == "__main__":
    unittest.main()
