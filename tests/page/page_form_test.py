"""Editing an asset's fields."""
import json
import unittest

from form_fixture import FormTest
from page_fixture import HEART, SWORD, SWORD_TEXT
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

SPELLS = """
    enum School { fire, @description("Slows.") frost }
    flags Aim { friend, foe, both = friend | foe }
    class Effect { int32 cost; }
    class Burn : Effect { int32 heat; }
    class Chill : Effect { @required string sound; }
    union Price { int32 gold; ref<Item> item; }
    class Step { @required string say; ref<Texture> icon; }
    class Stats { int32 mana = 5 @range(1, 9) @description("Spent on casting."); float32 speed; }
    class Magic {
      string name @former("title"); School school; Aim aim; Stats stats; color tint; vec3 reach;
      Effect effect; Price price; int32? charges; array<Step> steps @length(null, 3);
      map<string, int32> resists; map<School, int32> bonus = {fire: 1}; set<string> tags;
      array<int32> curve; uint64 seed; bool rare; ref<Texture> icon;
    }
    asset Spell = 0x101 { Magic; }"""
BASE = "magic/base.spell.json"
BASE_TEXT = """{
  "name": "Base",
  "stats": {"speed": 2},
  "effect": {"$type": "Burn", "heat": 3},
  "resists": {"acid": 1, "cold": 2},
  "steps": [
    // First.
    {"say": "a", "icon": "../textures/heart.png"},
    {"say": "b"}  // Last.
  ]
}
"""
HEIR = "heir.spell.json"
HEIR_TEXT = '{\n  "$base": "magic/base.spell.json"\n}\n'
WALL = "materials/wall.material.json"


class Editing(FormTest):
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
        self.until(lambda: self.field("icon").get_attribute("title") == "/textures/heart.png")
        self.write(f"assets/{SWORD}", SWORD_TEXT.replace("/textures", "../textures"))
        self.until(lambda: self.field("icon").get_attribute("title") == "../textures/heart.png")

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
        self.see("since", "#toast.error")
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


