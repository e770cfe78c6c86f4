#include "builders/command/tool_runner.h"

#include <fmt/core.h>

#include "core/path.h"
#include "core/platform/identity.h"
#include "core/text.h"

namespace databuild {
namespace {

// In one pass, so that a value is never itself expanded.
std::string Expand(std::string_view word, const Placeholders& values) {
  std::string out;
  while (!word.empty()) {
    const size_t end = word.starts_with('{') ? word.find('}') : std::string_view::npos;
    const auto found = end == std::string_view::npos
                           ? values.end()
                           : values.find(std::string(word.substr(1, end - 1)));
    out += found != values.end() ? found->second : std::string(word.substr(0, 1));
    word.remove_prefix(found != values.end() ? end + 1 : 1);
  }
  return out;
}

}  // namespace

Result<std::unique_ptr<RunningProgram>> ToolRunner::Start(const std::vector<std::string>& words,
                                                          const std::string& folder) const {
  const auto start = [&](bool watched) {
    return RunningProgram::Start(words, folder, {spec_.persistent, watched});
  };
  auto program = start(spec_.check_inputs != InputCheck::kNever);
  if (program.ok() || program.error().code != codes::kUnwatchable) return program;
  if (spec_.check_inputs == InputCheck::kWherePossible) return start(false);
  return Error(
      codes::kUnwatchable, program.error().cause,
      R"(set `check_inputs = "where-possible"` in the command, and let a machine that can watch it check its inputs)");
}

Result<std::unique_ptr<ToolRunner::Kept>> ToolRunner::TakeKept(
    const std::vector<std::string>& words) {
  for (const std::lock_guard lock(mutex_); !idle_.empty();) {
    std::unique_ptr<Kept> kept = std::move(idle_.back());
    idle_.pop_back();
    if (!kept->program->HasExited()) return kept;
  }
  DB_ASSIGN(TemporaryFolder home, TemporaryFolder::Create());
  DB_ASSIGN(auto program, Start(words, home.path()));
  return std::make_unique<Kept>(Kept{std::move(home), std::move(program)});
}

Status ToolRunner::CheckReads(RunningProgram& program,
                              const std::vector<std::string>& own_folders) const {
  std::set<std::string> reads = program.TakeReads();
  for (const std::string& folder : own_folders) {
    std::erase_if(reads, [own = RealPath(folder).value_or(folder)](const std::string& path) {
      return IsWithin(path, own);
    });
  }
  std::set<std::string> undeclared;
  for (const std::string& path : reads) {
    if (!tool_.MayRead(path)) undeclared.insert(tool_.Shown(path));
  }
  if (tool_.HasChanged())
    return Error(codes::kProjectChanged, "the tool changed during the build", "build again");
  if (undeclared.empty()) return {};
  return Error(
      codes::kUndeclaredInput,
      fmt::format(
          "the {} tool read '{}'{}, which it does not declare", spec_.type, *undeclared.begin(),
          undeclared.size() > 1 ? " and " + Counted(undeclared.size() - 1, "more file") : ""),
      "list it, or its folder, in the command's `tool_files`; name an asset in `inputs`, and "
      "read that copy");
}

Result<ProgramExit> ToolRunner::Run(const Placeholders& values, const std::string& root,
                                    const std::string& folder) {
  // The words before the first placeholder are the same for every job.
  std::vector<std::string> fixed = {command_[0]};
  std::vector<std::string> rest;
  for (size_t i = 1; i < command_.size(); ++i) {
    std::string word = Expand(command_[i], values);
    const bool is_fixed = !spec_.persistent || (rest.empty() && word == command_[i]);
    (is_fixed ? fixed : rest).push_back(std::move(word));
  }
  if (!spec_.persistent) {
    DB_ASSIGN(const auto program, Start(fixed, folder));
    DB_ASSIGN(ProgramExit exit, program->Wait(spec_.timeout));
    DB_TRY(CheckReads(*program, {root}));
    return exit;
  }
  DB_ASSIGN(std::unique_ptr<Kept> kept, TakeKept(fixed));
  const std::string done = "databuild-done-" + RandomHex(8);
  const Json request =
      Json::Object().Add("folder", folder).Add("arguments", Json::Array(rest)).Add("done", done);
  DB_ASSIGN(ProgramExit exit, kept->program->Ask(WriteJson(request) + "\n", done, spec_.timeout));
  DB_TRY(CheckReads(*kept->program, {root, kept->home.path()}));
  // After a failure its state is unknown, so the next job gets a new one.
  if (const std::lock_guard lock(mutex_); exit.succeeded) idle_.push_back(std::move(kept));
  return exit;
}

}  // namespace databuild
