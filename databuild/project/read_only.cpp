#include "databuild/project/read_only.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/permissions.h"
#include "core/platform/program.h"
#include "core/platform/user_program.h"
#include "core/text.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

constexpr std::string_view kFilesWord = "{files}";
constexpr std::string_view kPerforceFilesWord = "{p4files}";
// Paths of the greatest length still fit a command line.
constexpr size_t kFilesAtOnce = 200;
constexpr size_t kFilesListed = 10;

bool StandsForFiles(std::string_view word) {
  return word == kFilesWord || word == kPerforceFilesWord;
}

// It would take `icon@de.png` for a revision of `icon`.
std::string ForPerforce(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    const bool special = std::string_view("@#*%").find(c) != std::string_view::npos;
    escaped += special ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return escaped;
}

std::string Listed(const Project& project, const std::vector<std::string>& paths) {
  std::vector<std::string> shown;
  for (const std::string& path : std::span(paths).first(std::min(paths.size(), kFilesListed))) {
    shown.push_back(IsWithin(path, project.root) ? path.substr(project.root.size() + 1) : path);
  }
  const size_t more = paths.size() - shown.size();
  return Join(shown, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

// Gives what it had to say. Perforce exits with 0 over a file that it does not know.
Result<std::string> RunCheckout(const Project& project, std::span<const std::string> paths) {
  const std::string& name = project.checkout[0];
  const std::optional<std::string> program =
      !IsBareName(name) ? AbsolutePath(name, project.root) : FindProgram(name);
  if (!program) return fmt::format("'{}' is not installed", name);
  UserCommand command{.arguments = {*program}, .folder = project.root};
  for (const std::string& word : std::span(project.checkout).subspan(1)) {
    if (!StandsForFiles(word)) {
      command.arguments.push_back(word);
      continue;
    }
    for (const std::string& path : paths)
      command.arguments.push_back(word == kFilesWord ? path : ForPerforce(path));
  }
  const Result<UserProgramExit> exit = UserProgram::Run(command);
  if (!exit.ok() && exit.error().code == codes::kInterrupted) return exit.error();
  if (!exit.ok()) return exit.error().cause;
  if (exit->succeeded()) {
    if (std::ranges::none_of(paths, IsReadOnly)) return std::string();
  }
  return exit->Complaint();
}

}  // namespace

Result<std::vector<std::string>> ReadCheckoutCommand(const Json& value) {
  std::vector<std::string> words;
  if (value.is_null()) return words;
  for (const Json& word : value.items) words.push_back(word.text);
  if (std::ranges::all_of(value.items, &Json::is_string) &&
      std::ranges::any_of(words, StandsForFiles) && !StandsForFiles(words[0]))
    return words;
  return WrongKind("checkout", value,
                   R"(a program and its arguments, with "{files}" or "{p4files}" among them)");
}

Status MakeWritable(const Project& project, std::vector<std::string> paths) {
  std::erase_if(paths, [](const std::string& path) { return !IsReadOnly(path); });
  if (paths.empty()) return {};
  for (std::string& path : paths) path = RealPath(path).value_or(path);
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  if (project.checkout.empty()) {
    return Error(codes::kReadOnly, "this would change what is read-only: " + Listed(project, paths),
                 "check that out, or set `checkout` under [project] in databuild.toml");
  }
  const auto version_of = [](const std::string& path) {
    const FileStatus status = StatusOf(path).value_or(FileStatus{});
    return std::pair(status.size, status.modified);
  };
  std::vector<std::pair<uint64_t, int64_t>> before(paths.size());
  std::ranges::transform(paths, before.begin(), version_of);
  for (size_t first = 0; first < paths.size(); first += kFilesAtOnce) {
    const size_t count = std::min(kFilesAtOnce, paths.size() - first);
    DB_ASSIGN(const std::string complaint,
              RunCheckout(project, std::span(paths).subspan(first, count)));
    if (complaint.empty()) continue;
    return Error(codes::kReadOnly,
                 fmt::format("cannot check out {}: {}", Listed(project, paths), complaint),
                 "check that out yourself, or correct `checkout` in databuild.toml");
  }
  // The caller has worked from the old bytes.
  for (size_t i = 0; i < paths.size(); ++i) {
    if (version_of(paths[i]) == before[i]) continue;
    return Error(codes::kSourceChanged,
                 fmt::format("checking out {} has changed it", Listed(project, {paths[i]})),
                 "do this again");
  }
  return {};
}

}  // namespace databuild
