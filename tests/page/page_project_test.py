"""Search, folders, the keyboard, phones, tokens, assertions and the repository."""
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
