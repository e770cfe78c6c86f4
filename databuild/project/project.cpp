#include "databuild/project/project.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/settings_file.h"
#include "core/text.h"
#include "databuild/project/read_only.h"
#include "databuild/project/remote_table.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

// Names appear in file names, in tags, in comma lists and between a configuration's dots.
Status CheckName(const JsonMember& member, bool is_locale = false) {
  const auto plain = [&](char c) {
    if (c == '@') return is_locale && !member.key.starts_with(c) && !member.key.ends_with(c);
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
  };
  const std::string lower = AsciiLower(member.key);
  if (!lower.empty() && lower != "all" && lower != kDevName && std::ranges::all_of(lower, plain)) {
    return {};
  }
  return Error(codes::kBadSetting, fmt::format("'{}' cannot be used as a name", member.key),
               "use letters, digits, _ and -, and neither 'all' nor 'dev'", member.at);
}

std::string FolderSetting(const Project& project, std::string written) {
  std::ranges::replace(written, '\\', '/');
  const std::string folder = AbsolutePath(written, project.root);
  return RealPath(folder).value_or(folder);
}

class ProjectReader {
 public:
  explicit ProjectReader(Project& project) : project_(project) {}

  Status Read(ByteView bytes) {
    DB_ASSIGN(const Json document, ParseToml(bytes));
    DB_ASSIGN(TableReader top, TableReader::Of(document, kProjectFile));
    project_.sets_nothing = document.members.empty();
    DB_TRY(ReadProject(top.Take("project")));
    DB_TRY(ReadIgnore(top));
    DB_TRY(ReadBuild(top.Take("build")));
    for (Axis& axis : project_.axes) DB_TRY(ReadAxis(top.Take(axis.name + "s"), axis));
    DB_TRY(ReadTargets(top.Take("targets")));
    DB_TRY(ReadTables(top, "rule", project_.rules));
    DB_TRY(ReadTables(top, "command", project_.commands));
    DB_TRY(ReadTables(top, "plugin", project_.plugins));
    DB_TRY(ReadTables(top, "budget", project_.budgets));
    DB_TRY(ReadConfigurationSets(top.Take("configurations")));
    DB_TRY(ReadAudit(top.Take("audit")));
    DB_TRY(ReadRemoteTable(top.Take("remote"), project_));
    Finish(top);
    return {};
  }

 private:
  void Finish(const TableReader& table) {
    for (const Diagnostic& unknown : table.UnknownKeys()) {
      project_.problems.push_back(unknown.In(std::string(kProjectFile)));
    }
  }

  static Status ReadTables(TableReader& top, const std::string& key, std::vector<Json>& out) {
    const Json& tables = top.Take(key);
    if (!tables.is_null() &&
        (!tables.is_array() || !std::ranges::all_of(tables.items, &Json::is_object))) {
      return WrongKind(key, tables, fmt::format("[[{}]], with double brackets", key));
    }
    out = tables.items;
    return {};
  }

  Status ReadProject(const Json& json) {
    DB_ASSIGN(TableReader table, TableReader::Of(json, "project"));
    std::string assets = IsFolder(project_.root + "/assets") ? "assets" : ".";
    std::string schemas = "schemas";
    project_.name = FileNameOf(project_.root);
    DB_TRY(table.Read("name", project_.name));
    // Not the folder's name, which differs between checkouts.
    project_.remote.project = json["name"].text;
    DB_TRY(table.Read("owner", project_.owner));
    DB_TRY(table.Read("assets", assets));
    DB_TRY(table.Read("schemas", schemas));
    DB_ASSIGN(project_.checkout, ReadCheckoutCommand(table.Take("checkout")));
    DB_TRY(ReadIgnore(table));
    DB_ASSIGN(const std::vector<Json> untracked, table.Strings("untracked"));
    for (const Json& pattern : untracked) {
      if (const Status added = project_.untracked.Add(pattern.text); !added.ok())
        return added.error().At(pattern.at);
    }
    Finish(table);
    project_.assets_folder = FolderSetting(project_, assets);
    project_.schemas_folder = FolderSetting(project_, schemas);
    if (IsFolder(project_.assets_folder)) return {};
    return Error(codes::kNoAssetsFolder, fmt::format("there is no folder '{}'", assets),
                 "make it, or correct `assets`", json["assets"].at);
  }

  Status ReadIgnore(TableReader& table) {
    DB_ASSIGN(const std::vector<Json> patterns, table.Strings("ignore"));
    for (const Json& pattern : patterns) {
      Result<Glob> glob = Glob::Parse(pattern.text);
      if (!glob.ok()) return glob.error().At(pattern.at);
      project_.ignore.push_back(*std::move(glob));
      project_.ignore_patterns.push_back(pattern.text);
    }
    return {};
  }

  Status ReadAudit(const Json& json) {
    DB_ASSIGN(TableReader table, TableReader::Of(json, "audit"));
    DB_TRY(table.Read("executables", project_.gate_executables));
    DB_TRY(table.Read("allow", project_.gate_allow));
    Finish(table);
    return {};
  }

