#include "formats/id_file.h"

#include <fmt/core.h>

#include <charconv>

#include "core/json.h"
#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr std::string_view kHeader =
    "# Asset ids that do not come from the asset's path. DataBuild writes this file; commit it.\n";

// A name that a line could not hold as it is goes in as a JSON string, or in hex if it is not
// UTF-8.
std::string Quote(const std::string& name) {
  if (FindInvalidUtf8(name) != std::string::npos) return "/" + ToHex(name);
  const bool plain = !name.empty() && name[0] != '"' && name[0] != '/' && Printable(name) == name &&
                     Trim(name) == name;
  return plain ? name : WriteJson(name);
}

std::optional<std::string> Unquote(std::string_view text) {
  if (text.starts_with('/')) return FromHex(text.substr(1));
  if (!text.starts_with('"')) return std::string(text);
  const Result<Json> json = ParseJson(text);
  return json.ok() ? std::optional(json->text) : std::nullopt;
}

}  // namespace

Result<IdFile> IdFile::Load(const std::string& project_root) {
  const std::string path = JoinPath(project_root, kIdFile);
  DB_ASSIGN(const Bytes bytes, StatusOf(path) ? ReadFile(path) : Bytes());
  DB_ASSIGN(IdFile file, Parse(bytes));
  file.path_ = path;
  return file;
}

IdFile IdFile::Merge(const IdFile& base, IdFile ours, const IdFile& theirs) {
  for (const auto& [name, id] : base.ids_) {
    if (theirs.Recorded(name) != id && ours.Recorded(name) == id) ours.Erase(name);
  }
  for (const auto& [name, id] : theirs.ids_) {
    if (base.Recorded(name) != id && !ours.Recorded(name) && !ours.Reserves(id, name))
      ours.Record(name, id);
  }
  return ours;
}

Result<IdFile> IdFile::Parse(ByteView bytes) {
  IdFile file;
  const Result<std::string> text = DecodeText(bytes);
  if (!text.ok()) return text.error().In(std::string(kIdFile));

  Position at{0, 1};
  const auto bad = [&](std::string cause, std::string fix) {
    return Error(codes::kBadIds, std::move(cause), std::move(fix), at).In(std::string(kIdFile));
  };
  for (std::string_view line : Split(*text, '\n')) {
    ++at.line;
    line = Trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    uint32_t id = 0;
    const bool has_id =
        line.size() > 11 && line.starts_with("0x") && Trim(line.substr(10, 1)).empty() &&
        std::from_chars(line.data() + 2, line.data() + 10, id, 16).ptr == line.data() + 10;
    const std::optional<std::string> written =
        has_id ? Unquote(Trim(line.substr(11))) : std::nullopt;
    if (!written) {
      return bad(
          "this line is not an id and a path",
          "write `0x1234abcd path`; after a merge, keep both sides' lines and drop the markers");
    }
    const std::string name = Fold(*written);
    if (file.Reserves(id, name) || file.Recorded(name).value_or(id) != id) {
      return bad(fmt::format("an earlier line has the same id, or also names '{}'", name),
                 "keep one of the two lines");
    }
    file.Record(name, id);
  }
  file.unsaved_name_.clear();
  return file;
}

std::optional<uint32_t> IdFile::Recorded(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

uint32_t IdFile::IdOf(std::string_view name) const {
  return Recorded(name).value_or(NaturalId(name));
}

bool IdFile::Reserves(uint32_t id, std::string_view name) const {
  const auto found = names_.find(id);
  return found != names_.end() && found->second != name;
}

void IdFile::Record(const std::string& name, uint32_t id) {
  Erase(name);
  ids_[name] = id;
  names_[id] = name;
  unsaved_name_ = name;
}

void IdFile::Erase(const std::string& name) {
  const auto found = ids_.find(name);
  if (found == ids_.end()) return;
  unsaved_name_ = name;
  names_.erase(found->second);
  ids_.erase(found);
}

std::string IdFile::Text() const {
  std::string text(kHeader);
  for (const auto& [name, id] : ids_) text += fmt::format("0x{:08x} {}\n", id, Quote(name));
  return text;
}

Status IdFile::Save() {
  if (unsaved_name_.empty()) return {};
  DB_TRY(WriteFile(path_, Text()));
  unsaved_name_.clear();
  return {};
}

Hash IdFile::Fingerprint() const { return Hash128(Encode(ids_)); }

}  // namespace databuild
