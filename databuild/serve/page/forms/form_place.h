#pragma once
#include "databuild/serve/page/forms/form_source.h"

namespace databuild::serve {

/// One value of a form: what the schema says of it, what it is, and what each file wrote there.
/// It points into its FormSource.
struct FormPlace {
  static FormPlace RootOf(const FormSource& source);

  /// The keys of the places inside it, as the asset's own file has or should have them.
  std::vector<std::string> Keys() const;
  FormPlace Enter(const std::string& key) const;

  /// Without its optional. Only for a place that has a `type`.
  const schema::Type& Held() const;
  bool Is(schema::Kind kind) const { return type != nullptr && Held().kind == kind; }
  bool IsList() const { return Is(schema::Kind::kArray) || Is(schema::Kind::kSet); }
  const Json* own() const { return written[0]; }
  /// The index of the file that gave the value. Nullopt for a default.
  std::optional<size_t> Giver() const;

  const FormSource* source = nullptr;
  std::vector<std::string> path;
  /// The field that it is, or that holds it as an item or an entry.
  const schema::Field* field = nullptr;
  /// These two are null for a key that the value lacks: one that is unknown, or removed.
  const schema::Type* type = nullptr;
  const Json* value = nullptr;
  /// For each of the source's files, or null.
  std::vector<const Json*> written;
  /// In place of the value's origin, for an item of a list.
  std::optional<size_t> list_giver;
};

}  // namespace databuild::serve
