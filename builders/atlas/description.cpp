#include "builders/atlas/description.h"

#include <algorithm>

#include "builders/rename_index.h"
#include "core/text_file.h"

namespace databuild {

Result<TableReader> ReadPageOptions(const Json& root, std::string_view what, PageOptions& options) {
  constexpr int64_t kSmallestPage = 16;
  constexpr int64_t kLargestPage = 8192;
  constexpr int64_t kMostPadding = 32;
  if (!root.is_object()) return WrongKind(what, root, "an object");
  DB_ASSIGN(TableReader reader, TableReader::Of(root, what));
  int64_t max_size = options.max_size;
  int64_t padding = options.padding;
  DB_TRY(reader.Read("max_size", max_size, kSmallestPage, kLargestPage));
  DB_TRY(reader.Read("padding", padding, 0, kMostPadding));
  reader.Take("$schema");
  options.max_size = static_cast<uint32_t>(max_size);
  options.padding = static_cast<uint32_t>(padding);
  return reader;
}

Result<Bytes> RenameStrings(ByteView bytes, const std::vector<Json>& names,
                            const std::vector<Rename>& renames) {
  const RenameIndex index(renames);
  std::vector<TextEdit> edits;
  for (const Json& name : names) {
    const Rename* rename = index.Find(name.text);
    if (rename != nullptr) edits.push_back({name.offset, name.length, WriteJson(rename->to)});
  }
  return EditText(bytes, std::move(edits));
}

}  // namespace databuild
