"""The release view, against `package audit` and against what real bundles hold."""
import fcntl
import json
import shutil
import subprocess
import unittest

from page_fixture import CHEST, DATABUILD, HEART, MARKUP_ITEM, SWORD, PageTest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

UMBRA = "winter/umbra.item.json"
# An arrow in a name must not split a chain.
PORTAL = "items/a -> b.item.json"
SEASONS = {
    "winter.package.json": {"roots": ["/winter/**"], "ships": "2090-03-01", "key": "frost",
                            "private": ["/winter/**"], "secrets": ["Umbra"]},
    UMBRA: {"name": "Umbra", "holds": ["/items/sword.item.json"]},
    "winter/map.dat": "a map of the glacier",
    "spring.package.json": {"roots": ["/spring/**"], "ships": "2091-05-01"},
    "spring/bloom.item.json": {"name": "Bloom"},
    "lab.package.json": {"roots": ["/lab/**"]},
    "lab/rig.item.json": {"name": "Rig"},
    "lab/probe.item.json": {"name": "Probe"},
    "extras.package.json": {"roots": ["/extras/**"]},
    "extras/skull.dat": "skull",
    "extras/logo.dat": "logo",
    "extras/logo@china.dat": "another logo",
}
SETTINGS = """
[regions]
china = 2
[[rule]]
match = ["lab.package.json", "lab/rig.item.json"]
stage = "development"
[[rule]]
match = "extras/skull.dat"
exclude_regions = ["china"]
"""


