#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/graph/graph.h"

namespace databuild {

/// Turns changes to the source table into edits of the asset table, and gives out ids.
class Intake {
 public:
  explicit Intake(Graph& graph) : graph_(graph) {}

  /// Also looks at every asset again when the rules, the builders or the id file have changed.
  void Apply(SourceChanges changes);
  /// Makes an asset of each of a freshly analysed parent's parts, and links it to them.
  void AddParts(Asset& parent);
  /// The same for the files that it has imported, which replace any earlier ones. Returns whether
  /// they differ from those; they are then to be analysed.
  bool AddImported(Asset& importer);
  /// Removes these files of an importer, and all that was made of them.
  void RemoveImported(AssetKey importer, const std::vector<ImportedFile>& files);
  uint32_t VariantId(const Asset& original, std::string_view use);
  /// Saves the id file, or when it is `frozen` refuses to.
  Status Finish(bool frozen);

 private:
  /// Takes out the assets that may have changed, and returns their files.
  std::map<std::string, SourceFile> Reclassify(bool naming_changed);
  Bytes Fingerprint() const;
  void RemoveFile(const std::string& path);
  void RemoveAsset(AssetKey key);
  struct Classified {
    Identity identity;
    Traits traits;
  };

  /// Any thread may call this.
  Classified Classify(const SourceFile& file) const;
  void AddFile(SourceFile file, Classified classified);
  void SetFile(Asset& asset, SourceFile file, Classified classified);
  /// The first of `files`, which claim one key, becomes the asset's.
  void SetFiles(Asset& asset, std::vector<SourceFile> files);
  Status CheckImportable(const Asset& importer, const StoredPart& part, const Traits& traits);
  uint32_t AssignId(const std::string& folded_name, uint32_t natural, AssetKind kind);

  Graph& graph_;
  SharedTraits last_traits_;
};

/// The name of a parent's part: `ship.glb#hull`, or `#shader/KEY.frag` for a shared one.
std::string PartName(const std::string& parent, const StoredPart& part);

}  // namespace databuild
