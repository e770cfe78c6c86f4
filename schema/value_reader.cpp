#include "schema/value_reader.h"

#include <fmt/core.h>

#include <map>

#include "core/text.h"
#include "schema/member_sorter.h"
#include "schema/scalar_reader.h"
#include "schema/type_traits.h"

namespace databuild::schema {
namespace {

Json ClassDefault(const Class& declared, bool polymorphic) {
  Json object = Json::Object();
  object.members.reserve(declared.fields.size() + (polymorphic ? 1 : 0));
  if (polymorphic) object.Add("$type", declared.name);
  for (const Field& field : declared.fields) object.Add(field.name, field.default_value);
  return object;
}

Json FloatsDefault(Kind kind) {
  const size_t diagonal_step = kind == Kind::kMat3 ? 4 : kind == Kind::kMat4 ? 5 : 0;
  Json floats = Json::Array();
  for (size_t i = 0; i < traits::FloatCount(kind); ++i) {
    const bool one = kind == Kind::kColor || (kind == Kind::kQuat && i == 3) ||
                     (diagonal_step != 0 && i % diagonal_step == 0);
    floats.Push(one ? 1 : 0);
  }
  return floats;
}

SortKey SortKeyOf(const Schema& schema, const Type& type, const Json& canonical) {
  constexpr uint64_t kSignBit = uint64_t{1} << 63;
  if (type.kind == Kind::kEnum) {
    const EnumValue* named =
        traits::FindNamed(schema.enums[type.declaration].values, canonical.text);
    return {static_cast<uint64_t>(named->value) ^ kSignBit, ""};
  }
  if (!traits::IsInteger(type.kind)) return {0, canonical.text};
  if (traits::LimitsOf(type.kind).min == 0) return {canonical.AsUint().value_or(0), ""};
  return {static_cast<uint64_t>(canonical.AsInt().value_or(0)) ^ kSignBit, ""};
}

Json WrittenKey(const Type& type, const std::string& text, Position at) {
  Json key(text);
  const size_t sign = text.starts_with('-') ? 1 : 0;
  if (traits::IsInteger(type.kind) && text.size() > sign &&
      text.find_first_not_of("0123456789", sign) == std::string::npos) {
    key.kind = Json::Kind::kNumber;
  }
  key.at = at;
  return key;
}

// A few bytes of `{}` can each stand for a whole class of defaults.
constexpr uint64_t kMaxListedValues = 100'000'000;

uint64_t ValuesIn(const Json& value) {
  uint64_t count = 1;
  for (const Json& item : value.items) count += ValuesIn(item);
  for (const JsonMember& member : value.members) count += ValuesIn(member.value);
  return count;
}

class Reader {
 public:
  Reader(const Schema& schema, const ValueLayer& layer, std::vector<ValueFault>& faults)
      : schema_(schema), layer_(layer), faults_(faults) {}

  void Read(const Field& field, const Type& type, const Json& written, Json& value, int depth) {
    const Status status = Dispatch(field, type, written, value, depth);
    if (!status.ok()) FailField(field, status.error(), written.at);
    value.at = written.at;
    value.offset =
        layer_.keeps_origins ? std::max(OriginOf(written), kDeclaredDefault) : layer_.origin;
  }

 private:
  void Fail(const Field& field, Diagnostic fault) {
    fault.owner = field.owner;
    if (faults_.size() < kMaxValueFaults) faults_.push_back({std::move(fault), layer_.origin});
  }

  void FailField(const Field& field, Diagnostic fault, Position at) {
    fault.cause = fmt::format("'{}' {}", field.name, fault.cause);
    if (fault.at.line == 0) fault.at = at;
    Fail(field, std::move(fault));
  }

  Status Prepare(const Type& type) const {
    if (!layer_.prepare || layer_.prepare(type)) return {};
    return Error(codes::kSchemaCycle, "has a default that cannot be made", "leave it empty");
  }

  Status Reset(const Type& type, Json& value) const {
    DB_TRY(Prepare(type));
    value = DefaultValue(schema_, type);
    return {};
  }

