#pragma once
#include <functional>
#include <string>
#include <vector>

#include "builders/registry.h"
#include "databuild/project/layers.h"
#include "databuild/project/layout_pattern.h"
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

/// Applies the project's rules to paths. Any thread may call any method.
class Classifier {
 public:
  /// Both must outlive the classifier.
  static Result<Classifier> Make(const Project& project, const BuilderRegistry& builders);

  Identity Identify(std::string_view path) const;
  /// `sidecar` is the text of the file's sidecar, or empty.
  Traits Classify(const std::string& path, const Identity& identity, ByteView sidecar,
                  const FileHints& hints = {}) const;

  /// The rules that match, in order, and then the sidecar. They hold for the file's parts too.
  Layers LayersOf(const std::string& path, const Identity& identity, ByteView sidecar) const;
  /// An imported file has the rules for its own `name`, and the settings and the owner of its
  /// `source` file too.
  Layers LayersOfImported(const std::string& source, ByteView sidecar,
                          const std::string& name) const;

  /// A warning for each rule that `is_used` does not accept, by Overrides::rule.
  std::vector<Diagnostic> UnusedRules(const std::function<bool(uint64_t)>& is_used) const;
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
    /// As written.
    std::vector<Json> patterns;
  };

  Classifier(const Project& project, const BuilderRegistry& builders)
      : project_(&project), builders_(&builders) {}
  Status AddRule(const Json& table);

  const Project* project_;
  const BuilderRegistry* builders_;
  std::vector<Rule> rules_;
  std::vector<LayoutPattern> layouts_;
  /// As written.
  std::vector<std::string> layout_patterns_;
};

}  // namespace databuild
