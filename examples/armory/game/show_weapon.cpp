// Usage: show_weapon FILE, where FILE is from `databuild cat` or `databuild export`.
#include <fstream>
#include <iostream>
#include <iterator>

#include "game_data.h"

int main(int argc, char** argv) {
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const auto weapon = databuild::runtime::Load<ddl::WeaponAsset>(bytes);
  if (!weapon) {
    std::cerr << "that is not a compiled weapon\n";
    return 1;
  }
  std::cout << weapon.root().name() << ": " << weapon.root().damage_per_second()
            << " damage a second\n";
}