  // Before a list's elements are made.
  Status CountDefaults(const Type& listed, const Json& written) {
    const Type& element = listed.kind == Kind::kOptional ? listed.arguments[0] : listed;
    if (element.kind != Kind::kClass && element.kind != Kind::kUnion) return {};
    uint64_t count = CountOf(written);
    if (listed.kind == Kind::kOptional) {
      for (const Json& item : ItemsOf(written)) count -= item.is_null() ? 1 : 0;
    }
    if (count < 2) return {};
    uint64_t& each = default_sizes_[{element.kind, element.declaration}];
    if (each == 0) {
      Json sample;
      DB_TRY(Reset(element, sample));
      each = ValuesIn(sample);
    }
    if ((listed_values_ += count * each) <= kMaxListedValues) return {};
    return Error(codes::kTooLarge,
                 "takes the file past 100,000,000 values, with its items' defaults",
                 "split it into several assets, or make large fields optional");
  }

  Status Dispatch(const Field& field, const Type& type, const Json& written, Json& value,
                  int depth) {
    if (depth >= kMaxValueDepth && (written.is_array() || written.is_object())) {
      return Error(codes::kTooDeep, fmt::format("nests more than {} deep", kMaxValueDepth),
                   "flatten the data, or split it into several assets");
    }
    switch (type.kind) {
      case Kind::kClass:
        return ReadClass(field, type.declaration, written, value, depth);
      case Kind::kUnion:
        return ReadUnion(field, schema_.unions[type.declaration], written, value, depth);
      case Kind::kOptional:
        if (written.is_null()) return Reset(type, value);
        if (value.is_null()) DB_TRY(Reset(type.arguments[0], value));
        return Dispatch(field, type.arguments[0], written, value, depth);
      case Kind::kArray:
      case Kind::kSet:
        return ReadItems(field, type, written, value, depth);
      case Kind::kMap:
        return ReadMap(field, type, written, value, depth);
      case Kind::kRef:
      case Kind::kWeakRef:
        return ReadReference(type, written, value);
      default: {
        DB_ASSIGN(value, ReadScalar(schema_, type, written));
        return {};
      }
    }
  }

  Status ReadReference(const Type& type, const Json& written, Json& value) const {
    if (written.is_null()) return Reset(type, value);
    if (!written.is_string()) return WrongType("a path or null", written);
    if (written.text.empty())
      return Error(codes::kDataType, "is an empty path", "write null for none");
    DB_ASSIGN(const Guid guid, layer_.resolve(type, written.text));
    value = guid.is_null() ? Json() : Json(guid.ToString());
    return {};
  }

  Status ChangeClass(uint32_t declared, const Json& name, Json& value) const {
    if (!name.is_string())
      return Error(codes::kDataType, "has a $type that is not a string", "name a class", name.at);
    const std::optional<uint32_t> found = traits::FindInFamily(schema_, declared, name.text);
    if (!found) {
      std::vector<std::string> names;
      for (const uint32_t index : traits::Family(schema_, declared)) {
        names.push_back(schema_.classes[index].name);
      }
      return Error(
          codes::kDataClass,
          fmt::format("cannot be a '{}', which names no one kind of {}", name.text, names[0]),
          SuggestName(name.text, names), name.at);
    }
    if (&schema_.classes[*found] == &traits::ClassOf(schema_, declared, value)) return {};
    DB_TRY(Prepare({Kind::kClass, *found}));
    value = ClassDefault(schema_.classes[*found], true);
    return {};
  }

