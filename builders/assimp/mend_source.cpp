#include "builders/assimp/mend_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "builders/assimp/instanced_nodes.h"
#include "builders/assimp/newer_assimp.h"
#include "builders/model/errors.h"
#include "builders/model/scene_file.h"
#include "core/text_file.h"

namespace databuild::model {
namespace {

constexpr int kMaxRecordDepth = 64;

// Assimp makes room for what a compressed array claims before it reads any.
uint64_t ClaimedArrayBytes(ByteView values) {
  if (values.size() <= sizeof(uint32_t)) return 0;
  const uint64_t width = values[0] == 'd' || values[0] == 'l'   ? 8
                         : values[0] == 'f' || values[0] == 'i' ? 4
                                                                : 0;
  return width * LoadRaw<uint32_t>(values, 1);
}

// See IsNewerAssimp.
ByteView NameForAssimp(ByteView record) {
  if (!record.starts_with("Transform") || !IsNewerAssimp()) return record;
  return record == "Transform" ? "TransformLink" : record == "TransformLink" ? "Transform" : record;
}

Bytes RenameTextRecords(ByteView file) {
  Bytes out;
  for (size_t at = 0; (at = file.find("Transform")) != ByteView::npos;) {
    const ByteView rest = file.substr(at, 32);
    const ByteView name = rest.substr(0, std::min(rest.find(':'), std::strlen("TransformLink")));
    const bool is_record = at > 0 && std::isspace(static_cast<uint8_t>(file[at - 1])) != 0 &&
                           rest.substr(name.size()).starts_with(':');
    out.append(file.substr(0, at)).append(is_record ? NameForAssimp(name) : name);
    file.remove_prefix(at + name.size());
  }
  return out.append(file);
}

// A record is its end's offset in the file, the count and the size of its values, its name, the
// values, and then records of its own. `Word` is the type of the first three.
template <typename Word>
class BinaryMender {
 public:
  explicit BinaryMender(ByteView file) : file_(file) {}

  Result<Bytes> Run() {
    out_.reserve(file_.size());
    out_ = file_.substr(0, kFbxHeaderSize);
    size_t at = kFbxHeaderSize;
    const bool whole = CopyRecords(at, file_.size(), 0, false);
    if (array_bytes_ > kMaxModelBytes)
      return TooLarge("an FBX's arrays may hold 1 GiB in all, decoded");
    if (!whole) return Bytes(file_);
    return std::move(out_.append(file_.substr(at)));
  }

 private:
  static constexpr size_t kHeadSize = 3 * sizeof(Word) + 1;

  // Up to the record of zeros that ends a list.
  bool CopyRecords(size_t& at, size_t limit, int depth, bool of_shape) {
    size_t numbers = 0;
    bool has_normals = false;
    while (limit - at >= kHeadSize && LoadRaw<Word>(file_, at) != 0) {
      const size_t end = LoadRaw<Word>(file_, at);
      const size_t size = LoadRaw<Word>(file_, at + 2 * sizeof(Word));
      const size_t start = at + kHeadSize + static_cast<uint8_t>(file_[at + kHeadSize - 1]);
      if (end > limit || start > end || size > end - start || depth > kMaxRecordDepth) return false;
      const ByteView name = file_.substr(at + kHeadSize, start - at - kHeadSize);
      const ByteView values = file_.substr(start, size);
      array_bytes_ += ClaimedArrayBytes(values);
      if (array_bytes_ > kMaxModelBytes) return false;
      has_normals |= name == "Normals";
      if (name == "Vertices" && size > sizeof(uint32_t)) numbers = LoadRaw<uint32_t>(values, 1);
      const size_t head = out_.size();
      const ByteView renamed = NameForAssimp(name);
      out_ += file_.substr(at, kHeadSize - 1);
      out_.append(1, static_cast<char>(renamed.size())).append(renamed).append(values);
      at = start + size;
      const bool is_shape = name == "Geometry" && values.ends_with(ByteView("S\5\0\0\0Shape", 10));
      if (!CopyRecords(at, end, depth + 1, is_shape)) return false;
      out_ += file_.substr(at, end - at);
      at = end;
      StoreRaw(out_, head, static_cast<Word>(out_.size()));
    }
    if (!of_shape || has_normals) return true;
    if (out_.size() + numbers * sizeof(float) > 2 * kMaxModelBytes) return false;
    AddNormals(static_cast<uint32_t>(numbers));
    return true;
  }

  void AddNormals(uint32_t numbers) {
    constexpr ByteView kName = "Normals";
    const uint32_t size = numbers * sizeof(float);
    // An array of floats: its count, that it is not compressed, and its size.
    Bytes values = "f";
    for (const uint32_t word : {numbers, 0U, size}) AppendRaw(values, word);
    values.append(size, '\0');
    const size_t end = out_.size() + kHeadSize + kName.size() + values.size();
    for (const size_t word : {end, size_t{1}, values.size()})
      AppendRaw(out_, static_cast<Word>(word));
    out_.append(1, static_cast<char>(kName.size())).append(kName).append(values);
  }

  const ByteView file_;
  Bytes out_;
  uint64_t array_bytes_ = 0;
};

Bytes MendTextFbx(ByteView file) {
  constexpr ByteView kShape = "\"Shape\" {";
  Bytes out;
  for (size_t at = 0; (at = file.find(kShape)) != ByteView::npos;) {
    size_t end = at + kShape.size();
    for (int depth = 1; end < file.size(); ++end) {
      depth += file[end] == '{' ? 1 : file[end] == '}' ? -1 : 0;
      if (depth == 0) break;
    }
    const ByteView shape = file.substr(at, end - at);
    out += file.substr(0, end);
    file.remove_prefix(end);
    const size_t vertices = shape.find("Vertices:");
    if (vertices == ByteView::npos || shape.find("Normals:") != ByteView::npos) continue;
    const ByteView numbers = shape.substr(vertices, shape.find('}', vertices) - vertices);
    const auto commas = std::ranges::count(numbers, ',');
    out += fmt::format("Normals: *{} {{ a: 0", commas + 1);
    for (auto left = commas; left > 0; --left) out += ",0";
    out += " } ";
  }
  return out.append(file);
}

}  // namespace

Result<Bytes> MendFbx(ByteView file) {
  constexpr uint32_t kFirstWithLongOffsets = 7500;
  if (!file.starts_with(kFbxMagic))
    return IsNewerAssimp() ? MendTextFbx(RenameTextRecords(file)) : MendTextFbx(file);
  return LoadRaw<uint32_t>(file, kFbxVersionOffset) >= kFirstWithLongOffsets
             ? BinaryMender<uint64_t>(file).Run()
             : BinaryMender<uint32_t>(file).Run();
}

Result<Bytes> MendCollada(ByteView file) {
  Bytes text(file);
  if (file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF")) {
    DB_ASSIGN(text, NormalizeText(file));
  }
  const auto is_space_after_tag = [](char kept, char next) {
    return kept == '>' && (next == ' ' || next == '\t' || next == '\r' || next == '\n');
  };
  size_t size = 0;
  for (const char next : text) {
    if (size == 0 || !is_space_after_tag(text[size - 1], next)) text[size++] = next;
  }
  text.resize(size);
  DB_TRY(CheckInstancedNodes(text));
  return text;
}

}  // namespace databuild::model
