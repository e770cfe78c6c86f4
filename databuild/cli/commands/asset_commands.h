#pragma once
#include "databuild/cli/options.h"

namespace databuild {

Result<int> RunCommit(const Options& options);
Result<int> RunHistory(const Options& options);
Result<int> RunShelve(const Options& options);
Result<int> RunUnshelve(const Options& options);
Result<int> RunShelves(const Options& options);
Result<int> RunCheckouts(const Options& options);
Result<int> RunUnlock(const Options& options);

Result<int> RunDiff(const Options& options);

}  // namespace databuild
