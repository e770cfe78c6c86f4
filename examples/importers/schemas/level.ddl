class Layer {
  string name;
  // Row by row. 0 is empty, and N the Nth tile of the level's strip.
  array<uint16> cells;
}
class Placement { ref<Model> model; vec2 position; }

class LevelData {
  uint16 width;
  uint16 height;
  ref<Texture> tiles;
  ref<Texture> minimap;
  array<Layer> layers;
  array<Placement> props;
}
asset Level = 0x100 { LevelData; }
