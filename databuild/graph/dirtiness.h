#pragma once
#include "databuild/graph/intake.h"

namespace databuild {

/// Opens for editing every asset that the edits so far may affect.
class Dirtiness {
 public:
  Dirtiness(Graph& graph, Intake& intake);

  /// Goes on from the last call. An importer that is opened loses its files until it has been
  /// analysed again, so that what follows is as in a first build, and no cycle can sustain itself.
  void Spread();
  /// Opens those that looked among an importer's files when they were last saved.
  void OpenUsersOfImports(const Asset& importer);

 private:
  void Open(AssetKey key);
  void SpreadFrom(size_t edit);

  Graph& graph_;
  Intake& intake_;
  size_t next_ = 0;
  /// Folded, of the files that have come or gone.
  std::vector<std::string> paths_;
};

}  // namespace databuild
