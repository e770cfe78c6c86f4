#include "schema/binary_layout.h"

#include <unordered_map>

#include "core/digest.h"
#include "formats/structured_binary_writer.h"
#include "schema/binary_json.h"

namespace databuild::schema {
namespace {

using Wire = binary::Kind;

static_assert(static_cast<int>(Kind::kString) == static_cast<int>(Wire::kString) &&
              static_cast<int>(Kind::kEnum) == static_cast<int>(Wire::kEnum) &&
              static_cast<int>(Kind::kWeakRef) == static_cast<int>(Wire::kWeakRef));
static_assert(kMaxValueDepth == binary::kMaxDepth);

constexpr uint64_t kMaxRecordSize = 1 << 30;

/// Names that one reader must tell apart.
class NameScope {
 public:
  Status Add(const Declaration& named) {
    DB_TRY(Add(named, named.name));
    for (const std::string& former : named.former_names) DB_TRY(Add(named, former));
    return {};
  }

 private:
  Status Add(const Declaration& named, const std::string& name) {
    const auto [entry, is_new] = seen_.try_emplace(binary::NameHash(name), &named, &name);
    if (is_new || entry->second.first == &named) return {};
    return Error(codes::kNameHashCollision,
                 "'" + name + "' and '" + *entry->second.second +
                     "' have the same hash, so compiled data cannot tell them apart",
                 "Rename one of them.", named.at)
        .In(named.file);
  }

  std::unordered_map<uint32_t, std::pair<const Declaration*, const std::string*>> seen_;
};

template <typename Named>
Status CheckScope(const std::vector<Named>& members) {
  NameScope scope;
  for (const Named& member : members) DB_TRY(scope.Add(member));
  return {};
}

std::string TypeName(const Schema& schema, const Type& type) {
  static constexpr const char* kNames[] = {
      "bool",   "int8",    "int16",   "int32",  "int64",  "uint8", "uint16", "uint32",
      "uint64", "float32", "float64", "string", "vec2",   "vec3",  "vec4",   "quat",
      "mat3",   "mat4",    "color",   "",       "",       "",      "",       "optional",
      "array",  "set",     "map",     "ref",    "weakref"};
  if (type.kind == Kind::kClass) return schema.classes[type.declaration].name;
  if (type.kind == Kind::kUnion) return schema.unions[type.declaration].name;
  if (type.kind == Kind::kEnum || type.kind == Kind::kFlags)
    return schema.enums[type.declaration].name;
  std::string inside = type.asset;
  for (const Type& argument : type.arguments) {
    inside += (inside.empty() ? "" : ", ") + TypeName(schema, argument);
  }
  return kNames[static_cast<size_t>(type.kind)] + (inside.empty() ? "" : "<" + inside + ">");
}

/// Covers what a file with these sections can hold, whatever else the schema declares.
class LayoutHasher {
 public:
  LayoutHasher(const binary::Layout& layout, uint8_t sections)
      : layout_(layout), sections_(sections) {}

  uint64_t Hash(uint32_t root) {
    AddType(root);
    for (size_t next = 0; next < reached_.size();) AddDeclaration(reached_[next++]);
    return Hash64(text_);
  }

 private:
  void Add(uint64_t number) { AppendRaw(text_, number); }
  void Reach(uint32_t declaration) {
    const auto [entry, is_new] = order_.try_emplace(declaration, reached_.size());
    if (is_new) reached_.push_back(declaration);
    Add(entry->second);
  }

  void AddType(uint32_t index) {
    const binary::Type& type = layout_.types[index];
    Add(static_cast<uint64_t>(type.kind));
    if (type.kind == Wire::kPolymorphic) {
      const auto variants = layout_.Numbers(layout_.declarations[type.first].variants);
      Add(variants.size());
      for (uint32_t variant : variants) Reach(variant);
    } else if (type.kind >= Wire::kEnum && type.kind <= Wire::kUnion) {
      Reach(type.first);
    } else if (type.kind != Wire::kString && !IsPlain(type.kind)) {
      AddType(type.first);
      if (type.kind == Wire::kEntry) AddType(type.second);
    }
  }

