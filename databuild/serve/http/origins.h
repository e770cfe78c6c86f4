// Which other sites' pages may ask for what. See docs/serve.md, "Pages of other origins".
#pragma once
#include <set>
#include <string>
#include <string_view>

#include "core/result.h"

namespace databuild::serve {

class Origins {
 public:
  /// `url` is `http://HOST[:PORT]` or `https://HOST[:PORT]`.
  Status Allow(std::string_view url);
  /// `origin` is that of a page other than the server's own.
  Status Admit(std::string_view origin, std::string_view method, std::string_view path) const;

 private:
  /// Each with its port.
  std::set<std::string> allowed_;
};

/// A URL up to its path.
std::string OriginOf(std::string_view url);

}  // namespace databuild::serve
