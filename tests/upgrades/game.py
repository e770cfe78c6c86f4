"""The sources of every fixture. They use no codec, so no library's version changes a result."""
import json
import subprocess

from programs import BIN

SWORD = "sword.item.json"
NOTES = "Kept across releases.\n"
HIDDEN = "Snow falls on the pass.\n"


def sword_with(power):
    return json.dumps({"name": "Épée", "power": power, "rarity": "rare", "tags": ["a", "b"],
                       "serial": 2**64 - 1, "reach": 1.5, "prices": {"gold": 3}})


SOURCES = {
    "databuild.toml": '[project]\nname = "kept"\nassets = "assets"\nschemas = "schemas"\n'
                      '[targets.desktop]\ntexture = "rgba"\n',
    "schemas/game.ddl": """
        enum Rarity { common, rare }
        class Gear {
          string name; int32 power; Rarity rarity; array<string> tags; uint64 serial;
          float32 reach; map<string, int32> prices;
        }
        asset Item = 0x100 { Gear; }""",
    f"assets/{SWORD}": sword_with(7),
    "assets/old name.txt": NOTES,
    "assets/winter/hidden.txt": HIDDEN,
    "assets/base.package.json": '{"roots": ["/sword.item.json", "/*.txt"]}',
    "assets/winter.package.json": '{"roots": ["/winter/**"], "key": "winter"}',
}


def load_with_client(source, path, archive=None):
    """Runs a game that loads one asset through the runtime library."""
    return subprocess.run([BIN / "upgrades_game", source, path, *([archive] if archive else [])],
                          text=True, errors="replace", capture_output=True, timeout=600)
