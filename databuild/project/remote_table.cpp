#include "databuild/project/remote_table.h"

#include <algorithm>

#include "core/platform/folder.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

Status ReadAddresses(TableReader& table, std::string_view key, std::vector<Address>& out) {
  DB_ASSIGN(const std::vector<Json> written, table.Strings(key));
  if (!written.empty()) out.clear();
  for (const Json& text : written) {
    const Result<Address> address = Address::Parse(text.text);
    if (!address.ok()) return address.error().At(text.at);
    if (std::ranges::count(out, *address) == 0) out.push_back(*address);
  }
  return {};
}

Status ReadPath(TableReader& table, std::string_view key, const Project& project,
                std::string& out) {
  DB_TRY(table.Read(key, out));
  std::ranges::replace(out, '\\', '/');
  if (!out.empty()) out = AbsolutePath(out, project.root);
  return {};
}

}  // namespace

Status ReadRemoteTable(const Json& json, Project& project) {
  RemoteSettings& remote = project.remote;
  DB_ASSIGN(TableReader table, TableReader::Of(json, "remote"));
  DB_TRY(ReadAddresses(table, "url", remote.workers));
  remote.caches = remote.workers;
  DB_TRY(ReadAddresses(table, "cache", remote.caches));
  DB_TRY(ReadPath(table, "ca", project, remote.ca_file));
  DB_TRY(table.Read("timeout", remote.timeout_seconds, 1, 3600));
  DB_TRY(table.Read("jobs", remote.jobs, 1, 512));
  DB_TRY(table.Read("path", remote.path));
  DB_TRY(table.Read("main_branch", remote.main_branch));
  const Json& properties = table.Take("properties");
  DB_ASSIGN(TableReader values, TableReader::Of(properties, "properties"));
  for (const JsonMember& member : properties.members) {
    DB_TRY(values.Read(member.key, remote.properties[member.key]));
  }
  return table.RefuseUnknownKeys();
}

}  // namespace databuild
