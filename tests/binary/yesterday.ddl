enum Rarity { common, rare, removed }
flags Use { eat, drop }
class Shape { string label; }
class Circle : Shape { float32 radius; }
union Effect { int32 heal; string say; }
class Stats { int16 health = 100; float32 speed = 5.5; }

class ItemData {
  string title;
  Stats stats;
  int32 dropped = 7;
  Rarity rarity = common;
  array<Rarity> rarities;
  Use uses;
  array<Shape> shapes;
  array<Effect> effects;
  uint8 count = 1;
  map<Rarity, int32> prices;
}
asset Item = 0x100 { ItemData; }