  Status ReadClass(const Field& holder, uint32_t declared, const Json& written, Json& value,
                   int depth) {
    if (!written.is_object()) return WrongType("an object", written);
    Json room;
    if (const Json* name = FindMember(written, "$type", room))
      DB_TRY(ChangeClass(declared, *name, value));
    const Class& actual = traits::ClassOf(schema_, declared, value);
    const size_t first = value.members.size() - actual.fields.size();
    for (const JsonMember& member : MembersOf(written)) {
      if (member.key == "$type" || faults_.size() >= kMaxValueFaults) continue;
      const Field* field = traits::FindNamed(actual.fields, member.key);
      if (field == nullptr) {
        Fail(holder, UnknownField(actual, member, depth));
      } else if (field->name != member.key && FindMember(written, field->name, room) != nullptr) {
        Fail(*field, Error(codes::kDuplicateKey,
                           fmt::format("'{}' is the former name of '{}', which is also given",
                                       member.key, field->name),
                           "keep one of them", member.at));
      } else {
        Json& slot = value.members[first + (field - actual.fields.data())].value;
        Read(*field, field->type, member.value, slot, depth + 1);
      }
    }
    return {};
  }

  Diagnostic UnknownField(const Class& actual, const JsonMember& member, int depth) const {
    std::vector<std::string> names = traits::NamesOf(actual.fields);
    if (member.key.starts_with('$')) names = {"$type"};
    if (member.key.starts_with('$') && depth == 0) names.insert(names.end(), {"$base", "$stage"});
    std::string fix = names.empty() ? "remove it" : SuggestName(member.key, names);
    for (const uint32_t index : actual.descendants) {
      if (traits::FindNamed(schema_.classes[index].fields, member.key) == nullptr) continue;
      fix = fmt::format(R"(add "$type": "{}", which has it)", schema_.classes[index].name);
      break;
    }
    return Error(codes::kDataField, fmt::format("{} has no field '{}'", actual.name, member.key),
                 fix, member.at);
  }

  Status ReadUnion(const Field& holder, const Union& declared, const Json& written, Json& value,
                   int depth) {
    if (!written.is_object() || CountOf(written) != 1) {
      return Error(codes::kDataType, "must be an object with one member",
                   "name it for one of: " + Join(traits::NamesOf(declared.alternatives), ", "));
    }
    JsonChildren<JsonMember> only = MembersOf(written);
    const JsonMember& member = *only.Next();
    const Field* chosen = traits::FindNamed(declared.alternatives, member.key);
    if (chosen == nullptr) {
      Fail(holder,
           Error(codes::kDataField,
                 fmt::format("{} has no alternative '{}'", declared.name, member.key),
                 SuggestName(member.key, traits::NamesOf(declared.alternatives)), member.at));
      return {};
    }
    if (value.members[0].key != chosen->name)
      value.members[0] = {chosen->name, {}, chosen->default_value};
    Read(*chosen, chosen->type, member.value, value.members[0].value, depth + 1);
    return {};
  }

  Status ReadItems(const Field& field, const Type& type, const Json& written, Json& value,
                   int depth) {
    const bool empty_braces =
        layer_.origin == kDeclaredDefault && written.is_object() && written.members.empty();
    if (!written.is_array() && !empty_braces) return WrongType("an array", written);
    const Type& element = type.arguments[0];
    DB_TRY(CountDefaults(element, written));
    value.items.clear();
    value.items.reserve(written.items.size());
    JsonPacker<Json> packer(layer_.packing);
    const auto append = [&](Json item) { packer.NoteAdded(value.Push(std::move(item)).items); };
    MemberSorter sorter(
        [&](const JsonMember& item) { return SortKeyOf(schema_, element, item.value); },
        layer_.packing);
    for (const Json& item : ItemsOf(written)) {
      if (faults_.size() >= kMaxValueFaults) break;
      if (type.kind == Kind::kSet && item.is_null()) return WrongType("a set of values", item);
      Json read;
      DB_TRY(Reset(element, read));
      Read(field, element, item, read, depth + 1);
      if (type.kind == Kind::kSet) {
        sorter.Add({.value = std::move(read)});
      } else {
        append(std::move(read));
      }
    }
    sorter.Drain([&](JsonMember item, bool repeats) {
      if (!repeats) append(std::move(item.value));
    });
    packer.Finish(value.items);
    return {};
  }

  SortKey KeyOrder(const Type& key_type, const std::string& canonical) const {
    return SortKeyOf(schema_, key_type, WrittenKey(key_type, canonical, {}));
  }

