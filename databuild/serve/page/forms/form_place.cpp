#include "databuild/serve/page/forms/form_place.h"

#include <set>

#include "formats/json_edit.h"
#include "schema/type_traits.h"
#include "schema/value_reader.h"

namespace databuild::serve {
namespace {

// Null unless it is a class or a union.
const std::vector<schema::Field>* FieldsAt(const FormPlace& place) {
  const schema::Schema& schema = *place.source->schema;
  if (place.Is(schema::Kind::kUnion)) return &schema.unions[place.Held().declaration].alternatives;
  if (!place.Is(schema::Kind::kClass)) return nullptr;
  return &schema::traits::ClassOf(schema, place.Held().declaration, *place.value).fields;
}

// By the field's name, or by a former one.
const JsonMember* MemberFor(const Json* object, const schema::Field& field) {
  if (object == nullptr) return nullptr;
  const auto found = std::ranges::find_if(object->members, [&](const JsonMember& member) {
    return member.key == field.name || std::ranges::count(field.former_names, member.key) > 0;
  });
  return found != object->members.end() ? &*found : nullptr;
}

// A set is sorted and loses its repeats, so its items are shown as they were written.
const Json& ItemsAt(const FormPlace& list) {
  const Json* written = list.Giver() ? list.written[*list.Giver()] : nullptr;
  return written != nullptr && list.Is(schema::Kind::kSet) ? *written : *list.value;
}

}  // namespace

FormPlace FormPlace::RootOf(const FormSource& source) {
  FormPlace root{&source, {}, &source.root, &source.root.type, &source.value};
  for (const FormSource::File& file : source.files) root.written.push_back(&file.written);
  return root;
}

const schema::Type& FormPlace::Held() const {
  return type->kind == schema::Kind::kOptional ? type->arguments[0] : *type;
}

std::optional<size_t> FormPlace::Giver() const {
  if (own() != nullptr) return 0;
  if (list_giver || value == nullptr) return list_giver;
  const schema::Origin origin = schema::OriginOf(*value);
  return origin < schema::kOwnFile ? std::nullopt
                                   : std::optional<size_t>(origin - schema::kOwnFile);
}

std::vector<std::string> FormPlace::Keys() const {
  std::vector<std::string> keys;
  // What is of the wrong kind has nothing inside it to change.
  if (value == nullptr || value->is_null() || (own() != nullptr && own()->kind != value->kind))
    return keys;
  for (size_t i = 0; IsList() && i < ItemsAt(*this).items.size(); ++i)
    keys.push_back(std::to_string(i));
  const std::vector<schema::Field>* fields = FieldsAt(*this);
  for (const JsonMember& member : value->members) {
    const schema::Field* declared =
        fields != nullptr ? schema::traits::FindNamed(*fields, member.key) : nullptr;
    const JsonMember* spelled = declared != nullptr ? MemberFor(own(), *declared) : nullptr;
    keys.push_back(spelled != nullptr ? spelled->key : member.key);
  }
  if (own() == nullptr) return keys;
  const std::set<std::string> known(keys.begin(), keys.end());
  for (const JsonMember& member : own()->members) {
    if (!known.contains(member.key)) keys.push_back(member.key);
  }
  return keys;
}

FormPlace FormPlace::Enter(const std::string& key) const {
  FormPlace inner{source, path, field, nullptr, nullptr, std::vector<const Json*>(written.size())};
  inner.path.push_back(key);
  if (value == nullptr || value->is_null()) return inner;
  const std::vector<schema::Field>* fields = FieldsAt(*this);
  const schema::Field* declared =
      fields != nullptr ? schema::traits::FindNamed(*fields, key) : nullptr;
  for (size_t file = 0; file < written.size(); ++file) {
    // A list replaces those below it.
    if (written[file] == nullptr || (IsList() && file != Giver())) continue;
    inner.written[file] = FindJsonField(*written[file], {key});
    if (inner.written[file] != nullptr || declared == nullptr) continue;
    if (const JsonMember* member = MemberFor(written[file], *declared))
      inner.written[file] = &member->value;
  }
  if (declared != nullptr) {
    inner.field = declared;
    inner.value = value->Find(declared->name);
    if (inner.value != nullptr) inner.type = &declared->type;
  } else if (!Held().arguments.empty()) {
    inner.value = FindJsonField(IsList() ? ItemsAt(*this) : *value, {key});
    if (inner.value != nullptr) inner.type = &Held().arguments.back();
    if (IsList()) inner.list_giver = Giver();
  }
  return inner;
}

}  // namespace databuild::serve
