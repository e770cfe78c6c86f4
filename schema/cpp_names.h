#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "schema/binary_layout.h"

namespace databuild::schema {

/// The macro that names the namespace around all generated names.
inline constexpr const char* kCppNamespace = "DATABUILD_NAMESPACE";

struct CppName {
  std::string space;
  std::string name;

  std::string Full() const { return "::" + space + "::" + name; }
};

/// What a schema's names are in C++. One that is reserved or taken gets underscores after it.
class CppNames {
 public:
  CppNames(const Schema& schema, const BinaryLayout& layout);

  const CppName& Declared(uint32_t declaration) const { return declared_[declaration]; }
  const std::vector<std::string>& Members(uint32_t declaration) const {
    return members_[declaration];
  }
  const CppName& Asset(size_t index) const { return assets_[index]; }
  /// The owning type.
  std::string Type(uint32_t type) const;

 private:
  CppName Place(std::string_view dotted);
  void NameMembers(uint32_t declaration);

  const binary::Layout& layout_;
  std::map<std::string, std::set<std::string>> taken_;
  std::map<std::pair<std::string, std::string>, std::string> spaces_;
  std::vector<CppName> declared_;
  std::vector<CppName> assets_;
  std::vector<std::vector<std::string>> members_;
};

}  // namespace databuild::schema
