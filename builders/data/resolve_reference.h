// The two ways that a string becomes a GUID. Both fit ValueLayer::resolve.
#pragma once
#include <string>
#include <vector>

#include "builders/job.h"
#include "schema/schema.h"

namespace databuild {

/// For the paths that a file wrote. A weak reference to nothing becomes null.
class PathResolver {
 public:
  PathResolver(const schema::Schema& schema, const InputFile& file);
  Result<Guid> operator()(const schema::Type& type, const std::string& path) const;

 private:
  const InputLink* Find(LinkKind kind, std::string_view path) const;

  const schema::Schema& schema_;
  const InputFile& file_;
  /// By kind and name. Empty when the file has few links.
  std::vector<const InputLink*> sorted_;
};

/// For what a derived builder returned, which may refer only to assets that the job's files name.
class GuidResolver {
 public:
  GuidResolver(const schema::Schema& schema, const Job& job);
  Result<Guid> operator()(const schema::Type& type, const std::string& text) const;

 private:
  const schema::Schema& schema_;
  std::vector<Guid> known_;
};

}  // namespace databuild
