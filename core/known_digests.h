#pragma once
#include <map>
#include <string>

#include "core/digest.h"
#include "core/result.h"

namespace databuild {

/// The digests of tools and plug-ins, each hashed once and then known by its status.
class KnownDigests {
 public:
  /// `file` may be empty, absent or damaged, which only costs the hashing.
  explicit KnownDigests(std::string file = "");

  Result<Digest> Of(const std::string& path);
  /// Keeps those that were asked for.
  Status Save() const;

 private:
  struct Known {
    Hash status;
    Digest digest;
    DATABUILD_FIELDS(status, digest)
  };

  std::string file_;
  std::map<std::string, Known> earlier_;
  std::map<std::string, Known> asked_;
};

}  // namespace databuild
