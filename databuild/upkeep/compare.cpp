#include "databuild/upkeep/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/host.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/platform/user_program.h"
#include "databuild/compile/first_difference.h"
#include "databuild/driver/engine.h"

namespace databuild {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kMostProbedPerBuilder = 50;
constexpr std::chrono::milliseconds kClockTick(1100);

struct Trial {
  std::string name;
  /// 0 to leave memory as it is.
  int fill = 0;
  Words flags;
  Words compile = {"all"};
  bool in_place = false;
  bool starts_worker = false;
};

struct Outcome {
  std::string name;
  Json report;
  std::unique_ptr<BranchlessStore> store;
  Suspects::Manifests manifests;
};

// mimalloc cannot fill what it hands out, so these builds use the C library's allocator.
UserCommand CommandIn(const std::string& folder, int fill) {
  UserCommand command{
      .folder = folder, .patience = std::chrono::days(7), .inherits_environment = false};
  for (const char* name : {"DATABUILD_TOKEN", "HOME", "LD_LIBRARY_PATH"}) {
    if (!EnvironmentVariable(name).empty()) command.variables[name] = EnvironmentVariable(name);
  }
  if (fill == 0) return command;
  command.variables["MALLOC_PERTURB_"] = std::to_string(fill);
  command.variables["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0";
  if (!kIsSanitized) command.variables["LD_PRELOAD"] = "libc.so.6:libstdc++.so.6";
  return command;
}

struct Worker {
  std::unique_ptr<UserProgram> program;
  std::string address;
};

Result<Worker> StartWorker(const std::string& folder) {
  UserCommand command = CommandIn(folder, 0);
  command.arguments = {fmt::format("{}/databuild-worker{}", OwnFolder(), kHost.program_suffix),
                       "--listen",
                       "127.0.0.1:0",
                       "--store",
                       "farm",
                       "--log-level",
                       "error"};
  DB_ASSIGN(auto program, UserProgram::Start(command));
  // "Listening on ADDRESS".
  std::string line;
  while (const std::optional<Bytes> next = program->Read(1)) {
    if (*next == "\n") return Worker{std::move(program), line.substr(line.rfind(' ') + 1)};
    line += *next;
  }
  DB_ASSIGN(const UserProgramExit exit, program->Finish());
  return Error(codes::kCompareFailed, "a worker did not start: " + exit.Complaint(),
               "correct what it says");
}

class Comparer {
 public:
  Comparer(const OpenProject& open, const CompareRequest& request, TemporaryFolder scratch)
      : open_(open), request_(request), scratch_(std::move(scratch)) {}

  Result<Comparison> Run() {
    const auto threads = [](int count) { return std::to_string(count); };
    Words distributed = request_.farm_flags;
    distributed.insert(distributed.end(), {"--distribute", "-j", "1"});
    const std::vector<Trial> trials = {
        {"clean, 1 thread", 0x11, {"-j", "1"}},
        {fmt::format("clean, shuffled, {} threads", request_.threads + 1),
         0x5A,
         {"--shuffle", "1", "-j", threads(request_.threads + 1)}},
        {fmt::format("clean, shuffled again, {} threads", request_.threads * 2 + 2),
         0xFF,
         {"--shuffle", "2", "-j", threads(request_.threads * 2 + 2)}},
        {.name = "incremental", .flags = request_.cache_flags, .in_place = true},
        {.name = "distributed", .flags = distributed, .starts_worker = !request_.has_farm}};
    DB_ASSIGN(const Outcome first, Build(trials[0]));
    comparison_ = {{first.name}, first.report["assets"].AsUint().value_or(0)};
    for (size_t i = 1; i < trials.size(); ++i) {
      DB_ASSIGN(const Outcome other, Build(trials[i]));
      comparison_.runs.push_back(other.name);
      comparison_.distributed += other.report["distributed"].AsUint().value_or(0);
      const char* cause = trials[i].in_place    ? Difference::kStaleCache
                          : trials[i].fill == 0 ? Difference::kWorker
                                                : Difference::kStaticState;
      DB_TRY(Record(first, other, cause));
    }
    if (!suspects_.differences().empty()) DB_TRY(Probe());
    comparison_.differences = suspects_.differences();
    return std::move(comparison_);
  }

 private:
  Result<Outcome> Build(const Trial& trial) {
    request_.starting(trial.name);
    // So that a builder which reads the clock reads another second.
    std::this_thread::sleep_until(last_build_ + kClockTick);
    const std::string folder = JoinPath(scratch_.path(), std::to_string(++builds_));
    DB_TRY(MakeFolders(folder));
    UserCommand command = CommandIn(folder, trial.fill);
    command.arguments = {RealPath(OwnExecutable()).value_or(""), "-C", open_.project().root,
                         "--json"};
    std::optional<Worker> worker;
    if (trial.starts_worker) {
      DB_ASSIGN(worker, StartWorker(folder));
    }
    for (const Words& more : {request_.flags,
                              trial.flags,
                              trial.in_place ? Words() : Words{"--state-dir", folder + "/state"},
                              worker ? Words{"--remote", worker->address} : Words(),
                              {"--compile"},
                              trial.compile})
      command.arguments.insert(command.arguments.end(), more.begin(), more.end());
    DB_ASSIGN(const UserProgramExit exit, UserProgram::Run(command));
    last_build_ = std::chrono::steady_clock::now();
    Result<Json> report = ParseJson(exit.output);
    if (!report.ok() || !(*report)["manifests"].is_object())
      return Error(codes::kCompareFailed,
                   fmt::format("the build '{}' {}:\n{}", trial.name, exit.how, exit.errors),
                   "correct what it says");
    if (!(*report)["withheld"].items.empty() && trial.compile == Words{"all"})
      return Error(codes::kCompareFailed,
                   fmt::format("the build '{}' has no manifest for {}", trial.name,
                               (*report)["withheld"].items[0].text),
                   "correct its errors, or compare the development environment");
    Outcome outcome{trial.name, *std::move(report)};
    DB_ASSIGN(outcome.store, BranchlessStore::Open(trial.in_place ? LastCacheFolder(open_.project())
                                                                  : folder + "/state/cache"));
    for (const JsonMember& manifest : outcome.report["manifests"].members) {
      DB_ASSIGN(const Bytes root,
                outcome.store->Get(Digest::Parse(manifest.value.text).value_or(Digest{})));
      DB_ASSIGN(outcome.manifests[manifest.key], ManifestReader::Open(root, *outcome.store));
    }
    return outcome;
  }

  // Each asset once, at its first difference.
  Status Record(const Outcome& first, const Outcome& other, const char* cause) {
    for (const auto& [configuration, manifest] : first.manifests) {
      DB_ASSIGN(const std::vector<ManifestChange> changes,
                Diff(manifest, other.manifests.at(configuration)));
      for (const ManifestChange& change : changes) {
        const ManifestEntry& entry = change.before ? *change.before : *change.after;
        if (suspects_.Has(entry.guid)) continue;
        std::string place = "whether it is built";
        if (change.before && change.after && !change.before->failed && !change.after->failed) {
          const Result<Bytes> before = first.store->Get(change.before->digest);
          const Result<Bytes> after = other.store->Get(change.after->digest);
          place = before.ok() && after.ok()
                      ? FirstDifference(open_.schema(), entry.guid.type(), *before, *after)
                      : "its digest";
        }
        suspects_.Add(entry.guid, change.before ? change.before->digest : Digest{},
                      {entry.file(), open_.builders().Find(entry.guid.type())->info().type,
                       configuration, other.name, place, cause});
      }
    }
    return {};
  }

  // The first few of each builder, so that a much-used builder hides no other.
  Words ProbeTargets() const {
    std::map<std::string, size_t> counts;
    std::set<std::string> targets;
    for (const Difference& difference : suspects_.differences()) {
      if (++counts[difference.builder] > kMostProbedPerBuilder) continue;
      // A part is compiled with its parent, or with its type.
      const bool is_file = IsFile(JoinPath(open_.project().assets_folder, difference.path));
      targets.insert(is_file ? "./" + difference.path : difference.builder);
    }
    return {targets.begin(), targets.end()};
  }

  // Builds only those that differ, three times, changing one thing at a time.
  Status Probe() {
    Trial trial{"a probe", 0x11, {"-j", "1"}, ProbeTargets()};
    DB_ASSIGN(const Outcome alone, Build(trial));
    DB_ASSIGN(const Outcome later, Build(trial));
    trial.fill = 0x5A;
    DB_ASSIGN(const Outcome refilled, Build(trial));
    return suspects_.FindCauses(alone.manifests, later.manifests, refilled.manifests);
  }

  const OpenProject& open_;
  const CompareRequest& request_;
  const TemporaryFolder scratch_;
  int builds_ = 0;
  std::chrono::steady_clock::time_point last_build_;
  Comparison comparison_;
  Suspects suspects_;
};

}  // namespace

Result<Comparison> Compare(const OpenProject& open, const CompareRequest& request) {
  DB_TRY(MakeFolders(open.project().state().folder()));
  DB_ASSIGN(TemporaryFolder scratch, TemporaryFolder::Create(open.project().state().folder()));
  return Comparer(open, request, std::move(scratch)).Run();
}

}  // namespace databuild
