"""The web page, in headless Chromium, through a real server."""
import fcntl
import json
import subprocess
import unittest

from page_fixture import CHEST, DATABUILD, HEART, IN_WORKSPACE, MARKUP, MARKUP_ITEM, SWORD, PageTest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys


class Browsing(PageTest):
    def test_long_lists_come_in_pages(self):
        for number in range(250):
            self.write(f"assets/many/{number:03}.item.json", json.dumps({"icon": "/" + HEART}))
        self.build()
        self.serve()
        self.open("packages", package="", at="many")
        self.click("150 more", ".tile")
        self.click("50 more", ".tile")
        self.until(lambda: len(self.tiles()) == 50)
        for view, query, total in (("search", {"q": "many/"}, 250),
                                   ("asset", {"path": HEART}, 254)):
            self.open(view, **query)
            self.see(f"1 to 100 of {total}")
            self.click("Next")
            self.see(f"101 to 200 of {total}")
            self.assertEqual(len(self.all("tbody tr")), 100)

    def test_search_finds_words_and_guids_and_markup_stays_text(self):
        self.build()
        self.serve()
        self.open("search", q=self.call("/api/asset", path=SWORD)["guid"])
        self.see(SWORD)
        self.type("Search assets", "no such thing")
        self.see("No asset matches")
        self.type("Search assets", "ONERROR items")
        self.click(MARKUP_ITEM)
        self.see(MARKUP_ITEM, "h1")
        self.shows("name", MARKUP)
        self.assertIn("does not ship", self.panel("Why it is included"))
        self.assertEqual(self.all("main img"), [])
        self.open("packages", package="", at="items")
        self.see(MARKUP, ".tile")

    def test_search_and_folders_follow_the_disk_with_no_build(self):
        def cards():
            return [card.get_attribute("title") for card in self.all(".card")]
        self.serve()
        self.open("search", q="lantern")
        self.see("No asset matches")
        self.write("assets/Props/Lantern.item.json", "{}")
        self.see("Props/Lantern.item.json Item")
        for query, kind, total in (("lantern", "Item", 1), ("lantern", "Texture", 0),
                                   ("#shader", "Shader", 0)):
            self.assertEqual(self.call("/api/search", q=query, type=kind)["total"], total)
        self.open("folders")
        self.click("Props", ".card")
        self.until(lambda: cards() == ["Props/Lantern.item.json"])
        self.write("assets/Props/inner/a.txt", "a")
        self.write("assets/Props/broken.item.json", "{")
        (self.project / "assets/Props/Lantern.item.json").unlink()
        self.until(lambda: cards() == ["Props/inner", "Props/broken.item.json"])
        self.see("failed", ".card")
        self.assertEqual(self.call("/api/search", q="lantern")["total"], 0)
        self.open("folders", path="textures")
        self.until(lambda: len(self.all(".card canvas")) == 4)

    def test_a_folders_pages_hold_each_folder_and_file_once(self):
        names = [f"many/d{n:03}" for n in range(130)] + [f"many/f{n:03}.txt" for n in range(130)]
        for name in names:
            self.write(f"assets/{name}" if name.endswith(".txt") else f"assets/{name}/a.txt", "a")
        self.serve()
        pages = [self.call("/api/folder", path="many", skip=skip) for skip in (0, 100, 200)]
        self.assertEqual([item["path"] for page in pages
                          for item in page["folders"] + page["assets"]], names)

    def test_an_asset_is_reached_by_keyboard_alone(self):
        def press(*keys):
            webdriver.ActionChains(self.browser).send_keys(*keys).perform()

        def focused():
            return self.browser.switch_to.active_element
        self.serve()
        self.open("folders")
        self.see("textures", ".card")
        self.until(lambda: press(Keys.TAB) or focused().get_attribute("title") == "items")
        press(Keys.END, Keys.LEFT, Keys.LEFT, Keys.ENTER)
        self.see("heart.png", ".card")
        press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.RIGHT, Keys.RIGHT)
        # A redraw leaves the focus where it is.
        self.write("assets/textures/zebra.txt", "")
        self.see("zebra.txt", ".card")
        press(Keys.ENTER)
        self.see(HEART, "h1")
        press("/", "chest")
        self.see("1 ASSET")
        press(Keys.DOWN, Keys.ENTER)
        self.see(CHEST, "h1")

    def test_every_view_fits_a_phone(self):
        long = "a_very_long_name_" * 8
        self.write(f"assets/{long}/{long}.item.json", json.dumps({"name": long, "icon": long}))
        subprocess.run([DATABUILD, "-C", self.project, "--sourcepull", "--compile", "all"],
                       capture_output=True)
        self.serve()
        self.call("/assertions", {"session": long, "code": "odd", "asset": SWORD, "message": long})
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        views = [("packages", {}, "world"), ("folders", {"path": long}, "failed"),
                 ("search", {"q": "long"}, "failed"), ("trends", {}, "KiB"),
                 ("build", {}, "missing"), ("release", {}, "The gate is closed"),
                 ("assertions", {}, "odd"),
                 ("asset", {"path": f"{long}/{long}.item.json"}, "missing"),
                 ("asset", {"path": HEART}, "rgba8"),
                 ("asset", {"path": "models/block.obj"}, "block.mtl")]
        for view, query, text in views + [("repository", {}, "main")] * IN_WORKSPACE:
            self.open(view, **query)
            self.see(text)
            self.assertEqual(self.browser.execute_script("""
                return [...document.querySelectorAll("html, header, nav, main, footer, .panel")]
                    .filter(box => box.scrollWidth > box.clientWidth)
                    .map(box => box.tagName + box.textContent.slice(0, 30))"""), [], view)

    def test_a_token_is_given_once_and_leaves_the_address(self):
        token = "a-long-enough-token-for-a-test"
        (self.scratch / "token").write_text(token)
        self.serve("--token-file", self.scratch / "token")
        self.addCleanup(self.browser.execute_cdp_cmd, "Network.clearBrowserCookies", {})
        for address in ("/", "/?token=wrong"):
            self.browser.get(self.url + address)
            self.see("token", "body")
            self.assertEqual(self.all("nav"), [])
        self.browser.get(f"{self.url}/?token={token}#asset?path={SWORD}")
        self.shows("power", "3")
        self.assertNotIn(token, self.browser.current_url)
        self.assertEqual(self.browser.execute_script("return document.cookie"), "")
        self.browser.refresh()
        self.type("power", "7")
        self.until(lambda: '"power": 7' in self.source())
        self.open("folders", path="textures")
        self.until(lambda: self.all(".card canvas"))
        self.browser.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self.write("assets/wakes.txt", "")
        self.see("token", "#notice")

    def test_an_asset_has_users_a_chain_and_a_reason(self):
        self.build()
        self.serve()
        self.open("asset", path=HEART)
        self.assertIn(f"loot\nships 2020-01-02\n{CHEST}\n{SWORD}\n{HEART}",
                      self.panel("Why it is included"))
        self.assertIn(MARKUP_ITEM, self.panel("Used by"))
        self.assertIn("new", self.panel("Why it was last rebuilt"))
        self.write(f"assets/{HEART}.meta", "[texture]\nmips = true\n")
        self.until(lambda: "mips" in self.panel("Why it was last rebuilt"))
        self.open("asset", path=MARKUP)
        self.see("This cannot be shown")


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

    def test_assertions_arrive_and_are_counted_by_session(self):
        self.serve()
        self.open("assertions")
        self.see("No assertions")
        for session in ("monday", "monday", "friday"):
            self.call("/assertions",
                      {"session": session, "code": "too-weak", "asset": SWORD, "message": MARKUP})
        self.until(lambda: len(self.all("tbody tr")) == 2)
        self.click("monday")
        self.until(lambda: len(self.all("tbody tr")) == 1)
        self.see(f"{SWORD}\n{MARKUP}\nunowned")
        self.see("monday 2")
        self.assertEqual(self.all("#repository-tab")[0].is_displayed(), IN_WORKSPACE)