  Status ReadConfigurationSets(const Json& json) {
    DB_TRY(TableReader::Of(json, "configurations"));
    for (const JsonMember& member : json.members) {
      DB_ASSIGN(TableReader table, TableReader::Of(member.value, member.key));
      ConfigurationChoice& choice = project_.configuration_sets[member.key];
      DB_TRY(table.Read("targetplatform", choice.targets));
      DB_TRY(table.Read("environment", choice.environments));
      for (size_t i = 0; i < project_.axes.size(); ++i)
        DB_TRY(table.Read(project_.axes[i].name, choice.audience[i]));
      DB_TRY(table.RefuseUnknownKeys());
    }
    return {};
  }

  Status ReadBuild(const Json& json) {
    DB_ASSIGN(TableReader table, TableReader::Of(json, "build"));
    int64_t seconds = project_.job_timeout.count();
    auto mebibytes = static_cast<int64_t>(PhysicalMemory() / 2 >> 20);
    DB_TRY(table.Read("timeout", seconds, 1, 86'400));
    DB_TRY(table.Read("memory_mib", mebibytes, 1, int64_t{1} << 30));
    auto cache = static_cast<int64_t>(project_.cache_limit >> 20);
    DB_TRY(table.Read("cache_mib", cache, 1, int64_t{1} << 30));
    project_.cache_limit = static_cast<uint64_t>(cache) << 20;
    Finish(table);
    project_.job_timeout = std::chrono::seconds(seconds);
    project_.memory_budget = static_cast<uint64_t>(mebibytes) << 20;
    return {};
  }

  Status ReadAxis(const Json& json, Axis& axis) {
    DB_ASSIGN(TableReader table, TableReader::Of(json, axis.name + "s"));
    for (const JsonMember& member : json.members) {
      if (member.key == kDevName && member.value.AsInt() == 0) continue;
      DB_TRY(CheckName(member, &axis == &project_.locales()));
      int64_t number = 0;
      DB_TRY(table.Read(member.key, number, 1, axis.max));
      for (const Axis& other : project_.axes) {
        if (other.Find(member.key) == nullptr) continue;
        return Error(codes::kBadSetting,
                     fmt::format("'{}' already names a {}", member.key, other.name),
                     "rename one, so that a tag in a file's name has one meaning", member.at);
      }
      const auto same = std::ranges::find(axis.values, number, &Axis::Value::number);
      if (same != axis.values.end()) {
        return Error(codes::kBadSetting,
                     fmt::format("'{}' has the same number as '{}'", member.key, same->name),
                     "give each its own number", member.value.at);
      }
      axis.values.push_back({member.key, static_cast<uint8_t>(number)});
    }
    return {};
  }

  Status ReadTargets(const Json& json) {
    DB_TRY(TableReader::Of(json, "targets"));
    for (const JsonMember& member : json.members) {
      DB_TRY(CheckName(member));
      DB_ASSIGN(TableReader table, TableReader::Of(member.value, member.key));
      Target& target = project_.targets.emplace_back(Target{.name = member.key});
      DB_TRY(table.Read("server", target.server));
      DB_TRY(table.Read("texture", target.texture));
      if (target.texture != "bc" && target.texture != "astc" && target.texture != "rgba" &&
          target.texture != "web") {
        return WrongKind("texture", member.value["texture"], R"("bc", "astc", "rgba" or "web")");
      }
      DB_ASSIGN(const std::vector<Json> platforms, table.Strings("platforms"));
      for (const Json& platform : platforms) {
        const Axis::Value* declared = project_.platforms().Find(platform.text);
        if (declared == nullptr) {
          return Error(codes::kBadSetting, fmt::format("unknown platform '{}'", platform.text),
                       "declare it under [platforms]", platform.at);
        }
        target.platforms.push_back(declared->name);
      }
      if (member.value["platforms"].is_null()) target.platforms = project_.platforms().Names();
      Finish(table);
    }
    if (project_.targets.empty()) {
      project_.targets.push_back({.name = "desktop", .platforms = project_.platforms().Names()});
    }
    return {};
  }

  Project& project_;
};

}  // namespace

const Axis::Value* Axis::Find(std::string_view value) const {
  const std::string lower = AsciiLower(value);
  const auto found = std::ranges::find_if(values, [&](const Value& declared) {
    return declared.name.size() == lower.size() && AsciiLower(declared.name) == lower;
  });
  return found == values.end() ? nullptr : &*found;
}

std::string Axis::NameOf(uint8_t number) const {
  const auto found = std::ranges::find(values, number, &Value::number);
  return found == values.end() ? std::string(kDevName) : found->name;
}

std::vector<std::string> Axis::Names() const {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Value& value : values) names.push_back(value.name);
  return names;
}

Result<Project> LoadProject(const std::string& folder) {
  const std::optional<std::string> start = RealPath(folder);
  if (!start)
    return Error(codes::kNoProject, fmt::format("there is no folder {}", folder), "check -C");
  Project project;
  for (project.root = *start; !IsFile(JoinPath(project.root, kProjectFile));
       project.root = std::string(FolderOf(project.root))) {
    if (!IsTopFolder(project.root)) continue;
    return Error(codes::kNoProject,
                 fmt::format("there is no {} in {} or above it", kProjectFile, *start),
                 "run `databuild init` in the project's folder, or pass -C FOLDER");
  }
  DB_ASSIGN(const Bytes bytes, ReadSettingsFile(JoinPath(project.root, kProjectFile)));
  const Status read = ProjectReader(project).Read(bytes);
  if (!read.ok()) return read.error().In(std::string(kProjectFile));
  return project;
}

}  // namespace databuild
