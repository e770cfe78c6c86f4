"""NAME.<type>.csv gives an instance for each row."""
import unittest

from art import ArtStudio, noise
from programs import must_json
from studio import LATER

SCHEMA = """
enum Rarity { common, rare }
class Stats { int32 health = 10 @range(0, 5000); float32 speed; }
class UnitData {
  string name; bool flies; Rarity rarity; Stats stats; uint64 serial; vec3 size;
  array<string> tags; array<float32> curve; map<string, int32> loot; optional<int32> cost;
  ref<Texture> icon; ref<Unit> next;
}
asset Unit = 0x200 { UnitData; }
"""
CLEAN = """key,name,flies,stats.health,stats.speed
bat,"Bat, ""small""\",true,1200,1.25
ox,Öx,false,,0.5
"""


class SheetTest(ArtStudio):

    def start_again(self):
        super().start_again()
        self.add({"unit.ddl": SCHEMA}, self.game / "schemas")

    def row(self, key):
        return must_json(self.game, "cat", f"u.unit.csv#{key}", "--as-json")

    def said(self, text):
        self.add({"u.unit.csv": text})
        return self.refused("--compile", "all")


class Rows(SheetTest):

    def test_a_row_is_the_instance_that_json_would_be(self):
        self.add({"a.png": noise(), "u.unit.csv":
                  "id,name,rarity,serial,size,tags,curve,loot.gold,cost,icon,next,$base,# Note\n"
                  'bat, 007 ,rare,18446744073709551615,1; 2; 3,"a, b",[0.5],3,0,a.png,ox,,hi\n'
                  "ox,,,,,,,,,,,bat,\n",
                  "same.unit.json": {
                      "name": " 007 ", "rarity": "rare", "serial": 2**64 - 1, "size": [1, 2, 3],
                      "tags": ["a", "b"], "curve": [0.5], "loot": {"gold": 3}, "cost": 0,
                      "icon": "a.png", "next": "u.unit.csv#ox"}})
        rows = self.listed()
        self.assertEqual(rows["u.unit.csv#bat"]["type"], "Unit")
        self.assertEqual({rows[f"u.unit.csv#{key}"]["digest"] for key in ("bat", "ox")},
                         {rows["same.unit.json"]["digest"]})
        self.assertEqual(self.row("ox")["stats"]["health"], 10)

    def test_an_edit_compiles_its_row_alone(self):
        self.add({"u.unit.csv": CLEAN})
        self.build()
        self.add({"u.unit.csv": CLEAN.replace("1200", "7")})
        self.assertEqual(self.build()["compiled"], 1)
        self.assertEqual(self.row("bat")["stats"]["health"], 7)
        header, bat, ox = CLEAN.splitlines(True)
        self.add({"u.unit.csv": header + ox + "\n" + bat})
        self.assertEqual(self.build()["compiled"], 0)

    def test_an_error_names_the_row_and_column_and_spares_the_others(self):
        said = self.said("key,stats.health,icon,rarity\nfine,1\n\nbig,9000\nodd,5.5\nlost,,x.png\n"
                         "typo,,,rar\n")
        for place in ("4:2: error[data-range]: row 'big', column B (stats.health): ",
                      "5:2: error[data-type]: row 'odd', column B",
                      "6:3: error[missing-file]: row 'lost', column C (icon): ",
                      "7:4: error[data-enum]: row 'typo', column D"):
            self.assertIn("u.unit.csv:" + place, said)
        self.assertEqual(self.row("fine")["stats"]["health"], 1)

    def test_mistakes_in_the_table_are_named(self):
        for text, wanted in (("key,name,stats.helth\n", r"1:3: .*sheet-header.*\n.*'health'"),
                             ("key,name\na,1\nA,2\n", "3:1: .*line 2 too"),
                             ("key,name\n,x\n", "2:1: .*no key"),
                             ("key,name\n../a,x\n", "cannot be a key"),
                             ("key,name\na,x,y\n", "column C: the column has no name"),
                             ("key,stats,stats.speed\n", "set the same field"),
                             ('key,name\na,"x\n', "csv-syntax"), ("", "no header"),
                             ("key,serial\na,1.84467E+19\n", "lost digits"),
                             ("key,name\na,Öx".encode("cp1252"), r"2:3.*\n.*spreadsheet.charset")):
            self.assertRegex(self.said(text), wanted)
        self.assertIn("text-encoding", self.refused("cat", "u.unit.csv#a"))

    def test_each_row_ships_or_is_hidden_on_its_own(self):
        self.add({"h.hero.csv": f"key,name,ships,$stage\nann,Ann,,\nz,Zedekiah,{LATER},\n"
                                "t,Tester,,development\n",
                  "u.unit.csv": CLEAN})
        self.assertEqual(self.shipped(), {"h.hero.csv", "h.hero.csv#ann", "u.unit.csv",
                                          "u.unit.csv#bat", "u.unit.csv#ox"})
        self.add({"game.package.json": {"roots": ["u.unit.csv"]}})
        self.assertLessEqual({"u.unit.csv#bat", "u.unit.csv#ox"}, self.shipped())
        self.add({"game.package.json": {"roots": ["h.hero.csv"]}})
        self.assert_no_bundle("leak-reach", "h.hero.csv#z")


class Locales(SheetTest):

    def test_as_excel_and_libreoffice_save_it(self):
        self.add({"u.unit.csv": CLEAN})
        clean = self.build()["manifests"]
        german = ('key;name;flies;stats.health;stats.speed\r\n'
                  'bat;"Bat, ""small""";WAHR;1.200;1,250\r\nox;Öx;FALSCH;;0,5\r\n;;;;\r\n')
        for text in (german, german.encode("utf-8-sig"), "sep=;\r\n" + german,
                     "Units;;;;\r\n\r\n" + german, german.replace(";", "\t").encode("utf-16"),
                     german.replace("1.200", "1\u202f200").replace("0,5", "50\u00a0%")
                     .replace("WAHR", "VRAI").replace("1,250", "1,25E+00"),
                     german.replace("1.200", "1’200").replace("1,250", "1.250")
                     .replace("0,5", "0.5"),
                     CLEAN.replace("1.25", '"1,250"').replace("0.5", '"0,5"'),
                     CLEAN.replace("Bat, ", "Bat_").replace(",", ", ").replace("_", ", "),
                     CLEAN.replace("1200", '"1,200"').replace("true", "TRUE")):
            self.add({"u.unit.csv": text})
            self.assertEqual(self.build()["manifests"], clean, text)
        self.add({"u.unit.csv": german.encode("cp1252"),
                  "u.unit.csv.meta": 'spreadsheet.charset = "windows-1252"'})
        self.assertEqual(self.build()["manifests"], clean)

    def test_a_number_that_may_be_either_is_an_error(self):
        for text in ('key,stats.speed\na,"1,250"\n', "key;stats.speed\na;1.250\n",
                     "key;stats.speed\na;1,250\nb;0,5\nc;0.5\n"):
            self.assertRegex(self.said(text), "row 'a', column B.*may be (1.250 or 1250|1250 or)")


if __name__ == "__main__":
    unittest.main()
