// The `package` subcommands that work on published bundles, and need no project.
#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/session.h"
#include "databuild/ship/ship.h"
#include "manifests/bundles/bundle_catalog.h"
#include "manifests/bundles/bundle_extract.h"
#include "manifests/patches/patch.h"

namespace databuild {
namespace {

// Damage is a check that failed, and not a command that could not run.
Result<int> Fail(const Options& options, const Diagnostic& error) {
  if (error.code != codes::kBadBundle && error.code != codes::kMissingBundle &&
      error.code != codes::kBadPatch && error.code != codes::kWrongBase)
    return error;
  PrintDiagnostics({error});
  if (options.json) DB_TRY(PrintJson(Json::Object().Add("diagnostics", ToJson({error}))));
  return kFailed;
}

Result<int> PrintOutcome(const Options& options, Json json, const std::string& line,
                         const std::vector<Diagnostic>& diagnostics = {}) {
  PrintDiagnostics(diagnostics);
  DB_TRY(options.json ? PrintJson(json.Add("diagnostics", ToJson(diagnostics)))
                      : WriteOutput(Printable(line) + "\n"));
  return HasErrors(diagnostics) ? kFailed : kSucceeded;
}

// A parent of one configuration's folder stands for that folder.
Result<std::string> NamedFolder(const Options& options, const std::string& written) {
  const std::string path = options.PathOnDisk(written);
  if (!IsFolder(path) || IsFile(JoinPath(path, kCatalogName))) return path;
  DB_ASSIGN(const auto entries, ListFolder(path));
  std::vector<std::string> names;
  for (const FolderEntry& entry : entries) {
    if (IsFile(JoinPath(JoinPath(path, entry.name), kCatalogName))) names.push_back(entry.name);
  }
  if (names.empty()) return path;
  if (names.size() == 1) return JoinPath(path, names[0]);
  return Error(codes::kUsage,
               fmt::format("{} holds the bundles of {} configurations", path, names.size()),
               "name one, such as " + JoinPath(written, std::ranges::min(names)));
}

Result<std::string> ChosenFolder(const Options& options) {
  if (!options.arguments.empty() && !options.arguments[0].empty())
    return NamedFolder(options, options.arguments[0]);
  DB_ASSIGN(const Session session, Session::Open(options));
  DB_ASSIGN(const Configuration configuration, session.OnlyConfiguration());
  return BundleFolderOf(session.project(), "", configuration.name);
}

Result<BundleFolder> OpenVerified(const Options& options, const std::string& folder) {
  DB_ASSIGN(const KeyRing keys,
            KeyRing::Load(options.ship.keys.empty() ? "" : options.PathOnDisk(options.ship.keys)));
  DB_ASSIGN(BundleFolder bundles, BundleFolder::Open(folder, keys));
  DB_TRY(bundles.Verify());
  return bundles;
}

std::vector<Diagnostic> WrongKeys(const Options& options, const BundleFolder& bundles) {
  std::vector<Diagnostic> errors;
  if (options.ship.keys.empty()) return errors;
  for (const std::string& name : bundles.locked()) {
    errors.push_back(Error(codes::kWrongKey, "none of the given keys opens this encrypted bundle",
                           "give --keys the folder with the key that it was built with")
                         .In(name));
  }
  return errors;
}

}  // namespace

Result<int> RunPackageKeygen(const Options& options) {
  std::string folder = options.PathOnDisk(options.ship.keys);
  if (options.ship.keys.empty()) {
    // Not a Session: a key may be wanted before the project's schemas and plug-ins load.
    DB_ASSIGN(const Project project, LoadProject(options.PathOnDisk(".")));
    folder = JoinPath(project.root, "keys");
  }
  DB_ASSIGN(const std::string path, GenerateKey(folder, options.arguments[0]));
  return PrintOutcome(
      options, Json::Object().Add("file", path),
      fmt::format("wrote {}; back it up, and keep it out of version control", path));
}

Result<int> RunPackageVerify(const Options& options) {
  DB_ASSIGN(const std::string folder, ChosenFolder(options));
  const Result<BundleFolder> bundles = OpenVerified(options, folder);
  if (!bundles.ok()) return Fail(options, bundles.error());
  DB_ASSIGN(const auto assets, bundles->List());
  std::string line = fmt::format("{}: verified {} in {}", folder, Counted(assets.size(), "asset"),
                                 Counted(bundles->opened().size(), "bundle"));
  if (!bundles->locked().empty()) {
    line += fmt::format("; {} checked by digest and not opened, for lack of a key (--keys)",
                        Counted(bundles->locked().size(), "encrypted bundle"));
  }
  return PrintOutcome(options,
                      Json::Object()
                          .Add("folder", folder)
                          .Add("assets", assets.size())
                          .Add("opened", Json::Array(bundles->opened()))
                          .Add("locked", Json::Array(bundles->locked())),
                      line, WrongKeys(options, *bundles));
}

Result<int> RunPackageExtract(const Options& options) {
  const bool by_position = options.arguments.size() > 1 && !options.arguments[1].empty();
  if (by_position == !options.out.empty()) {
    return Error(codes::kUsage, "extract needs one folder to write to",
                 "run `databuild package extract DIR OUT`, or give OUT with --out");
  }
  const std::string out = options.PathOnDisk(by_position ? options.arguments[1] : options.out);
  DB_ASSIGN(const std::string folder, ChosenFolder(options));
  const Result<BundleFolder> bundles = OpenVerified(options, folder);
  if (!bundles.ok()) return Fail(options, bundles.error());
  const std::vector<Diagnostic> errors = WrongKeys(options, *bundles);
  DB_ASSIGN(const size_t count,
            ExtractBundles(*bundles, out, errors.empty() ? Leftovers::kRemove : Leftovers::kKeep));
  std::string line = fmt::format("{}: extracted {}", out, Counted(count, "asset"));
  if (!bundles->locked().empty()) {
    line += fmt::format("; passed over {} for lack of a key (--keys): {}",
                        Counted(bundles->locked().size(), "encrypted bundle"),
                        Join(bundles->locked(), ", "));
  }
  return PrintOutcome(options,
                      Json::Object()
                          .Add("folder", out)
                          .Add("assets", count)
                          .Add("locked", Json::Array(bundles->locked())),
                      line, errors);
}

Result<int> RunPackagePatch(const Options& options) {
  if (options.out.empty()) return Error(codes::kUsage, "the patch needs a name", "add --out FILE");
  DB_ASSIGN(const std::string before, NamedFolder(options, options.arguments[0]));
  DB_ASSIGN(const std::string after, NamedFolder(options, options.arguments[1]));
  const std::string file = options.PathOnDisk(options.out);
  const Result<uint64_t> size = WritePatch(before, after, file);
  if (!size.ok()) return Fail(options, size.error());
  return PrintOutcome(options, Json::Object().Add("file", file).Add("bytes", *size),
                      fmt::format("{}: {}", file, Counted(*size, "byte")));
}

Result<int> RunPackageApply(const Options& options) {
  DB_ASSIGN(const std::string folder, NamedFolder(options, options.arguments[1]));
  bool already = false;
  const Status status = ApplyPatch(options.PathOnDisk(options.arguments[0]), folder, &already);
  if (!status.ok()) return Fail(options, status.error());
  return PrintOutcome(
      options, Json::Object().Add("folder", folder).Add("applied_already", already),
      folder + (already ? ": the patch is applied already" : ": patched and verified"));
}

}  // namespace databuild