@unittest.skipUnless(IN_WORKSPACE, "it needs a workspace")
class Workspace(PageTest):
    def test_a_held_conflict_comes_and_goes(self):
        self.databuild("branch", "create", "winter")
        winter = self.scratch / "winter"
        self.databuild("repo", "clone", self.repository, winter, "--branch", "winter")
        self.serve()
        self.open("repository")
        self.assertIn("None", self.panel("Held conflicts"))
        for self.project, power in ((winter, 5), (self.project, 6)):
            self.databuild("asset", "checkout", SWORD)
            self.write(f"assets/{SWORD}", self.source().replace(": 3", f": {power}"))
            self.databuild("asset", "commit", "-m", "Sharpen")
        self.until(lambda: f"{SWORD} main winter" in self.panel("Held conflicts"))
        self.project = winter
        self.databuild("branch", "resolve", SWORD, "--keep", "ours")
        self.until(lambda: "None" in self.panel("Held conflicts"))

    def test_edits_go_through_the_journal_and_checkouts_are_listed(self):
        self.databuild("branch", "create", "winter")
        # A clone has no assets on its disk.
        self.databuild("repo", "clone", self.repository, self.scratch / "clone")
        self.project = self.scratch / "clone"
        self.serve()
        self.open("asset", path=HEART)
        self.see("rgba8")
        self.click(SWORD)
        self.type("power", "100")
        self.see("out of its range", ".refusal")
        self.assertNotIn(SWORD, self.databuild("asset", "status"))
        self.type("power", "7")
        self.until(lambda: SWORD in self.databuild("asset", "status"))
        self.see("changed", "pre")
        self.click("Repository")
        self.assertIn("winter", self.panel("Branches"))
        self.assertIn(SWORD, self.panel("Checkouts"))
        self.open("asset", path=SWORD)
        self.click("Undo")
        self.shows("power", "3")
        self.databuild("asset", "redo")
        self.shows("power", "7")


if __name__ == "__main__":
    unittest.main()
