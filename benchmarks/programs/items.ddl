enum Rarity { common, rare, legendary }

class Stats {
  int32 health = 100;
  float32 speed = 5.5;
}

class ItemData {
  string name;
  Rarity rarity = common;
  Stats stats;
  array<string> tags;
  ref<Texture> icon;
  array<ref<Item>> related;
  scope editor:
  string comment;
}

asset Item = 0x100 { ItemData; }
