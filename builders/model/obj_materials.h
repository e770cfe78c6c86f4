#pragma once
#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "builders/model/model.h"
#include "builders/model/wavefront_text.h"

namespace databuild::model {

/// The materials of an OBJ's libraries. Each enters the model, with its textures, on first use.
class ObjMaterials {
 public:
  struct Used {
    size_t index = 0;
    bool textured = false;
  };

  /// Both must outlive this object.
  ObjMaterials(const Job& job, Model& model) : job_(job), model_(model) {}

  /// Reads a library that the OBJ names, if it was found. A name's first definition wins.
  Status AddLibrary(const std::string& name, Position at);
  /// A material that no library defines is plain, and keeps its name.
  Used Use(const std::string& name, Position at);

 private:
  struct LinkedMap {
    TextureMap map;
    /// Relative to the OBJ.
    Guid guid;
  };
  struct Definition {
    /// Its colour and number statements, for tinyobjloader.
    std::string values;
    /// By slot. Only those whose image was found.
    std::map<std::string_view, LinkedMap> maps;
  };

  void NoteMissing(std::string_view name, Position at, uint32_t file);
  Diagnostic Undefined(const std::string& name, Position at) const;
  Json Convert(const std::string& name, const Definition& definition);
  Json TextureInfo(const LinkedMap& linked);

  const Job& job_;
  Model& model_;
  /// What the maps point into.
  std::list<std::string> texts_;
  bool lacks_library_ = false;
  std::set<std::string, std::less<>> missing_;
  std::map<std::string, Definition> definitions_;
  std::map<std::string, Used> used_;
  std::map<Guid, size_t> images_;
  /// By image, and whether it is clamped.
  std::map<std::pair<size_t, bool>, size_t> textures_;
};

}  // namespace databuild::model
