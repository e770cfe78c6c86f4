enum Rarity { mythic, @former("rare") scarce, common }
flags Use { wear, drop, eat }
class Shape { string label; }
@former("Circle") class Disc : Shape { float64 radius; }
class Ring : Disc { float32 hole; }
union Effect { bool vanish; @former("say") string shout; int64 heal; }
class Stats { float64 speed = 1; int64 health = 50; }

class ItemData {
  string added = "fresh";
  map<Rarity, int32> prices;
  optional<uint32> count;
  array<Effect> effects;
  array<Shape> shapes;
  Use uses;
  array<Rarity> rarities;
  Rarity rarity = common;
  Stats stats;
  @former("title") string name;
}
asset Item = 0x100 { ItemData; }