class Forms(FormTest):
    def show_heir(self, text=HEIR_TEXT):
        self.write("schemas/spell.ddl", SPELLS)
        self.write(f"assets/{BASE}", BASE_TEXT)
        self.write(f"assets/{HEIR}", text)
        self.serve()
        self.open("asset", path=HEIR)

    def holds(self, path=HEIR, **wanted):
        """Waits for the file to have these values, and for the page to show that file."""
        def has():
            found = json.loads(self.source(path))
            return {name: found.get(name) for name in wanted} == wanted
        self.until(has)
        self.settle()

    def test_an_heir_shows_every_field_with_its_origin_and_resets_to_it(self):
        self.show_heir()
        self.shows("name", "Base")
        self.assertEqual([self.origin(name) for name in ("$base", "stats.speed", "stats.mana")],
                         ["this file", "base.spell.json", "default"])
        self.assertIn("1 to 9\nSpent on casting.", self.row("stats.mana").text)
        self.type("stats.speed", ".5")
        self.holds(stats={"speed": 0.5})
        self.assertEqual(self.origin("stats.speed"), "this file")
        self.press("Reset stats.speed")
        self.shows("stats.speed", "2")
        self.assertEqual(self.source(HEIR), HEIR_TEXT)
        self.click("base.spell.json", ".origin")
        self.see(BASE, "h1")

    def test_each_kind_of_value_has_its_control(self):
        self.show_heir()
        self.until(lambda: self.field("name").send_keys(
            Keys.END, Keys.SHIFT, Keys.ENTER, Keys.NULL, '"x"', Keys.ENTER) is None)
        self.holds(name='Base\n"x"')
        self.choose("school", "frost")
        self.see("Slows.")
        self.press("aim.both")
        self.holds(aim=["friend", "foe", "both"])
        self.press("aim.foe")
        self.holds(school="frost", aim=["friend"])
        self.browser.execute_script(
            "arguments[0].value = '#ff8000'; arguments[0].dispatchEvent(new Event('change'))",
            self.field("tint"))
        self.holds(tint="#FF8000")
        self.type("reach.y", "-2")
        self.holds(reach=[0, -2, 0])
        self.type("effect.heat", "4")
        self.holds(effect={"heat": 4})
        self.choose("effect.$type", "Chill")
        self.holds(effect={"$type": "Chill"})
        self.type("effect.sound", "hiss")
        self.holds(effect={"$type": "Chill", "sound": "hiss"})
        self.choose("price", "item")
        self.holds(price={"item": None})
        self.press("rare")
        self.holds(rare=True)
        self.press("charges has a value")
        self.holds(charges=0)
        self.type("New value of tags", "rare")
        self.holds(tags=["rare"])
        self.press("Remove resists.acid")
        self.holds(resists={"acid": None})
        self.type("New key of resists", "fear")
        self.holds(resists={"acid": None, "fear": 0})
        self.press("Add to bonus")
        self.holds(bonus={"fire": 1, "frost": 0})
        self.build()

    def test_an_inherited_list_is_copied_and_its_items_move_with_their_comments(self):
        def steps(*lines):
            listed = "".join(f"    {line}\n" for line in lines)
            text = HEIR_TEXT.replace('"\n}', f'",\n  "steps": [\n{listed}  ]\n}}')
            self.until(lambda: self.source(HEIR) == text)
            self.settle()
        first = '{"say": "a", "icon": "/textures/heart.png"}'
        self.show_heir()
        self.press("Lower steps.0")
        steps('{"say": "b"},  // Last.', "// First.", first)
        self.has_focus("Raise steps.1")
        self.press("Add to steps")
        self.see("'say' is required", ".refusal")
        self.type("steps.2.say", "c")
        steps('{"say": "b"},  // Last.', "// First.", first + ",", '{"say": "c"}')
        self.press("Add to steps")
        self.refuses("steps", "has 4 items")
        self.press("Remove steps.2")
        steps('{"say": "b"},  // Last.', "// First.", first)
        self.assertEqual(self.source(BASE), BASE_TEXT)

    def test_an_open_list_is_not_closed_by_a_redraw(self):
        self.show_heir()
        self.until(lambda: self.field("school").click() is None)
        self.until(lambda: self.all("select:open"))
        before = self.call("/status")["sources"]
        self.write(f"assets/{BASE}", BASE_TEXT.replace("Base", "Other"))
        self.until(lambda: self.call("/status")["sources"] != before)
        self.until(lambda: self.browser.execute_script(
            "return performance.getEntriesByType('resource')"
            ".filter(entry => entry.name.includes('/api/fields')).length") > 1)
        self.assertTrue(self.all("select:open"))
        self.all("h1")[0].click()
        self.shows("name", "Other")

    def test_a_long_list_is_paged_and_a_long_number_keeps_its_digits(self):
        self.show_heir(json.dumps({"curve": list(range(250))}))
        self.type("seed", "18446744073709551614")
        self.holds(seed=2 ** 64 - 2)
        self.click("Show all 250")
        self.click("Next")
        self.type("curve.199", "-1")
        self.holds(curve=[*range(199), -1, *range(200, 250)])
        self.assertEqual(len(self.all(".fields .row")), 100)

    def test_references_and_the_base_are_picked_by_keyboard(self):
        self.show_heir("{}")
        self.build()
        self.pick("icon", "bricks", "bricks_normal.png")
        self.holds(icon="/textures/bricks_normal.png")
        self.has_focus("icon")
        self.until(lambda: self.all(".reference canvas"))
        self.pick("$base", "base.spell", "base.spell.json")
        self.shows("name", "Base")
        self.press("Clear icon")
        self.until(lambda: '"icon": null' in self.source(HEIR))

    def test_a_wrong_value_is_refused_beside_its_field(self):
        self.show_heir()
        for typed, said in (("10", "out of its range"), ("1.5", "whole"), ("{", "whole")):
            self.type("stats.mana", typed)
            self.refuses("stats.mana", said)
            self.shows("stats.mana", typed)
        for path, field, value, code in (
                (HEIR, "icon", "gone.png", "missing-file"),
                (HEIR, "icon", f"/{SWORD}", "wrong-type"),
                (HEIR, "$base", f"/{SWORD}", "wrong-type"),
                (BASE, "$base", f"/{HEIR}", "data-reference"),
                (HEIR, "effect.heat", "hot", "data-type"),
                (HEIR, "$stage", "soon", "data-stage"),
                (BASE, "steps.0.say", None, "data-required"),
                (WALL, "textures.albedo", "/sounds/pickup.wav", "wrong-type"),
                (WALL, "shaders.0", "gone.vert", "missing-file"),
                (WALL, "defines.GL_X", "1", "material-define"),
                ("loot.package.json", "roots.0", "/gone/**", "matches-nothing")):
            before = self.source(path)
            edit = {"path": path, "field": field.split("."),
                    "if_digest": self.call("/api/fields", path=path)["digest"]}
            if value is not None:
                edit["json"] = json.dumps(value)
            self.assertEqual(self.call("/api/set", edit)["error"]["code"], code, field)
            self.assertEqual(self.source(path), before)
        self.type("New key of resists", "acid")
        self.refuses("resists", "has the key")
        self.assertEqual(self.source(HEIR), HEIR_TEXT)
        self.type("stats.mana", "9")
        self.holds(stats={"mana": 9})
        self.assertEqual([found.text for found in self.all(".refusal") if found.text], [])

    def test_a_broken_file_is_mended_a_field_at_a_time(self):
        self.show_heir('{"$base": "gone.spell.json", "title": 1, "scool": 2, "stats": []}')
        self.refuses("$base", "cannot find")
        self.type("title", "Old name")
        self.holds(title="Old name")
        self.press("Reset $base")
        self.see("did you mean 'school'", ".refusal")
        self.press("Remove scool")
        self.holds(scool=None)
        self.refuses("stats", "must be an object")
        self.press("Reset stats")
        self.until(lambda: self.source(HEIR) == '{"title": "Old name"}')
        self.write(f"assets/{HEIR}", '{"effect": {"$type": "Gone", "heat": "x"}}')
        self.refuses("effect.$type", "cannot be a 'Gone'")
        self.choose("effect.$type", "Burn")
        self.refuses("effect.heat", "must be a whole number")

    def test_materials_and_packages_have_forms(self):
        loot = "loot.package.json"
        self.build()
        self.write(f"assets/{loot}", '{"kye": "a", "roots": ["/items/**"]}')
        self.serve()
        self.open("asset", path=loot)
        self.type("ships", "2087-02-30")
        self.refuses("ships", "2087-02-30")
        self.type("ships", "2087-02-28")
        self.holds(loot, ships="2087-02-28")
        self.press("Remove kye")
        self.holds(loot, kye=None)
        self.type("New value of roots", "/sounds/**")
        self.holds(loot, roots=["/items/**", "/sounds/**"])

        self.open("asset", path=WALL)
        self.type("defines.NORMAL_MAP", "2")
        self.holds(WALL, defines={"NORMAL_MAP": 2})
        self.press("Remove textures.normals")
        self.holds(WALL, textures={"albedo": "/textures/bricks.png"})
        self.assertEqual([slot.get_attribute("value") for slot in self.all("datalist option")],
                         ["normals"])
        self.field("New key of textures").send_keys("normals")
        self.pick("Add to textures", "paving", "paving.png")
        self.holds(WALL, textures={"albedo": "/textures/bricks.png",
                                   "normals": "/textures/paving.png"})


if __name__ == "__main__":
    unittest.main()
