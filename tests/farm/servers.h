#pragma once
#include <string>

#include "tests/support/server.h"
#include "tests/support/test_project.h"

namespace databuild::testing {

class Worker : public Server {
 public:
  explicit Worker(const std::string& flags = "") { Launch(flags); }

  /// With the same store, and on a new port.
  void Launch(const std::string& flags = "");
  /// From `databuild farm status`.
  int64_t Count(std::string_view name) const;
  std::string BlobPath(const std::string& digest) const;
};

/// Stands between a client and a worker. See faulty_proxy.py.
class Proxy : public Server {
 public:
  Proxy(const Server& behind, const std::string& fault);
};

/// Textures, a shader with an include, a material, a model with an embedded image, a sound, a raw
/// file too large for a batch, and an empty one.
void AddEveryKind(const TestProject& project);

/// The codes of the diagnostics.
std::vector<std::string> Codes(const Built& built);

}  // namespace databuild::testing
