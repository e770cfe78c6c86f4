#pragma once
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "builders/builder.h"
#include "core/digest.h"

namespace databuild {

/// The asset types of a project. Filled once, and then safe to read from any thread.
class BuilderRegistry {
 public:
  /// What a file's name says about it.
  struct Match {
    /// Null when no type claims the suffix.
    const Builder* builder = nullptr;
    std::string suffix;
    bool feeder = false;
  };

  /// Fails when the type's name, number or a suffix is taken. A built-in type or suffix that came
  /// after the first release gives way instead, as a project may have had its own before.
  Status Add(std::unique_ptr<Builder> builder);

  /// In any letter case. Null when there is no such type.
  const Builder* Find(std::string_view type) const;
  const Builder* Find(TypeId type) const;
  Match MatchName(std::string_view folded_file_name) const;
  /// Covers the type's name, number and `versions`. The type must exist.
  const Hash& VersionOf(TypeId type) const { return types_.at(type).version; }

  /// In type number order.
  std::vector<const Builder*> All() const;
  std::vector<std::string> Names() const;
  static bool GivesWay(const Builder& builder);

 private:
  struct Type {
    std::unique_ptr<Builder> builder;
    Hash version;
  };

  void MakeRoomFor(const BuilderInfo& info);

  std::map<TypeId, Type> types_;
  std::map<std::string, const Builder*, std::less<>> by_name_;
  /// Null for a feeder's suffix.
  std::map<std::string, const Builder*, std::less<>> by_suffix_;
};

}  // namespace databuild
