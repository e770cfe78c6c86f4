#include "schema/fingerprint.h"

#include <set>

#include "core/digest.h"
#include "schema/type_traits.h"

namespace databuild::schema {
namespace {

class Describer {
 public:
  explicit Describer(const Schema& schema) : schema_(schema) {}

  void AddAsset(const AssetType& asset) {
    Names(asset);
    Number(asset.id);
    List(asset.depends_on);
    List(asset.package ? std::vector{asset.package->ships, asset.package->key}
                       : std::vector<std::string>{});
    AddType(traits::RootType(asset));
    // A queue, since references between classes may run deeper than the stack.
    for (; described_ < queue_.size(); ++described_) AddDeclaration(queue_[described_]);
  }

  Fingerprint Result() const { return {Hash128(bytes_).Hex(), server_}; }

 private:
  using Declared = std::pair<Kind, uint32_t>;

  void Number(uint64_t number) { AppendRaw(bytes_, number); }
  void Text(std::string_view text) {
    Number(text.size());
    bytes_ += text;
  }
  void List(const std::vector<std::string>& texts) {
    Number(texts.size());
    for (const std::string& text : texts) Text(text);
  }
  void Names(const Declaration& declaration) {
    Text(declaration.name);
    List(declaration.former_names);
    Text(declaration.owner);
  }

  void AddType(const Type& type) {
    Number(static_cast<uint64_t>(type.kind));
    Text(type.asset);
    for (const Type& argument : type.arguments) AddType(argument);
    if (type.kind < Kind::kEnum || type.kind > Kind::kUnion) return;
    Text(type.kind == Kind::kClass   ? schema_.classes[type.declaration].name
         : type.kind == Kind::kUnion ? schema_.unions[type.declaration].name
                                     : schema_.enums[type.declaration].name);
    if (seen_.emplace(type.kind, type.declaration).second)
      queue_.emplace_back(type.kind, type.declaration);
  }

  void AddDeclaration(Declared declared) {
    if (declared.first == Kind::kClass) {
      const Class& type = schema_.classes[declared.second];
      Names(type);
      // Only the names of bases: their fields are here already, and their other heirs are not ours.
      for (auto base = type.base; base; base = schema_.classes[*base].base)
        Names(schema_.classes[*base]);
      Number(type.inherited_fields);
      AddFields(type.fields);
      Number(type.descendants.size());
      for (const uint32_t descendant : type.descendants) AddType({Kind::kClass, descendant});
    } else if (declared.first == Kind::kUnion) {
      Names(schema_.unions[declared.second]);
      AddFields(schema_.unions[declared.second].alternatives);
    } else {
      const Enum& type = schema_.enums[declared.second];
      Names(type);
      Number(type.values.size());
      for (const EnumValue& value : type.values) {
        Names(value);
        Number(value.value);
      }
    }
  }

  // Which parts of a default were declared decides whether a required field has a value.
  void AddOrigins(const Json& value) {
    bytes_ += static_cast<char>(value.offset);
    for (const Json& item : value.items) AddOrigins(item);
    for (const JsonMember& member : value.members) AddOrigins(member.value);
  }

  void AddFields(const std::vector<Field>& fields) {
    Number(fields.size());
    for (const Field& field : fields) {
      server_ = server_ || field.scope == Scope::kServer;
      Names(field);
      AddType(field.type);
      Text(WriteJson(field.default_value));
      for (const Json& item : field.default_value.items) AddOrigins(item);
      for (const JsonMember& member : field.default_value.members) AddOrigins(member.value);
      Number(static_cast<uint64_t>(field.scope) << 2 | (field.required ? 2 : 0) |
             (field.secret ? 1 : 0));
      Text(field.range_min.text);
      Text(field.range_max.text);
      Number(field.length_min.value_or(0));
      Number(field.length_max.value_or(UINT64_MAX));
      Number(field.requirements.size());
      for (const Requirement& requirement : field.requirements) {
        Text(requirement.ToString());
        Number(static_cast<uint64_t>(requirement.severity));
      }
    }
  }

  const Schema& schema_;
  Bytes bytes_;
  std::set<Declared> seen_;
  std::vector<Declared> queue_;
  size_t described_ = 0;
  bool server_ = false;
};

}  // namespace

Fingerprint TakeFingerprint(const Schema& schema, const AssetType& type, bool with_dependencies) {
  Describer describer(schema);
  describer.AddAsset(type);
  Fingerprint fingerprint = describer.Result();
  if (!with_dependencies) return fingerprint;
  for (const std::string& name : type.depends_on) {
    const auto other = std::ranges::find(schema.assets, name, &AssetType::short_name);
    if (other != schema.assets.end()) describer.AddAsset(*other);
  }
  fingerprint.hash = describer.Result().hash;
  return fingerprint;
}

}  // namespace databuild::schema
