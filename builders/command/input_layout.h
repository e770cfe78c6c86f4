#pragma once
#include <string>

#include "builders/job.h"
#include "core/result.h"

namespace databuild {

/// The name of a job's own file on the disk. A job has no path, so every file gets the same.
std::string InputName(const std::string& suffix);

/// Writes a job's files under `root`, each where the names that mention it lead: a rooted name from
/// `root`, and any other from the file that holds it. Returns the folder of the job's own file,
/// relative to `root`.
Result<std::string> LayOutInputs(const Job& job, const std::string& root);

}  // namespace databuild