  // Entries that a base wrote stay, but a default's do not.
  std::map<SortKey, JsonMember> TakeInheritedEntries(const Type& key_type, Json& map) const {
    std::map<SortKey, JsonMember> entries;
    if (OriginOf(map) < kOwnFile) map.members.clear();
    UnpackChildren(map);
    for (JsonMember& member : map.members) {
      SortKey key = KeyOrder(key_type, member.key);
      entries.emplace(std::move(key), std::move(member));
    }
    map.members.clear();
    return entries;
  }

  Status ReadMap(const Field& field, const Type& type, const Json& written, Json& value,
                 int depth) {
    if (!written.is_object()) return WrongType("an object", written);
    const Type& key_type = type.arguments[0];
    const Type& element = type.arguments[1];
    DB_TRY(CountDefaults(element, written));
    const bool holds_null = element.kind == Kind::kOptional || traits::IsReference(element.kind);
    const auto removes = [&](const JsonMember& entry) {
      return entry.value.is_null() && !holds_null;
    };
    std::map<SortKey, JsonMember> entries = TakeInheritedEntries(key_type, value);
    MemberSorter sorter([&](const JsonMember& entry) { return KeyOrder(key_type, entry.key); },
                        layer_.packing);
    for (const JsonMember& member : MembersOf(written)) {
      if (faults_.size() >= kMaxValueFaults) break;
      Result<Json> key = ReadScalar(schema_, key_type, WrittenKey(key_type, member.key, member.at));
      if (!key.ok()) {
        Diagnostic fault = key.error();
        fault.cause = fmt::format("a key of '{}' {}", field.name, fault.cause);
        Fail(field, std::move(fault));
        continue;
      }
      JsonMember entry{key->text, member.at};
      auto inherited = entries.extract(SortKeyOf(schema_, key_type, *key));
      if (!removes(member)) {
        if (inherited) entry.value = std::move(inherited.mapped().value);
        if (!inherited) DB_TRY(Reset(element, entry.value));
        Read(field, element, member.value, entry.value, depth + 1);
      }
      sorter.Add(std::move(entry));
    }
    for (auto& entry : entries) sorter.Add(std::move(entry.second));
    JsonPacker<JsonMember> packer(layer_.packing);
    sorter.Drain([&](JsonMember entry, bool repeats) {
      if (repeats) {
        FailField(field,
                  Error(codes::kDuplicateKey, fmt::format("has the key '{}' twice", entry.key),
                        "keep one of them"),
                  entry.at);
      } else if (!removes(entry)) {
        packer.NoteAdded(value.Add(std::move(entry.key), std::move(entry.value)).members);
      }
    });
    packer.Finish(value.members);
    return {};
  }

  const Schema& schema_;
  const ValueLayer& layer_;
  std::vector<ValueFault>& faults_;
  std::map<std::pair<Kind, uint32_t>, uint64_t> default_sizes_;
  uint64_t listed_values_ = 0;
};

}  // namespace

Json DefaultValue(const Schema& schema, const Type& type) {
  if (traits::IsInteger(type.kind) || traits::IsFloat(type.kind)) return 0;
  if (traits::FloatCount(type.kind) > 0) return FloatsDefault(type.kind);
  switch (type.kind) {
    case Kind::kBool:
      return false;
    case Kind::kString:
      return "";
    case Kind::kEnum:
      return schema.enums[type.declaration].values[0].name;
    case Kind::kClass: {
      const Class& declared = schema.classes[type.declaration];
      return ClassDefault(declared, !declared.descendants.empty());
    }
    case Kind::kUnion: {
      const Field& first = schema.unions[type.declaration].alternatives[0];
      return Json::Object().Add(first.name, first.default_value);
    }
    case Kind::kFlags:
    case Kind::kArray:
    case Kind::kSet:
      return Json::Array();
    case Kind::kMap:
      return Json::Object();
    default:
      return {};
  }
}

void ReadValue(const Schema& schema, const Field& field, const Json& written,
               const ValueLayer& layer, Json& value, std::vector<ValueFault>& faults) {
  Reader(schema, layer, faults).Read(field, field.type, written, value, 0);
}

}  // namespace databuild::schema
