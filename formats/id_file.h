#pragma once
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/digest.h"
#include "core/result.h"

namespace databuild {

inline constexpr std::string_view kIdFile = "databuild.ids";

/// databuild.ids: the assets whose id is not the one that their name gives. A name here is a path
/// that has been through Fold and has no tags.
class IdFile {
 public:
  /// An absent file is an empty one.
  static Result<IdFile> Load(const std::string& project_root);
  /// One that cannot be saved.
  static Result<IdFile> Parse(ByteView bytes);
  /// `ours`, with the lines that `theirs` has changed since `base`. Where both changed a name, or
  /// took an id, ours stays.
  static IdFile Merge(const IdFile& base, IdFile ours, const IdFile& theirs);

  /// The id that a name gives. `attempt` counts up from 1 for a newcomer whose id is taken.
  static uint32_t NaturalId(std::string_view name, uint32_t attempt = 0) {
    return static_cast<uint32_t>(Hash64(name, attempt));
  }

  std::optional<uint32_t> Recorded(std::string_view name) const;
  uint32_t IdOf(std::string_view name) const;
  /// True when the file gives `id` to some other name, whether or not that asset exists now.
  bool Reserves(uint32_t id, std::string_view name) const;

  void Record(const std::string& name, uint32_t id);
  void Erase(const std::string& name);
  /// The last name recorded or erased since loading or saving, or "".
  const std::string& unsaved_name() const { return unsaved_name_; }
  Status Save();
  std::string Text() const;
  bool empty() const { return ids_.empty(); }
  Hash Fingerprint() const;

 private:
  std::string path_;
  std::map<std::string, uint32_t, std::less<>> ids_;
  std::unordered_map<uint32_t, std::string> names_;
  std::string unsaved_name_;
};

}  // namespace databuild
