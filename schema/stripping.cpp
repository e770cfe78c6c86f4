#include "schema/stripping.h"

#include <algorithm>

namespace databuild::schema {
namespace {

// The declarations that some types lead to.
struct Reached {
  explicit Reached(const Schema& all)
      : schema(all),
        enums(all.enums.size()),
        classes(all.classes.size()),
        unions(all.unions.size()) {}

  void AddClass(uint32_t index) {
    if (classes[index]) return;
    classes[index] = true;
    const Class& declared = schema.classes[index];
    for (const Field& field : declared.fields) pending.push_back(&field);
    if (declared.base) AddClass(*declared.base);
  }

  void Add(const Type& type) {
    for (const Type& argument : type.arguments) Add(argument);
    if (type.kind == Kind::kEnum || type.kind == Kind::kFlags) enums[type.declaration] = true;
    if (type.kind == Kind::kClass) {
      AddClass(type.declaration);
      for (const uint32_t heir : schema.classes[type.declaration].descendants) AddClass(heir);
    }
    if (type.kind != Kind::kUnion || unions[type.declaration]) return;
    unions[type.declaration] = true;
    for (const Field& field : schema.unions[type.declaration].alternatives)
      pending.push_back(&field);
  }

  // Goes on through every field so far. Returns whether `wanted` accepted any.
  bool Follow(const std::function<bool(const Field&)>& wanted = nullptr) {
    bool found = false;
    while (!pending.empty()) {
      const Field& field = *pending.back();
      pending.pop_back();
      found = found || (wanted && wanted(field));
      Add(field.type);
    }
    return found;
  }

  const Schema& schema;
  std::vector<bool> enums;
  std::vector<bool> classes;
  std::vector<bool> unions;
  std::vector<const Field*> pending;
};

// Renumbers the declarations that stay.
class Pruning {
 public:
  explicit Pruning(const Reached& kept)
      : enums_(Places(kept.enums)), classes_(Places(kept.classes)), unions_(Places(kept.unions)) {}

  void Run(Schema& schema) const {
    Keep(enums_, schema.enums);
    Keep(classes_, schema.classes);
    Keep(unions_, schema.unions);
    for (Enum& declared : schema.enums) {
      for (EnumValue& value : declared.values) value.description.clear();
    }
    for (Union& declared : schema.unions) Renumber(declared.alternatives);
    for (Class& declared : schema.classes) {
      Renumber(declared.fields);
      if (declared.base) declared.base = classes_[*declared.base];
      for (uint32_t& heir : declared.descendants) heir = classes_[heir];
      std::erase(declared.descendants, kGone);
    }
    for (AssetType& asset : schema.assets) asset.root_class = classes_[asset.root_class];
  }

 private:
  static constexpr uint32_t kGone = UINT32_MAX;

  static std::vector<uint32_t> Places(const std::vector<bool>& kept) {
    std::vector<uint32_t> places;
    places.reserve(kept.size());
    uint32_t next = 0;
    for (const bool stays : kept) places.push_back(stays ? next++ : kGone);
    return places;
  }

  template <typename T>
  static void Keep(const std::vector<uint32_t>& places, std::vector<T>& all) {
    std::vector<T> kept;
    for (size_t index = 0; index < all.size(); ++index) {
      if (places[index] != kGone) kept.push_back(std::move(all[index]));
    }
    all = std::move(kept);
  }

  void Renumber(Type& type) const {
    for (Type& argument : type.arguments) Renumber(argument);
    if (type.kind == Kind::kEnum || type.kind == Kind::kFlags)
      type.declaration = enums_[type.declaration];
    if (type.kind == Kind::kClass) type.declaration = classes_[type.declaration];
    if (type.kind == Kind::kUnion) type.declaration = unions_[type.declaration];
  }

  void Renumber(std::vector<Field>& fields) const {
    for (Field& field : fields) {
      Renumber(field.type);
      field.description.clear();
    }
  }

  const std::vector<uint32_t> enums_;
  const std::vector<uint32_t> classes_;
  const std::vector<uint32_t> unions_;
};

}  // namespace

Sections SectionsFor(const Target& target, Environment environment) {
  const bool development = environment == Environment::kDevelopment;
  return {
      .editor = development, .server = target.server.value_or(development), .names = development};
}

bool Keeps(const Sections& sections, const Field& field) {
  return field.scope == Scope::kEditor   ? sections.editor
         : field.scope == Scope::kServer ? sections.server
                                         : true;
}

const AssetType* FindAssetType(const Schema& schema, TypeId type) {
  const auto found = std::ranges::find(schema.assets, type, &AssetType::id);
  return found != schema.assets.end() ? &*found : nullptr;
}

bool ReachesField(const Schema& schema, const AssetType& type,
                  const std::function<bool(const Field&)>& wanted) {
  Reached reached(schema);
  reached.Add({Kind::kClass, type.root_class});
  return reached.Follow(wanted);
}

Schema Stripped(Schema schema, const Sections& sections) {
  Reached hidden(schema);
  for (const Class& declared : schema.classes) {
    for (const Field& field : declared.fields) {
      if (!Keeps(sections, field)) hidden.Add(field.type);
    }
  }
  hidden.Follow();
  // The slot of such a field is the same whatever it holds.
  for (Class& declared : schema.classes) {
    for (size_t index = 0; index < declared.fields.size(); ++index) {
      Field& field = declared.fields[index];
      if (!Keeps(sections, field))
        field = {{.name = "stripped_field_" + std::to_string(index)}, {}, field.scope, false};
    }
  }
  Reached kept(schema);
  for (const AssetType& asset : schema.assets) kept.Add({Kind::kClass, asset.root_class});
  for (uint32_t index = 0; index < schema.enums.size(); ++index) {
    if (!hidden.enums[index]) kept.enums[index] = true;
  }
  for (uint32_t index = 0; index < schema.classes.size(); ++index) {
    if (!hidden.classes[index]) kept.AddClass(index);
  }
  for (uint32_t index = 0; index < schema.unions.size(); ++index) {
    if (!hidden.unions[index]) kept.Add({Kind::kUnion, index});
  }
  kept.Follow();
  Pruning(kept).Run(schema);
  return schema;
}

}  // namespace databuild::schema
