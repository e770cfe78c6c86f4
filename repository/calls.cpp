#include "repository/calls.h"

#include <fmt/core.h>

#include <array>

#include "core/text.h"

namespace databuild::repository {

std::string_view NameOf(Role role) {
  constexpr std::array<std::string_view, 4> kNames = {"revoked", "read", "write", "admin"};
  return kNames.at(std::min<size_t>(static_cast<size_t>(role), kNames.size() - 1));
}

std::string_view NameOf(BranchState state) {
  return state == BranchState::kOpen     ? "open"
         : state == BranchState::kLocked ? "locked"
                                         : "retired";
}

Diagnostic Describe(const Conflict& conflict) {
  Diagnostic warning =
      Warning(codes::kConflict,
              fmt::format("commit {} of '{}' is held from '{}': {}", conflict.their_commit,
                          conflict.source, conflict.branch, conflict.cause),
              conflict.waits
                  ? "commit or revert the file there, and the change will follow"
                  : fmt::format("run `databuild branch resolve PATH --branch {} --keep ours`, or "
                                "`--keep theirs`",
                                conflict.branch));
  warning.owner = Join(conflict.authors, ", ");
  return warning.In(conflict.path);
}

}  // namespace databuild::repository
