#include "repository/merge.h"

#include <algorithm>
#include <map>

#include "core/json.h"
#include "core/text.h"
#include "core/text_file.h"
#include "formats/json_edit.h"

namespace databuild::repository {
namespace {

constexpr uint64_t kLargestMerged = uint64_t{16} << 20;
// Each edit parses the file again.
constexpr uint64_t kMostBytesParsed = uint64_t{256} << 20;
constexpr size_t kMostFieldsNamed = 8;

Diagnostic Conflicting(std::string cause) { return Error(codes::kConflict, std::move(cause), ""); }

using Members = std::map<std::string_view, const Json*>;

Members MembersOf(const Json* object) {
  Members members;
  if (object == nullptr) return members;
  for (const JsonMember& member : object->members) members[member.key] = &member.value;
  return members;
}

// By meaning: `5.0` is `5`, and members have no order. Null is an absent value.
bool Same(const Json* a, const Json* b) {
  if (a == nullptr || b == nullptr) return a == b;
  if (a->kind != b->kind) return false;
  if (a->is_number()) {
    return a->AsInt() == b->AsInt() && a->AsUint() == b->AsUint() && a->AsDouble() == b->AsDouble();
  }
  return a->boolean == b->boolean && a->text == b->text &&
         std::ranges::equal(a->items, b->items,
                            [](const Json& x, const Json& y) { return Same(&x, &y); }) &&
         std::ranges::equal(MembersOf(a), MembersOf(b), [](const auto& x, const auto& y) {
           return x.first == y.first && Same(x.second, y.second);
         });
}

struct FieldMerge {
  void Visit(const Json* base, const Json* ours, const Json* theirs) {
    if (Same(base, theirs) || Same(ours, theirs)) return;
    if (ours != nullptr && theirs != nullptr && ours->is_object() && theirs->is_object() &&
        (base == nullptr || base->is_object())) {
      return VisitMembers(base, *ours, *theirs);
    }
    if (Same(base, ours)) {
      taken.emplace_back(field, theirs);
    } else if (conflicts.size() < kMostFieldsNamed) {
      conflicts.push_back(field.empty() ? "the whole file" : "'" + Join(field, ".") + "'");
    }
  }

  void VisitMembers(const Json* base, const Json& ours, const Json& theirs) {
    Members in_base = MembersOf(base);
    Members in_ours = MembersOf(&ours);
    const auto visit = [&](std::string_view key, const Json* their_value) {
      field.emplace_back(key);
      Visit(in_base[key], in_ours[key], their_value);
      field.pop_back();
      in_base.erase(key);
    };
    for (const JsonMember& member : theirs.members) visit(member.key, &member.value);
    while (!in_base.empty()) visit(in_base.begin()->first, nullptr);
  }

  std::vector<std::string> field;
  std::vector<std::pair<std::vector<std::string>, const Json*>> taken;
  std::vector<std::string> conflicts;
};

// Null when both have changed it, each in its own way.
template <typename T>
const T* Pick(const T& base, const T& ours, const T& theirs) {
  return theirs == base || theirs == ours ? &ours : ours == base ? &theirs : nullptr;
}

}  // namespace

Result<Bytes> MergeJson(ByteView base, ByteView ours, ByteView theirs) {
  const Result<Json> trees[] = {ParseJson(base), ParseJson(ours), ParseJson(theirs)};
  if (!std::ranges::all_of(trees, &Result<Json>::ok))
    return Conflicting("both changed it, and one version is not JSON");
  FieldMerge merge;
  merge.Visit(&*trees[0], &*trees[1], &*trees[2]);
  if (!merge.conflicts.empty()) return Conflicting("both changed " + Join(merge.conflicts, ", "));
  if (merge.taken.size() * ours.size() > kMostBytesParsed)
    return Conflicting("both changed it, in too many fields to merge");
  DB_ASSIGN(const std::string their_text, NormalizeText(theirs));
  Bytes merged(ours);
  for (const auto& [field, value] : merge.taken) {
    std::optional<std::string> text;
    if (value != nullptr) text = their_text.substr(value->offset, value->length);
    Result<Bytes> edited = SetJsonField(merged, field, text);
    if (!edited.ok()) return Conflicting("both changed it, and " + edited.error().cause);
    merged = *std::move(edited);
  }
  return merged;
}

Result<std::optional<Content>> MergeContent(std::string_view path,
                                            const std::optional<Content>& base,
                                            const std::optional<Content>& ours,
                                            const std::optional<Content>& theirs,
                                            const MergeFiles& files) {
  if (const auto* whole = Pick(base, ours, theirs)) return *whole;
  if (!ours || !theirs) return Conflicting("one deleted it, and the other changed it");
  if (!base) return Conflicting("both added it");
  const std::string* sidecar = Pick(base->sidecar, ours->sidecar, theirs->sidecar);
  if (sidecar == nullptr) return Conflicting("both changed its sidecar");
  Content merged{{}, *sidecar, *Pick(base->executable, ours->executable, theirs->executable)};
  if (const FileId* file = Pick(base->file, ours->file, theirs->file)) {
    merged.file = *file;
    return merged;
  }
  if (!AsciiLower(path).ends_with(".json") ||
      std::max({base->file.size, ours->file.size, theirs->file.size}) > kLargestMerged) {
    return Conflicting("both changed it");
  }
  DB_ASSIGN(const Bytes base_bytes, files.read(base->file));
  DB_ASSIGN(const Bytes our_bytes, files.read(ours->file));
  DB_ASSIGN(const Bytes their_bytes, files.read(theirs->file));
  DB_ASSIGN(const Bytes bytes, MergeJson(base_bytes, our_bytes, their_bytes));
  DB_TRY(files.write(bytes));
  merged.file = FileId::Of(bytes);
  return merged;
}

}  // namespace databuild::repository
