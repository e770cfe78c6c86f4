#pragma once
#include <map>
#include <string>

#include "core/digest.h"
#include "core/result.h"

namespace databuild {

/// Each may do what those before it may. Uploads are checked against their digests and jobs are run
/// by the worker, so only kWrite can make others believe something.
enum class Role : uint8_t { kNone, kRead, kExecute, kWrite };

std::string_view RoleName(Role role);

class Tokens {
 public:
  /// With no file, everyone may write.
  static Result<Tokens> Load(const std::string& file);

  /// Of the value of an `authorization` header.
  Role RoleOf(std::string_view authorization) const;

 private:
  /// By digest, so that the time of a look-up says nothing about a token.
  std::map<Digest, Role> roles_;
};

}  // namespace databuild
