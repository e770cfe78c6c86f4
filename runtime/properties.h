// Reflection on generated structs, for editors and live tweaking. Each call copies the whole
// struct.
#pragma once
#include "runtime/property_value.h"

namespace databuild::runtime {

struct Property {
  /// Names of fields and alternatives, indexes and keys, with dots between: "loot.0.weight".
  std::string path;
  /// As in the schema: "int32", "array<string>".
  std::string_view type;
  /// These three are of the innermost field.
  std::string_view description;
  std::optional<double> min;
  std::optional<double> max;
  /// The names that an enum, flags, union or polymorphic class can be set to.
  std::vector<std::string_view> choices;
  PropertyValue value;
};

namespace reflection {

struct Node {
  const binary::Type* type;
  std::string_view type_name;
  const Member* field;
  Value* value;
};

/// What is in the brackets of "array<T>", or after the comma of "map<K, T>".
inline std::string_view ElementName(std::string_view name) {
  name = name.substr(name.starts_with("map<") ? name.find(' ') + 1 : name.find('<') + 1);
  return name.substr(0, name.size() - 1);
}

inline std::string KeyName(const Layout& layout, const binary::Type& type, const Value& key) {
  if (type.kind == Kind::kString) return key.bytes;
  if (type.kind == Kind::kEnum) return NamesOf(layout, type, key.bits);
  return IsSigned(type.kind) ? std::to_string(static_cast<int64_t>(key.bits))
                             : std::to_string(key.bits);
}

/// Calls `visit(name, child)` for each. An optional has the children of what it holds.
template <typename Visit>
void ForEachChild(const Layout& layout, const Node& node, Visit visit) {
  const binary::Type& type = *node.type;
  for (size_t index = 0; index < node.value->items.size(); ++index) {
    Value& item = node.value->items[index];
    if (IsRecord(type.kind) || type.kind == Kind::kUnion) {
      const Member& field = IsRecord(type.kind) ? layout.Members(node.value->bits)[index]
                                                : layout.Members(type.first)[node.value->bits];
      visit(field.name, Node{&layout.types[field.type], field.type_name, &field, &item});
      continue;
    }
    const binary::Type& element = layout.types[type.first];
    const Node child{&element, ElementName(node.type_name), node.field, &item};
    if (type.kind == Kind::kOptional) {
      ForEachChild(layout, child, visit);
    } else if (type.kind == Kind::kMap) {
      visit(KeyName(layout, layout.types[element.first], item.items[0]),
            Node{&layout.types[element.second], child.type_name, node.field, &item.items[1]});
    } else {
      visit(std::to_string(index), child);
    }
  }
}

inline std::vector<std::string_view> Choices(const Layout& layout, const binary::Type& type) {
  if (type.kind == Kind::kOptional) return Choices(layout, layout.types[type.first]);
  std::vector<std::string_view> names;
  if (type.kind == Kind::kPolymorphic) {
    for (uint32_t variant : layout.Numbers(layout.declarations[type.first].variants)) {
      names.push_back(layout.declarations[variant].name);
    }
  } else if (type.kind == Kind::kEnum || type.kind == Kind::kFlags || type.kind == Kind::kUnion) {
    for (const Member& member : layout.Members(type.first)) names.push_back(member.name);
  }
  return names;
}

inline void List(const Layout& layout, const Node& node, const std::string& prefix,
                 std::vector<Property>& out) {
  ForEachChild(layout, node, [&](std::string_view name, const Node& child) {
    std::string path = prefix;
    for (char letter : name) path.append(letter == '.' || letter == '\\' ? "\\" : "") += letter;
    out.push_back({path, child.type_name, child.field->description,
                   Parse<double>(child.field->range_min), Parse<double>(child.field->range_max),
                   Choices(layout, *child.type), Get(layout, *child.type, *child.value)});
    List(layout, child, path + '.', out);
  });
}

inline std::optional<Node> Find(const Layout& layout, const Node& root, std::string_view path) {
  // With a dot after every step, an empty key at the end is a step too.
  const std::string steps = std::string(path) + '.';
  std::optional<Node> found = root;
  for (std::string_view rest = steps; found && !rest.empty();) {
    const std::string step = TakeUntil('.', rest);
    const Node parent = *found;
    found.reset();
    ForEachChild(layout, parent, [&](std::string_view name, const Node& child) {
      if (name == step) found = child;
    });
  }
  return found;
}

/// A generated struct as a value that can be walked.
template <typename T>
struct Tree {
  explicit Tree(const T& object) : value(ToValue(object)) {}
  Node root() { return {&type, {}, nullptr, &value}; }

  const Layout& layout = Declared<T>::kLayout;
  binary::Type type{layout.declarations[Declared<T>::kIndex].kind, 0, Declared<T>::kIndex};
  Value value;
};

}  // namespace reflection

/// Every property at every depth, each before those inside it.
template <typename T>
std::vector<Property> ListProperties(const T& object) {
  reflection::Tree tree(object);
  std::vector<Property> properties;
  reflection::List(tree.layout, tree.root(), "", properties);
  return properties;
}

/// Nullopt when there is no such property.
template <typename T>
std::optional<PropertyValue> GetProperty(const T& object, std::string_view path) {
  reflection::Tree tree(object);
  const auto node = reflection::Find(tree.layout, tree.root(), path);
  if (!node) return std::nullopt;
  return reflection::Get(tree.layout, *node->type, *node->value);
}

/// Unless the result is kDone, `object` is unchanged. Otherwise pointers into its containers die.
template <typename T>
[[nodiscard]] SetResult SetProperty(T& object, std::string_view path, const PropertyValue& value) {
  reflection::Tree tree(object);
  const auto node = reflection::Find(tree.layout, tree.root(), path);
  if (!node) return SetResult::kNoSuchProperty;
  const SetResult result =
      reflection::Set(tree.layout, *node->type, node->field, value, *node->value);
  if (result == SetResult::kDone) object = FromValue<T>(tree.value);
  return result;
}

}  // namespace databuild::runtime
