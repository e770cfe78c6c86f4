"""The web page, in headless Chromium, through a real server."""
import fcntl
import json
import unittest

from page_fixture import CHEST, HEART, IN_WORKSPACE, MARKUP, MARKUP_ITEM, SWORD, PageTest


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


class LiveBuild(PageTest):
    def test_a_project_that_was_never_built_offers_to_build_everything(self):
        self.serve()
        self.open("packages")
        self.see("There is no whole build yet")
        self.click("Build everything")
        self.until(lambda: "world" in self.tiles())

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
        self.see(f"{SWORD}\n{MARKUP}\nunowned monday 2")
        self.assertFalse(self.all("#repository-tab")[0].is_displayed())


class Workspace(PageTest):
    def test_edits_go_through_the_journal_and_checkouts_are_listed(self):
        if not IN_WORKSPACE:
            self.skipTest("it needs a workspace")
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
