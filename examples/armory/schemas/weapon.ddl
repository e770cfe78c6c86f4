class WeaponData {
  @required string name;
  @range(0, 1000) float32 damage = 10;
  float32 seconds_per_swing = 1;
  @description("Worked out by the weapon builder.") float32 damage_per_second;
  ref<Lore> lore;
  scope editor:
  string notes;
}

asset Weapon = 0x100 { WeaponData; specializes locale; }
