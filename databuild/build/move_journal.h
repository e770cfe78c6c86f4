// `databuild mv` in a plain folder, made so that a crash cannot leave half of it.
#pragma once
#include "databuild/build/move.h"

namespace databuild {

/// Records the plan, and then makes it. After a failure, what was made is taken back. `ids` is the
/// id file's new text, when it changes.
Status MakeMove(const Project& project, const MovePlan& plan, const std::optional<Bytes>& ids);
/// Returns whether there was one to finish. The caller has the project's lock.
Result<bool> FinishInterruptedMove(const Project& project);

}  // namespace databuild