class Release(PageTest):
    def setUp(self):
        super().setUp()
        self.settings = (self.project / "databuild.toml").read_text() + SETTINGS
        self.write("databuild.toml", self.settings)
        self.save(SEASONS)

    def save(self, files):
        for path, content in files.items():
            self.write(f"assets/{path}", json.dumps(content))

    def answer(self, **query):
        def current():
            reply = self.call("/api/release", **query)
            return reply["current"] and reply["answer"]
        return self.until(current)

    def listed(self, group, **query):
        rows = self.answer(group=group, **query)["contents"]["items"]["rows"]
        return {row["path"]: row["bytes"] for row in rows}

    def agrees_with_audit(self, *flags, **query):
        """Returns the findings, having compared them with the command's, word for word."""
        answer = self.answer(**query)
        audit = json.loads(subprocess.run(
            [DATABUILD, "-C", self.project, "package", "audit", "--json", *flags],
            capture_output=True, text=True).stdout)
        findings = answer["findings"]["rows"]
        as_printed = []
        for found in findings:
            arrows = [": "] + [" -> "] * (len(found["chain"]) - 1)
            if found["ends_with_original"]:
                arrows[-1] = " = "
            chain = "".join(arrow + step for arrow, step in zip(arrows, found["chain"]))
            as_printed.append({**found, "message": found["message"] + chain})
        errors = [found for found in audit["diagnostics"] if found["severity"] == "error"]
        self.assertEqual([{name: ours[name] for name in errors[0]} for ours in as_printed], errors)
        self.assertEqual((answer["passed"], answer["words"], answer["searched"]),
                         (audit["passed"], audit["words"], audit["scanned"] + audit["unchanged"]))
        return findings

    def extracted(self, bundles, *flags):
        out = self.scratch / "extracted"
        shutil.rmtree(out, ignore_errors=True)
        self.databuild("package", "extract", bundles, "--out", out, *flags)
        sizes = {str(file.relative_to(out)): file.stat().st_size
                 for file in out.rglob("*") if file.is_file()}
        return {path: size for path, size in sizes.items()
                if not path.startswith(("#package/", "."))}

    def paths(self):
        return [link.text for link in self.all("#release-assets td a")]

    def test_the_groups_are_what_real_bundles_hold(self):
        self.serve()
        self.assertEqual(self.answer()["contents"]["absent_keys"]["rows"], ["frost"])
        state = self.project / ".databuild"
        self.assertEqual([path for path in state.rglob("*") if ".shipping." in path.name], [])

        self.databuild("package", "keygen", "frost")
        self.assertEqual(self.answer()["contents"]["absent_keys"]["rows"], [])
        keys = shutil.move(self.project / "keys", self.scratch)
        for date, region, has_spring in (("2091-04-30", "dev", False),
                                         ("2091-05-01", "china", True)):
            query = {"date": date, "region": region}
            readable, encrypted, withheld = (
                self.listed(group, **query) for group in ("readable", "encrypted", "withheld"))
            flags = ("--environment", "shipping", "--date", date, "--region", region)
            self.assertEqual(self.agrees_with_audit(*flags, **query), [])
            bundles = self.scratch / region
            self.databuild("--bundle", "--out", bundles, "--keys", keys, *flags)
            # A bundle has a specialization under its base's path.
            plain = {path.replace("@china", ""): size for path, size in readable.items()}
            self.assertEqual(plain, self.extracted(bundles))
            self.assertEqual(plain | encrypted, self.extracted(bundles, "--keys", keys))
            self.assertEqual(set(encrypted), {UMBRA, "winter/map.dat"})
            self.assertIn("spring/bloom.item.json", readable if has_spring else withheld)
            self.assertEqual(
                [(group["assets"], group["bytes"])
                 for group in self.answer(**query)["contents"]["groups"]],
                [(len(sizes), sum(filter(None, sizes.values())))
                 for sizes in (readable, encrypted, withheld)])

    def test_a_date_and_a_configuration_are_chosen_and_kept_in_the_address(self):
        self.save({f"extras/many/{number:03}.dat": number for number in range(120)})
        self.serve()
        self.open("release")
        self.see("The gate passes", "#verdict")
        self.see("desktop.shipping.dev.dev.dev", "#verdict")
        self.see("Keys that the server lacks: frost", "#verdict")
        self.see("winter\nKey frost · Due 2090-03-01\n2 more that other packages send out\n2",
                 ".encrypted")
        for reason in ("spring\nUntil 2091-05-01", "lab\nStage: development", "In no package",
                       "For another platform, region or locale"):
            self.see(reason, ".withheld")
        self.click("Stage: development", ".withheld a")
        self.until(lambda: self.paths() == ["lab/rig.item.json"])
        self.click("In no package", ".withheld a")
        self.until(lambda: MARKUP_ITEM in self.paths())

        self.click("extras", ".readable a")
        self.see("1 to 100 of 122")
        self.all("#release-assets .pager a")[0].send_keys(Keys.ENTER)
        self.until(lambda: len(self.paths()) == 22)
        self.all("#release-find")[0].send_keys("MANY 11")
        self.until(lambda: len(self.paths()) == 11)
        self.assertEqual(self.browser.switch_to.active_element.get_attribute("value"), "MANY 11")

        self.open("release", group="withheld")
        self.until(lambda: "spring/bloom.item.json" in self.paths())
        self.all("#release-on-2091-05-01")[0].click()
        self.see("spring\nReleased 2091-05-01", ".readable")
        Select(self.all("#release-region")[0]).select_by_visible_text("china")
        self.see("extras/skull.dat Raw Excluded from china not compiled", "#release-assets")
        self.all("#release-date")[0].send_keys("02022092", Keys.ENTER)
        self.see("desktop.shipping.dev.china.dev on 2092-02-02:", "#verdict")
        self.browser.refresh()
        self.see("desktop.shipping.dev.china.dev on 2092-02-02:", "#verdict")

        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        self.assertEqual(self.browser.execute_script(
            "const view = document.querySelector('main');"
            "return view.scrollWidth - view.clientWidth"), 0)
        self.assertEqual(self.call("/api/release", date="2091-02-30")["error"]["code"], "bad-date")
        self.assertEqual(self.call("/api/release", target="all")["error"]["code"],
                         "unknown-configuration")

    def test_each_leak_is_the_audits_and_has_its_chain(self):
        self.databuild("package", "keygen", "frost")
        key = (self.project / "keys/frost.key").read_text().strip()
        self.serve()
        self.open("release")
        self.see("The gate passes", "#verdict")
        self.save({
            CHEST: {"holds": ["a -> b.item.json"]},
            PORTAL: {"holds": ["/spring/bloom.item.json", "/lab/rig.item.json"], "name": "umbra"},
            "extras/heir.item.json": {"$base": f"/{UMBRA}", "name": "Heir"},
            "extras/atlas.dat": SEASONS["winter/map.dat"],
            "extras/notes.dat": key,
            "summer.package.json": {"roots": ["sun.dat"], "ships": "2095-01-01", "key": "frost"},
            "sun.dat": "sun",
        })
        findings = self.agrees_with_audit()
        self.assertCountEqual([(found["code"], found["chain"]) for found in findings], [
            ("leak-reach", [CHEST, PORTAL, "spring/bloom.item.json"]),
            ("stage", [CHEST, PORTAL, "lab/rig.item.json"]),
            ("leak-word", [CHEST, PORTAL]),
            ("leak-reach", ["extras/heir.item.json", UMBRA]),
            ("leak-reach", ["extras/atlas.dat", "winter/map.dat"]),
            ("leak-key", ["extras/notes.dat"]),
            ("leak-key", ["sun.dat"])])
        self.assertNotIn(key[:8], json.dumps(self.answer()))
        self.see("The gate is closed", "#verdict")
        self.see("7 FINDINGS")
        self.see("remove the last reference of the chain, or make it a weakref")
        self.see("extras/atlas.dat\na copy of winter/map.dat", ".chain")
        self.until(lambda: [link for link in self.all(".chain a")
                            if link.text == PORTAL][0].send_keys(Keys.ENTER) is None)
        self.see(PORTAL, "h1")

    def test_doubt_closes_the_gate(self):
        self.serve()
        self.open("release")

        def closes(text):
            self.see(text)
            self.see("The gate is closed", "#verdict")
            self.assertEqual(self.all(".verdict.passed"), [])

        self.see("The gate passes", "#verdict")
        # The first changes no asset, and the server builds on with the last good project.
        for path, text, said in ((f"assets/{HEART}.meta", "", "this sidecar is empty"),
                                 ("schemas/new.ddl", "class {", "new.ddl"),
                                 ("assets/lab/cut.package.json", "{", "cut.package.json")):
            self.write(path, text)
            closes(said)
            (self.project / path).unlink()
            self.see("The gate passes", "#verdict")

        sword = self.source()
        self.save({SWORD: {"power": 100}})
        closes("data-range")
        self.see(f"{SWORD} Item loot failed", "#release-assets")
        self.assertEqual([found["path"] for found in self.agrees_with_audit()], [SWORD])
        self.write(f"assets/{SWORD}", sword)

        self.write("databuild.toml", self.settings + '[audit]\nexecutables = ["game.exe"]\n')
        closes("game.exe")
        self.write("game.exe", "it has an Umbra in it")
        closes("leak-word")
        self.all("#release-assets-only")[0].click()
        self.see("The gate passes", "#verdict")
        self.see("executables were not searched", "#verdict")

        self.write("databuild.toml", self.settings + '[[rule]]\nmatch = "nowhere/**"\n')
        self.click("1 warning", "#verdict a")
        self.see("matches-nothing", ".diagnostic")

    def test_a_long_compile_shows_progress_and_gives_way(self):
        """Only China takes the file whose tool waits."""
        hold = self.scratch / "hold"
        waits = f'touch {hold}.seen; while [ -e {hold} ]; do sleep 0.02; done; cp "$0" "$1"'
        self.write("databuild.toml", self.settings + f"""
            [[command]]
            type = "Slow"
            id = 0x200
            suffixes = ["slow"]
            run = {json.dumps(["sh", "-c", waits, "{input}", "{output}"])}""")
        self.write("assets/extras/wall@china.slow", "1")
        self.build()
        self.serve()
        self.open("release")
        self.see("The gate passes", "#verdict")
        self.assertFalse(hold.with_suffix(".seen").exists())

        hold.touch()
        Select(self.all("#release-region")[0]).select_by_visible_text("china")
        self.see("Checking this release\nCompiling: ", "#verdict")
        self.until(hold.with_suffix(".seen").exists)
        self.assertTrue(self.call("/api/release")["current"])
        self.assertIn("guid", self.call("/build", {"assets": [CHEST]})["assets"][0])
        hold.unlink()
        self.see("The gate passes", "#verdict")

        with open(self.project / ".databuild/lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.click("Check again")
            self.see("Out of date", "#verdict")
        self.see("The gate passes", "#verdict")

        hold.touch()
        hold.with_suffix(".seen").unlink()
        self.write("assets/extras/wall@china.slow", "2")
        self.see("Out of date", "#verdict")
        self.until(hold.with_suffix(".seen").exists)
        self.assertEqual(self.all(".verdict.passed"), [])
        self.server.terminate()
        self.assertEqual(self.server.wait(30), 0)

    def start(self, *arguments):
        self.server = super().start(*arguments)
        return self.server


if __name__ == "__main__":
    unittest.main()