  void AddDeclaration(uint32_t index) {
    const binary::Declaration& declaration = layout_.declarations[index];
    Add(declaration.kind == Wire::kClass ? layout_.Tag(declaration) : 0);
    Add(declaration.size);
    Add(declaration.members.count);
    for (const binary::Member& member : layout_.Members(index)) {
      Add(member.section);
      if ((member.section & ~sections_) != 0) continue;
      Add(layout_.Tag(member));
      if (IsPlain(declaration.kind)) {
        Add(member.value);
      } else {
        AddType(member.type);
      }
    }
  }

  const binary::Layout& layout_;
  uint8_t sections_;
  Bytes text_;
  std::vector<uint32_t> reached_;
  std::unordered_map<uint32_t, size_t> order_;
};

}  // namespace

Status CheckNameHashes(const Schema& schema) {
  for (const Enum& declared : schema.enums) DB_TRY(CheckScope(declared.values));
  for (const Union& declared : schema.unions) DB_TRY(CheckScope(declared.alternatives));
  for (const Class& declared : schema.classes) DB_TRY(CheckScope(declared.fields));
  return CheckScope(schema.classes);
}

BinaryLayout::BinaryLayout(const Schema& schema)
    : schema_(schema), status_(CheckNameHashes(schema)) {
  if (!status_.ok()) return;
  for (uint32_t index = 0; index < schema.classes.size(); ++index) Intern(Wire::kClass, index);
  for (uint32_t index = 0; index < schema.classes.size(); ++index) AddClass(index);
  for (const Enum& declared : schema.enums) AddEnum(declared);
  for (const Union& declared : schema.unions) AddUnion(declared);
  for (const AssetType& asset : schema.assets) AddClassType(asset.root_class);
  for (uint32_t type = 0; type < types_.size(); ++type) Measure(type);
  if (!status_.ok()) return;
  tables_ = {types_.data(), declarations_.data(), members_.data(), numbers_.data()};
  status_ = AddDefaults();
  tables_.defaults = reinterpret_cast<const unsigned char*>(defaults_.data());
}

binary::Root BinaryLayout::RootOf(const AssetType& asset) const {
  const auto polymorphic = interned_.find({Wire::kPolymorphic, asset.root_class, 0});
  binary::Root root{asset.id,
                    polymorphic == interned_.end() ? asset.root_class : polymorphic->second};
  for (uint8_t sections = 0; sections <= binary::kFieldSections; ++sections) {
    root.layout_hashes[sections] = LayoutHasher(tables_, sections).Hash(root.type);
  }
  return root;
}

binary::Range BinaryLayout::AddHashes(const Declaration& named) {
  const binary::Range range{static_cast<uint32_t>(numbers_.size()),
                            static_cast<uint32_t>(1 + named.former_names.size())};
  numbers_.push_back(binary::NameHash(named.name));
  for (const std::string& former : named.former_names) numbers_.push_back(binary::NameHash(former));
  return range;
}

uint32_t BinaryLayout::Intern(Wire kind, uint32_t first, uint32_t second) {
  const auto [entry, is_new] = interned_.try_emplace({kind, first, second}, types_.size());
  if (is_new) types_.push_back({kind, SlotSize(kind), first, second});
  return entry->second;
}

uint32_t BinaryLayout::AddClassType(uint32_t index) {
  return schema_.classes[index].descendants.empty() ? index : Intern(Wire::kPolymorphic, index);
}

uint32_t BinaryLayout::AddType(const Type& type) {
  const auto kind = static_cast<Wire>(type.kind);
  if (kind == Wire::kClass) return AddClassType(type.declaration);
  if (kind == Wire::kUnion) return Intern(kind, UnionAt(type.declaration));
  if (kind == Wire::kEnum || kind == Wire::kFlags) return Intern(kind, EnumAt(type.declaration));
  if (type.arguments.empty()) return Intern(kind);
  const uint32_t first = AddType(type.arguments[0]);
  if (kind != Wire::kMap) return Intern(kind, first);
  return Intern(kind, Intern(Wire::kEntry, first, AddType(type.arguments[1])));
}

void BinaryLayout::AddField(const Field& field, bool may_strip) {
  binary::Member member{field.name, AddHashes(field), AddType(field.type)};
  if (may_strip && field.scope == Scope::kEditor) member.section = binary::kEditorSection;
  if (may_strip && field.scope == Scope::kServer) member.section = binary::kServerSection;
  member.type_name = type_names_.emplace_back(TypeName(schema_, field.type));
  member.description = field.description;
  member.range_min = field.range_min.text;
  member.range_max = field.range_max.text;
  members_.push_back(member);
  fields_.push_back(&field);
}

void BinaryLayout::AddClass(uint32_t index) {
  const Class& declared = schema_.classes[index];
  binary::Declaration record{declared.name, Wire::kClass, AddHashes(declared)};
  record.base = declared.base.value_or(binary::kNone);
  record.members = {static_cast<uint32_t>(members_.size()),
                    static_cast<uint32_t>(declared.fields.size())};
  record.variants = {static_cast<uint32_t>(numbers_.size()),
                     static_cast<uint32_t>(1 + declared.descendants.size())};
  numbers_.push_back(index);
  numbers_.insert(numbers_.end(), declared.descendants.begin(), declared.descendants.end());
  declarations_.push_back(record);
  for (const Field& field : declared.fields) AddField(field, true);
}

void BinaryLayout::AddEnum(const Enum& declared) {
  declarations_.push_back(
      {declared.name,
       declared.is_flags ? Wire::kFlags : Wire::kEnum,
       {},
       {static_cast<uint32_t>(members_.size()), static_cast<uint32_t>(declared.values.size())}});
  for (const EnumValue& value : declared.values) {
    members_.push_back({.name = value.name,
                        .hashes = AddHashes(value),
                        .value = static_cast<uint64_t>(value.value)});
    fields_.push_back(nullptr);
  }
}

void BinaryLayout::AddUnion(const Union& declared) {
  declarations_.push_back({declared.name,
                           Wire::kUnion,
                           {},
                           {static_cast<uint32_t>(members_.size()),
                            static_cast<uint32_t>(declared.alternatives.size())}});
  for (const Field& alternative : declared.alternatives) AddField(alternative, false);
}

uint32_t BinaryLayout::Measure(uint32_t index) {
  binary::Type& type = types_[index];
  if (type.size != 0) return type.size;
  if (type.kind == Wire::kEntry) return type.size = Measure(type.first) + Measure(type.second);
  binary::Declaration& record = declarations_[type.first];
  uint64_t size = 0;
  for (binary::Member& field :
       std::span(members_).subspan(record.members.first, record.members.count)) {
    field.offset = static_cast<uint32_t>(size);
    size += field.section != 0 ? binary::kOffsetSize : Measure(field.type);
  }
  if (size > kMaxRecordSize && status_.ok()) {
    const Class& declared = schema_.classes[type.first];
    status_ = Error(codes::kBinaryLimit, "class '" + declared.name + "' takes over 1 GiB",
                    "Make some of its fields optional.", declared.at)
                  .In(declared.file);
  }
  // With no empty records, a list's count is bounded by the size of its file.
  return type.size = record.size = std::clamp<uint64_t>(size, 1, kMaxRecordSize);
}

Status BinaryLayout::AddDefaults() {
  std::unordered_map<Bytes, uint32_t> places;
  for (binary::Member& member : members_) {
    const Field* field = fields_[&member - members_.data()];
    if (field == nullptr) continue;
    const Result<binary::Value> value = FromJson(*this, member.type, field->default_value);
    if (!value.ok()) return value.error().In(field->file);
    const auto bytes =
        binary::Writer(tables_, binary::kFieldSections).WriteBare(member.type, *value);
    if (!bytes) return PastLimit(field->at).In(field->file);
    const auto [place, is_new] = places.try_emplace(*bytes, defaults_.size());
    if (is_new) defaults_ += *bytes;
    member.default_at = place->second;
  }
  return {};
}

}  // namespace databuild::schema
