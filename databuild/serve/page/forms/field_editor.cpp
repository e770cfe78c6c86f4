#include "databuild/serve/page/forms/field_editor.h"

#include "core/text.h"
#include "core/text_file.h"
#include "databuild/serve/page/forms/edit_check.h"
#include "databuild/serve/page/forms/form_rows.h"
#include "formats/json_edit.h"
#include "schema/stripping.h"
#include "schema/type_traits.h"

namespace databuild::serve {
namespace {

using FieldKeys = std::vector<std::string>;

Result<FormSource> ReadEditable(LiveBuild& build, const std::string& path) {
  const std::shared_ptr<const LiveProject> live = build.project();
  if (!FieldEditor::Takes(*live, path)) {
    return Error(codes::kBadPath, "this is not a structured asset",
                 "name its JSON file, from the assets folder")
        .In(path);
  }
  DB_TRY(EditHistory::OnDisk(*live, path));
  return ReadFormSource(build, path);
}

// A list replaces an inherited one, and a map a default one. So one that is to be changed in part
// is first copied into the file.
Result<Bytes> WithOwnCopy(const FormSource& source, const FieldKeys& holder) {
  FormPlace place = FormPlace::RootOf(source);
  for (const std::string& key : holder) {
    place = place.Enter(key);
    const std::optional<size_t> giver = place.Giver();
    if (giver == 0U || !(place.IsList() || (place.Is(schema::Kind::kMap) && !giver))) continue;
    const Json* written = giver ? place.written[*giver] : nullptr;
    if (written == nullptr) return SetJsonField(source.bytes, place.path, WriteJson(*place.value));
    const std::string& text = source.files[*giver].text;
    return SetJsonField(
        source.bytes, place.path,
        text.empty() ? WriteJson(*written) : text.substr(written->offset, written->length));
  }
  return source.bytes;
}

FormPlace PlaceAt(const FormSource& source, const FieldKeys& field) {
  FormPlace place = FormPlace::RootOf(source);
  for (const std::string& key : field) place = place.Enter(key);
  return place;
}

FieldKeys HolderOf(const FieldKeys& field) { return {field.begin(), field.end() - 1}; }

// Without the fields of the object's present class that the class `name` lacks.
Result<Bytes> WithoutFieldsOfOldClass(Bytes file, const FormPlace& object, const Json& name) {
  DB_ASSIGN(const Json root, ParseJson(file));
  const Json* own = FindJsonField(root, object.path);
  if (!object.Is(schema::Kind::kClass) || own == nullptr) return file;
  const schema::Schema& schema = *object.source->schema;
  const auto chosen = schema::traits::FindInFamily(schema, object.Held().declaration, name.text);
  for (const JsonMember& member : own->members) {
    const FormPlace old = object.Enter(member.key);
    if (!chosen || old.type == nullptr ||
        schema::traits::FindNamed(schema.classes[*chosen].fields, member.key) != nullptr)
      continue;
    DB_ASSIGN(file, SetJsonField(file, old.path, std::nullopt));
  }
  return file;
}

// True for a class's field in which `{}` says the same as nothing does.
bool IsNeedlessWhenEmpty(const FormPlace& place) {
  if (place.path.empty() || place.type == nullptr || place.field->required ||
      !PlaceAt(*place.source, HolderOf(place.path)).Is(schema::Kind::kClass))
    return false;
  return place.type->kind == schema::Kind::kClass ||
         (place.type->kind == schema::Kind::kMap && place.field->default_value.members.empty());
}

// And without the objects around it that then say nothing.
Result<Bytes> WithoutField(const FormSource& source, ByteView file, const FieldKeys& field) {
  DB_ASSIGN(Bytes edited, SetJsonField(file, field, std::nullopt));
  const FormPlace holder = PlaceAt(source, HolderOf(field));
  if (!IsNeedlessWhenEmpty(holder)) return edited;
  DB_ASSIGN(const Json root, ParseJson(edited));
  DB_ASSIGN(const std::string text, NormalizeText(edited));
  const Json* left = FindJsonField(root, holder.path);
  const bool is_empty = left != nullptr && left->is_object() &&
                        text[text.find_first_not_of(" \t\n", left->offset + 1)] == '}';
  return is_empty ? WithoutField(source, edited, holder.path) : edited;
}

Result<Bytes> ApplyEdit(const FormSource& source, const Json& request, FieldKeys field,
                        EditMade& made) {
  const Json* json = request.Find("json");
  const bool in_list = request["append"].boolean || request["swap"].is_array();
  DB_ASSIGN(Bytes file, WithOwnCopy(source, in_list ? field : HolderOf(field)));
  made.is_blank = request["blank"].boolean;
  if (const std::vector<Json>& swap = request["swap"].items; swap.size() == 2) {
    return SwapJsonItems(file, field, swap[0].AsUint().value_or(SIZE_MAX),
                         swap[1].AsUint().value_or(SIZE_MAX));
  }
  const bool is_new = PlaceAt(source, field).type == nullptr;
  if (request["new_key"].boolean && !is_new)
    return Error(codes::kDuplicateKey, "it has the key '" + field.back() + "'", "choose another");
  made.resizes = in_list || json == nullptr || is_new;
  if (json == nullptr) return WithoutField(source, file, field);
  made.field = field;
  if (in_list) {
    made.field->push_back(std::to_string(PlaceAt(source, field).Keys().size()));
    return AppendJsonItem(file, field, json->text);
  }
  if (field.back() == "$type") {
    DB_ASSIGN(const Json name, ParseJson(json->text));
    if (!source.hides_faults) made.field = HolderOf(field);
    made.is_blank = true;
    DB_ASSIGN(file,
              WithoutFieldsOfOldClass(std::move(file), PlaceAt(source, HolderOf(field)), name));
  }
  return SetJsonField(file, field, json->text);
}

}  // namespace

bool FieldEditor::Takes(const LiveProject& live, const std::string& path) {
  if (!AsciiLower(path).ends_with(".json")) return false;
  const Classifier& classifier = live.open->classifier();
  const TypeId type = classifier.Classify(path, classifier.Identify(path), "").type;
  return type == kMaterialType || type == kPackageType ||
         schema::FindAssetType(live.open->schema(), type) != nullptr;
}

Result<Json> FieldEditor::Read(LiveBuild& build, const std::string& path, const Json& at,
                               size_t skip) {
  DB_ASSIGN(const FormSource source, ReadEditable(build, path));
  FormPlace top = FormPlace::RootOf(source);
  for (const Json& key : at.items) {
    FormPlace inner = top.Enter(key.text);
    if (inner.Keys().empty()) break;
    top = std::move(inner);
  }
  return Json::Object().Add("digest", Sha256(source.bytes).Hex()).Add("top", RowsOf(top, skip));
}

Result<Json> FieldEditor::Set(LiveBuild& build, EditHistory& history, const Json& request) {
  const std::string& path = request["path"].text;
  DB_ASSIGN(const FormSource before, ReadEditable(build, path));
  DB_TRY(EditHistory::CheckFresh(request, path, before.bytes));
  FieldKeys field;
  for (const Json& key : request["field"].items) field.push_back(key.text);
  if (field.empty()) return Error(codes::kUsage, "an edit needs a `field`", "give its keys");
  EditMade made;
  DB_ASSIGN(const Bytes draft, ApplyEdit(before, request, std::move(field), made));
  DB_ASSIGN(const FormSource after, ReadFormSource(build, path, &draft));
  DB_TRY(CheckEdit(before, after, made));
  return history.Write(*before.live, path, before.bytes, draft);
}

}  // namespace databuild::serve
