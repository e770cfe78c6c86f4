enum Rarity { common, rare, cursed = -3 }
flags Use { eat, throw, wear }

class Shape { string label = "shape"; }
class Circle : Shape { float32 radius = 1; }
class Ring : Circle { float32 hole; }
class Group : Shape { array<Shape> parts; }
class Nothing {}

class Stats {
  @description("Hit \"points\"") @range(0, 1000)
  int32 health = 100;
  @range(0, 0.1)
  float32 luck;
}
union Effect { int32 heal = 5; string say; Stats boost; }
class Node { int32 weight; optional<Node> next; }

class Everything {
  bool on;
  int8 i8; int16 i16; int32 i32; int64 i64;
  uint8 u8; uint16 u16; uint32 u32; uint64 u64;
  float32 f32; float64 f64;
  string text = "none";
  vec2 v2; vec3 v3; vec4 v4; quat turn; mat3 m3; mat4 m4; color tint;
  Rarity rarity = rare;
  Use uses;
  Stats stats;
  Shape shape;
  Effect effect;
  optional<int32> maybe;
  optional<Node> chain;
  optional<Effect> bonus;
  array<string> lines;
  array<bool> bits;
  array<Nothing> nothings;
  set<Rarity> rarities;
  map<string, Stats> by_name;
  map<int16, array<float32>> by_number;
  ref<Thing> strong;
  weakref<Thing> weak;
  scope editor:
  string comment = "no comment";
  scope server:
  Stats cheats;
}
asset Thing = 0x100 { Everything; }
asset Drawing = 0x101 { Shape; }

// Names that C++, or the generated code, has other uses for.
namespace std.new {
  enum delete { NULL, int, int_ }
  class Reader { int32 Reader = 1; int32 at_ = 2; int32 from = 3; delete default; int32 errno; }
  class Child : Reader { int32 Child; int32 As; int32 runtime; int32 std; }
  union held { int32 held; int32 Which; Reader Alternative; }
  class OddAsset { held this; }
  asset Odd = 0x102 { OddAsset; }
}
