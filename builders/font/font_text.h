// The characters that a font must have.
#pragma once
#include <map>
#include <set>
#include <string>

#include "builders/font/glyph_set.h"

namespace databuild {

struct FontText {
  /// The first place that needs a character.
  struct Need {
    /// An index in the job's files, and the key of a string in it; 0 for `characters`.
    uint32_t file = 0;
    std::string key;
  };

  std::map<char32_t, Need> characters;
  /// Those that stand side by side somewhere.
  std::set<CharacterPair> pairs;

  /// Leaves out what has no glyph: line breaks, joiners and the like.
  void Add(std::string_view text, const Need& need);
  /// Each translation in a GNU MO file that Strings wrote.
  void AddCatalog(ByteView catalog, uint32_t file);
  /// Also every pair of its alphabets' characters, which a game may put together as it runs.
  std::set<CharacterPair> PairsToKern() const;
};

}  // namespace databuild
