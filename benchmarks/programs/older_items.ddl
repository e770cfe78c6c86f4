// The same items in another order, with a narrower field.
enum Rarity { legendary, rare, common }

class Stats {
  float32 speed;
  int16 health;
}

class ItemData {
  ref<Texture> icon;
  Stats stats;
  string name;
  array<ref<Item>> related;
  array<string> tags;
  Rarity rarity;
  scope editor:
  string comment;
}

asset Item = 0x100 { ItemData; }
