// `databuild mv` in a plain folder, made so that a crash cannot leave half of it.
#pragma once
#include "databuild/move/move.h"

namespace databuild {

/// Records the plan, and then makes it. After a failure, what was made is taken back. `ids` is the
/// id file's new text, when it changes.
Status MakeMove(const Project& project, const MovePlan& plan, const std::optional<Bytes>& ids);
/// Call it with the project's lock, before reading sources. Warns if there was one to finish.
Status FinishInterruptedMove(const Project& project, std::vector<Diagnostic>& warnings);

}  // namespace databuild
