#include "builders/data/find_paths.h"

#include <utility>

#include "core/packed_json.h"
#include "schema/type_traits.h"

namespace databuild {
namespace {

using schema::Kind;
using schema::Type;
namespace traits = schema::traits;

class PathFinder {
 public:
  explicit PathFinder(const schema::Schema& schema) : schema_(schema) { candidates_.reserve(8); }

  std::vector<PathUse> Run(const Type& root, const Json& value) {
    candidates_.push_back(&root);
    Walk(0, value);
    return std::move(uses_);
  }

 private:
  // The types that `value` could have are the candidates from `first` on, which this removes.
  void Walk(size_t first, const Json& value) {
    const size_t end = candidates_.size();
    if (first == end) return;
    if (value.is_string() && !value.text.empty()) NotePath(first, value);
    if (value.items.empty() && value.members.empty()) return candidates_.resize(first);
    const bool was_in_run = std::exchange(is_in_run_, is_in_run_ || HasRuns(value));
    for (const Json& item : ItemsOf(value)) {
      for (size_t i = first; i < end; ++i) {
        const Type& type = *candidates_[i];
        if (type.kind == Kind::kArray || type.kind == Kind::kSet) Offer(end, type.arguments[0]);
      }
      Walk(end, item);
    }
    Json room;
    const Json* class_name = FindMember(value, "$type", room);
    for (const JsonMember& member : MembersOf(value)) {
      for (size_t i = first; i < end; ++i)
        OfferMember(end, *candidates_[i], class_name, member.key);
      Walk(end, member.value);
    }
    is_in_run_ = was_in_run;
    candidates_.resize(first);
  }

  void Offer(size_t first, const Type& type) {
    const Type& present = type.kind == Kind::kOptional ? type.arguments[0] : type;
    for (size_t i = first; i < candidates_.size(); ++i) {
      if (Same(*candidates_[i], present)) return;
    }
    candidates_.push_back(&present);
  }

  static bool Same(const Type& a, const Type& b) {
    return a.kind == b.kind && a.declaration == b.declaration && a.asset == b.asset &&
           std::ranges::equal(a.arguments, b.arguments, Same);
  }

  void OfferField(size_t first, const std::vector<schema::Field>& fields, std::string_view key) {
    if (const schema::Field* field = traits::FindNamed(fields, key)) Offer(first, field->type);
  }

  void OfferMember(size_t first, const Type& holder, const Json* class_name, std::string_view key) {
    if (holder.kind == Kind::kMap) return Offer(first, holder.arguments[1]);
    if (holder.kind == Kind::kUnion)
      return OfferField(first, schema_.unions[holder.declaration].alternatives, key);
    if (holder.kind != Kind::kClass) return;
    if (class_name != nullptr) {
      const auto named = traits::FindInFamily(schema_, holder.declaration, class_name->text);
      if (named) OfferField(first, schema_.classes[*named].fields, key);
      return;
    }
    const schema::Class& declared = schema_.classes[holder.declaration];
    OfferField(first, declared.fields, key);
    for (const uint32_t index : declared.descendants)
      OfferField(first, schema_.classes[index].fields, key);
  }

  void NotePath(size_t first, const Json& path) {
    const bool certain = candidates_.size() == first + 1;
    std::shared_ptr<const Json> unpacked;
    for (size_t i = first; i < candidates_.size(); ++i) {
      if (!traits::IsReference(candidates_[i]->kind)) continue;
      if (is_in_run_ && !unpacked) unpacked = std::make_shared<const Json>(path);
      uses_.push_back({unpacked ? unpacked.get() : &path, candidates_[i], certain, unpacked});
    }
  }

  const schema::Schema& schema_;
  /// A stack, with a run for each value that is being walked.
  std::vector<const Type*> candidates_;
  std::vector<PathUse> uses_;
  bool is_in_run_ = false;
};

}  // namespace

std::vector<PathUse> FindPaths(const schema::Schema& schema, const schema::AssetType& type,
                               const Json& fields) {
  return PathFinder(schema).Run(traits::RootType(type), fields);
}

}  // namespace databuild
