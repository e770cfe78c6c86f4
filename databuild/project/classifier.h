#pragma once
#include <string>
#include <vector>

#include "builders/registry.h"
#include "databuild/project/layout_pattern.h"
#include "databuild/project/overrides.h"
#include "databuild/project/project.h"

namespace databuild {

/// Which asset a path is, or is a specialization of.
struct Identity {
  /// The path in NFC, without its tags.
  std::string name;
  std::string folded;
  Specialization specialization;
  /// The axis for which the path has two tags, or null.
  const Axis* repeated = nullptr;
};

/// What a file's name, the rules and its sidecar say about it.
struct Traits {
  TypeId type = 0;
  std::string suffix;
  /// Only those that differ from the defaults, so that spelling out a default rebuilds nothing.
  Settings settings;
  Environment stage = Environment::kShipping;
  uint32_t excluded_regions = 0;
  /// Ships only when something refers to it at run time.
  bool feeder = false;
  std::string owner;
  std::vector<SlotRequirement> requirements;
  std::vector<Diagnostic> problems;

  bool operator==(const Traits&) const = default;
  DATABUILD_FIELDS(type, suffix, settings, stage, excluded_regions, feeder, owner, requirements,
                   problems)
};

/// Applies the project's rules to paths. Any thread may call any method.
class Classifier {
 public:
  /// Both must outlive the classifier.
  static Result<Classifier> Make(const Project& project, const BuilderRegistry& builders);

  Identity Identify(std::string_view path) const;
  /// `sidecar` is the text of the file's sidecar, or empty.
  Traits Classify(const std::string& path, const Identity& identity, ByteView sidecar) const;
  /// A part has the settings for its type that apply to its parent, over those in `part`.
  /// A shared part has no parent.
  Traits ClassifyPart(const std::string& parent, ByteView sidecar, Traits part) const;

  /// An imported file is classified by its own `name`, and has the settings and the owner of its
  /// `source` file too. `file` is the name that its importer gave it.
  Traits ClassifyImported(const std::string& source, ByteView sidecar, const std::string& name,
                          const std::string& file) const;

  /// Mistakes in the rules, whether or not they match a file.
  std::vector<Diagnostic> Problems() const;
  /// Changes when any path might be classified or scanned differently.
  Hash Fingerprint() const;
  /// Changes when Identify might, and so any name might resolve differently.
  Hash NamingFingerprint() const;

 private:
  struct Rule {
    std::vector<Glob> match;
    /// Indices in `layouts_`.
    std::vector<size_t> layouts;
    Overrides overrides;
  };

  Classifier(const Project& project, const BuilderRegistry& builders)
      : project_(&project), builders_(&builders) {}
  Status AddRule(const Json& table);
  Overrides ReadSidecar(const std::string& path, ByteView sidecar) const;
  /// The rules that match, in order, and then the sidecar.
  std::vector<const Overrides*> Layers(const std::string& path, const Identity& identity,
                                       const Overrides& sidecar) const;
  Traits ApplyLayers(const std::vector<const Overrides*>& layers, std::string_view file_name) const;
  void ApplySettings(const std::vector<const Overrides*>& layers, Traits& traits) const;

  const Project* project_;
  const BuilderRegistry* builders_;
  std::vector<Rule> rules_;
  std::vector<LayoutPattern> layouts_;
  /// As written.
  std::vector<std::string> layout_patterns_;
};

}  // namespace databuild
