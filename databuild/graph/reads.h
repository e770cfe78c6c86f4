#pragma once
#include "databuild/graph/asset.h"

namespace databuild {

/// Where `user` asks for the bytes of `input`, if it does.
inline std::optional<Position> ReadsAt(const Asset& user, const Asset& input) {
  for (size_t file = 0; file < user.tree_size(); ++file) {
    for (const Link& link : user.LinksAt(file)) {
      const bool reads = link.file ? user.FileAt(*link.file).path == input.file.path
                                   : link.request.kind == LinkKind::kDependency &&
                                         link.request.needs_bytes && link.target == input.key;
      if (reads) return file == 0 ? link.request.at : Position{};
    }
  }
  return std::nullopt;
}

}  // namespace databuild
