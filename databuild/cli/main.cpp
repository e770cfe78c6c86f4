#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <new>

#include "core/platform/system.h"
#include "databuild/cli/options.h"
#include "databuild/cli/output.h"
#include "databuild/jobs/job_runner.h"
#include "repository/connect.h"

namespace databuild {
namespace {

constexpr std::string_view kFailedChecks[] = {
    codes::kFrozen,   codes::kStale,        codes::kCheckedOut, codes::kBranchLocked,
    codes::kConflict, codes::kLocalChanges, codes::kAssetFailed};

Result<int> RunCommand(const Options& options) {
  try {
    return options.command(options);
  } catch (const std::bad_alloc&) {
    return Error(codes::kOutOfMemory, "there is not enough memory",
                 "pass a lower --memory or -j, or raise the limit on this process");
  }
}

int Run(const Options& options) {
  if (options.quiet) {
    BeQuiet();
    repository::WaitQuietly();
  }
  const int jobs = options.jobs > 0 ? options.jobs : tbb::info::default_concurrency();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  static_cast<size_t>(jobs));
  const Result<int> status = tbb::task_arena(jobs).execute([&] { return RunCommand(options); });
  if (status.ok()) return *status;

  PrintDiagnostics({status.error()});
  if (options.json)
    static_cast<void>(
        PrintJson(Json::Object().Add("diagnostics", ToJson(std::vector{status.error()}))));
  if (status.error().code == codes::kInterrupted) return kInterrupted;
  return std::ranges::count(kFailedChecks, status.error().code) > 0 ? kFailed : kCouldNotRun;
}

}  // namespace
}  // namespace databuild

int main(int argc, char** argv) {
  const std::vector<std::string> words = databuild::ProgramArguments(argc, argv);
  if (words.size() == 4 && words[1] == databuild::kBuilderHostFlag) {
    databuild::HostBuilders(words[2], words[3]);
    return databuild::kSucceeded;
  }
  databuild::Options options;
  if (const std::optional<int> status = databuild::ParseOptions(words, options)) return *status;
  return databuild::Run(options);
}
