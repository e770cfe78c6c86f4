#include "databuild/ship/gate_inputs.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "formats/lfs_pointer.h"
#include "schema/binary_codec.h"

namespace databuild {
namespace {

constexpr int64_t kLastCodePoint = 0x10FFFF;

Status AddFiles(const std::string& path, std::set<std::string>& folders,
                std::vector<std::string>& files) {
  if (IsFolder(path)) {
    if (!folders.insert(RealPath(path).value_or(path)).second) return {};
    DB_ASSIGN(std::vector<FolderEntry> entries, ListFolder(path));
    std::ranges::sort(entries, {}, &FolderEntry::name);
    for (const FolderEntry& entry : entries) {
      if (entry.status.kind != FileKind::kOther)
        DB_TRY(AddFiles(JoinPath(path, entry.name), folders, files));
    }
    return {};
  }
  DB_ASSIGN(const File file, File::OpenToRead(path));
  DB_ASSIGN(const Bytes start, file.ReadAt(0, kLargestLfsPointer + 1));
  if (IsLfsPointer(start)) {
    return Error(codes::kLfsPointer, "this is a Git LFS pointer, and the gate needs the real file",
                 "run `git lfs pull`")
        .In(path);
  }
  files.push_back(path);
  return {};
}

// Text may be kept as its bytes, or as a number for each character.
void AddNumbers(const std::vector<Json>& items, DecodedContent& content) {
  Bytes bytes;
  std::string characters;
  bool are_bytes = true;
  for (const Json& item : items) {
    const int64_t number = item.AsInt().value_or(0);
    are_bytes = are_bytes && number >= INT8_MIN && number <= UINT8_MAX;
    bytes += static_cast<char>(number);
    AppendUtf8(characters, number > 0 && number <= kLastCodePoint ? number : 0);
  }
  content.binaries.push_back(are_bytes ? std::move(bytes) : std::move(characters));
}

void AddValue(const Json& value, DecodedContent& content) {
  if (value.is_string() && !Guid::Parse(value.text)) content.text.append(value.text).append("\n");
  if (value.items.size() > 1 && value.items[0].is_number()) AddNumbers(value.items, content);
  for (const Json& item : value.items) AddValue(item, content);
  for (const JsonMember& member : value.members) {
    content.text.append(member.key).append("\n");
    AddValue(member.value, content);
  }
}

}  // namespace

Result<std::vector<std::string>> ListGivenFiles(const std::vector<std::string>& paths) {
  std::set<std::string> folders;
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const size_t before = files.size();
    const bool seen = folders.contains(RealPath(path).value_or(path));
    DB_TRY(AddFiles(path, folders, files));
    if (IsFolder(path) ? seen || files.size() > before : StatusOf(path)->size > 0) continue;
    return Error(codes::kUnscannable, "this is empty, so the gate has not seen what players get",
                 "build the game first")
        .In(path);
  }
  return files;
}

ContentReader DeclaredContent(const schema::Schema& schema) {
  const auto codecs = std::make_shared<std::map<TypeId, schema::BinaryCodec>>();
  for (const schema::AssetType& type : schema.assets) codecs->try_emplace(type.id, schema, type);
  return [codecs](Guid guid, const ByteSource& source) -> Result<std::optional<DecodedContent>> {
    const auto codec = codecs->find(guid.type());
    if (codec == codecs->end()) return std::nullopt;
    Bytes bytes;
    DB_TRY(source(AppendTo(bytes)));
    DB_ASSIGN(const Json data, codec->second.Decode(bytes));
    DecodedContent content;
    AddValue(data, content);
    return std::optional(std::move(content));
  };
}

}  // namespace databuild
