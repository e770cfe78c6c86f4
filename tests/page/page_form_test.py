"""Editing an asset's fields."""
import unittest

from page_fixture import HEART, SWORD, SWORD_TEXT, PageTest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys


class Editing(PageTest):
    def test_an_edit_keeps_the_layout_and_reaches_clients_and_can_be_undone(self):
        self.serve()
        self.open("asset", path=SWORD)
        self.shows("serial", "18446744073709551615")
        before = self.call("/status")["manifest"]
        self.type("power", "7")
        self.until(lambda: self.source() == SWORD_TEXT.replace(": 3", ": 7"))
        self.until(lambda: self.call("/status")["manifest"] != before)
        self.click("Undo")
        self.shows("power", "3")
        self.assertEqual(self.source(), SWORD_TEXT)
        self.click("Redo")
        self.shows("power", "7")
        self.click("Redo")
        self.see("nothing to redo", "#toast")

    def test_each_kind_of_field_is_set_added_and_removed(self):
        self.serve()
        self.open("asset", path=SWORD)
        for name, typed, saved in (("tags.0", 'a "b"', r'["a \"b\""]'),
                                   ("serial", "18446744073709551614", "18446744073709551614")):
            self.type(name, typed)
            self.until(lambda: saved in self.source())
            self.see("changed", "pre")
        self.until(lambda: self.field("rare").click() is None)
        self.until(lambda: '"rare": true' in self.source())
        self.click("Remove power")
        self.until(lambda: not self.all('[aria-label="power"]'))
        self.type("Field to set", "reach")
        self.type("Its value", "1.5")
        self.shows("reach", "1.5")
        self.assertNotIn("power", self.source())

    def test_what_breaks_the_schema_is_refused_beside_its_field(self):
        self.serve()
        self.open("asset", path=SWORD)
        for typed, said in (("100", "out of its range"), ("{", ""), ("true", "power")):
            self.type("power", typed)
            self.until(lambda: [text for text in self.refusals() if said in text])
            self.shows("power", typed)
        self.type("Field to set", "powr")
        self.type("Its value", "1")
        self.see("did you mean 'power'", "form + .refusal")
        self.assertEqual(self.source(), SWORD_TEXT)
        self.type("power", "99")
        self.until(lambda: self.source() == SWORD_TEXT.replace(": 3", ": 99"))
        self.until(lambda: not self.refusals())

    def refusals(self):
        return [found.text for found in self.all("td .refusal") if found.text]

    def test_an_edit_is_judged_over_its_bases_and_a_broken_file_can_be_mended(self):
        self.write("schemas/spell.ddl", """
            class Effect { int32 cost; } class Burn : Effect { int32 heat; }
            class Magic { @required string name; Effect effect; int32 level; }
            asset Spell = 0x101 { Magic; }""")
        self.write("assets/base.spell.json", '{"name": "a", "effect": {"$type": "Burn"}}')
        self.write("assets/heir.spell.json",
                   '{"$base": "base.spell.json", "name": "b", "level": "x", "odd": 1}')
        self.serve()

        def edit(path, field, **value):
            digest = self.call("/api/fields", path=path)["digest"]
            reply = self.call("/api/set", {"path": path, "field": field.split("."),
                                           "if_digest": digest, **value})
            return reply.get("error", {}).get("code")
        self.assertEqual(edit("base.spell.json", "name"), "data-required")
        self.assertEqual(edit("heir.spell.json", "effect.heat", json='"hot"'), "data-type")
        self.assertEqual(edit("heir.spell.json", "$stage", json='"soon"'), "data-stage")
        for field, value in (("name", {}), ("effect.heat", {"json": "5"}),
                             ("level", {"json": "2"}), ("odd", {})):
            self.assertIsNone(edit("heir.spell.json", field, **value), field)
        self.build()

    def test_a_build_that_ends_disturbs_no_typing(self):
        self.serve()
        self.open("asset", path=SWORD)
        self.until(lambda: self.field("name").send_keys(Keys.END, Keys.LEFT) is None)
        self.write(f"assets/{SWORD}", SWORD_TEXT.replace(": 3", ": 4"))
        self.shows("power", "4")
        webdriver.ActionChains(self.browser).send_keys("-").perform()
        self.write("assets/items/axe.item.json", '{"holds": ["sword.item.json"]}')
        self.call("/build", {"assets": ["items/axe.item.json"]})
        self.see(f"{self.call('/status')['assets']} live assets", "footer")
        webdriver.ActionChains(self.browser).send_keys("+", Keys.ENTER).perform()
        self.until(lambda: '"Swor-+d"' in self.source())
        self.see("axe.item.json")

    def test_a_save_made_while_typing_wins_and_is_shown(self):
        self.serve()
        self.open("asset", path=SWORD)
        self.until(lambda: self.field("name").send_keys("s") is None)
        self.write(f"assets/{SWORD}", '{"name": "Axe"}')
        self.field("name").send_keys(Keys.ENTER)
        self.see("changed since it was read", "#toast")
        self.shows("name", "Axe")
        self.assertEqual(self.source(), '{"name": "Axe"}')

    def test_a_save_that_changes_no_compiled_byte_is_shown(self):
        self.serve()
        self.open("asset", path=SWORD)
        self.shows("icon", "/textures/heart.png")
        self.write(f"assets/{SWORD}", SWORD_TEXT.replace("/textures", "../textures"))
        self.shows("icon", "../textures/heart.png")

    def test_ctrl_z_in_a_text_box_undoes_only_text(self):
        self.serve()
        self.open("asset", path=SWORD)
        self.type("power", "7")
        self.see("changed", "pre")
        for box in (self.field("name"), self.all("#search")[0]):
            box.send_keys(Keys.CONTROL, "z")
        # Edits are made in order, so an undo would have come before this one.
        self.type("serial", "1")
        self.until(lambda: '"serial": 1,' in self.source())
        self.assertIn('"power": 7', self.source())
        self.browser.execute_script("document.activeElement.blur()")
        webdriver.ActionChains(self.browser).key_down(Keys.CONTROL).send_keys("z").key_up(
            Keys.CONTROL).perform()
        self.shows("serial", "18446744073709551615")

    def test_another_programs_save_is_never_overwritten(self):
        self.serve()
        self.open("asset", path=SWORD)
        self.type("power", "7")
        self.until(lambda: ": 7" in self.source())
        edit = {"path": SWORD, "field": ["power"], "json": "1",
                "if_digest": self.call("/api/fields", path=SWORD)["digest"]}
        self.write(f"assets/{SWORD}", '{"power": 9}')
        self.shows("power", "9")
        self.assertEqual(self.call("/api/set", edit)["error"]["code"], "stale")
        self.click("Undo")
        self.see("something else has changed it", "#toast")
        self.assertEqual(self.source(), '{"power": 9}')

    def test_only_structured_assets_are_read_or_written(self):
        for path in ("out.item.json", "assets/plain.json", "assets/.hidden/a.item.json"):
            self.write(path, "{}")
        (self.project / "assets/link.item.json").symlink_to("../out.item.json")
        self.serve()
        for path in ("../out.item.json", str(self.project / "out.item.json"), "link.item.json",
                     "plain.json", ".hidden/a.item.json", HEART, ""):
            edit = {"path": path, "field": ["power"], "json": "1", "if_digest": ""}
            self.assertEqual(self.call("/api/fields", path=path)["error"]["code"], "bad-path")
            self.assertEqual(self.call("/api/set", edit)["error"]["code"], "bad-path")


if __name__ == "__main__":
    unittest.main()
