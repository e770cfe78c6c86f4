#include "schema/binary_json.h"

#include <algorithm>
#include <charconv>

#include "core/packed_json.h"
#include "formats/structured_binary_writer.h"

namespace databuild::schema {
namespace {

using binary::Member;
using binary::Value;
using Wire = binary::Kind;

Json Number(std::string digits) {
  Json number(std::move(digits));
  number.kind = Json::Kind::kNumber;
  return number;
}

/// Straight from the digits, since going through a double could round twice.
std::optional<float> AsFloat(const Json& json) {
  float number = 0;
  const char* end = json.text.data() + json.text.size();
  if (json.is_number() && std::from_chars(json.text.data(), end, number).ec == std::errc{})
    return number;
  const std::optional<double> tiny = json.AsDouble();
  if (tiny && std::abs(*tiny) < 1) return static_cast<float>(*tiny);
  return std::nullopt;
}

/// Each method gives false when the JSON does not have the type's shape.
class JsonReader {
 public:
  explicit JsonReader(const BinaryLayout& layout) : layout_(layout), tables_(layout.tables()) {}

  bool Read(uint32_t type, const Json& json, Value& out) {
    if (ReadKind(tables_.types[type], json, out)) return true;
    if (!misfit_) misfit_ = json.at;
    return false;
  }
  Status status() const {
    if (!misfit_) return {};
    return Error(codes::kBinaryValue, "a value does not have the form of its declared type",
                 "If a derived builder changed the value, correct that builder.", *misfit_);
  }

  binary::NextElement OpenList(const Value& list, uint32_t element) {
    const Json& json = *static_cast<const Json*>(list.source);
    is_in_run_ = true;
    return [this, element, items = ItemsOf(json), members = MembersOf(json),
            value = Value()]() mutable {
      value = {};
      const Json* item = items.Next();
      const bool fits = item != nullptr ? Read(element, *item, value)
                                        : ReadEntry(tables_.types[element], *members.Next(), value);
      return fits ? &value : nullptr;
    };
  }
  std::list<Json> TakeUnpacked() { return std::move(unpacked_); }

 private:
  // For OpenList.
  static bool Defer(const Json& list, Value& out) {
    if (!HasRuns(list)) return false;
    out.bits = CountOf(list);
    out.source = &list;
    return true;
  }

  bool ReadKind(const binary::Type& type, const Json& json, Value& out) {
    if (IsInteger(type.kind) || IsFloat(type.kind)) return ReadNumber(type.kind, json, out);
    if (IsVector(type.kind)) return ReadVector(type.size, json, out);
    if (IsRecord(type.kind)) return ReadRecord(type, json, out);
    if (IsReference(type.kind)) return ReadReference(json, out);
    switch (type.kind) {
      case Wire::kBool:
        out.bits = json.boolean;
        return json.is_bool();
      case Wire::kString:
        out.bytes = json.text;
        return json.is_string();
      case Wire::kEnum:
        return AddNamed(type.first, json, out);
      case Wire::kFlags:
        for (const Json& name : ItemsOf(json)) {
          if (!AddNamed(type.first, name, out)) return false;
        }
        return json.is_array();
      case Wire::kUnion:
        return ReadUnion(type.first, json, out);
      case Wire::kOptional:
        return json.is_null() || Read(type.first, json, out.items.emplace_back());
      case Wire::kMap:
        return ReadMap(tables_.types[type.first], json, out);
      default:
        if (json.is_array() && Defer(json, out)) return true;
        out.items.reserve(json.items.size());
        for (const Json& item : json.items) {
          if (!Read(type.first, item, out.items.emplace_back())) return false;
        }
        return json.is_array();
    }
  }

  static bool ReadNumber(Wire kind, const Json& json, Value& out) {
    std::optional<uint64_t> bits;
    if (kind == Wire::kFloat32) {
      if (const auto number = AsFloat(json)) bits = std::bit_cast<uint32_t>(*number);
    } else if (kind == Wire::kFloat64) {
      if (const auto number = json.AsDouble()) bits = std::bit_cast<uint64_t>(*number);
    } else if (!IsSigned(kind)) {
      bits = json.AsUint();
    } else if (const auto number = json.AsInt()) {
      bits = static_cast<uint64_t>(*number);
    }
    out.bits = bits.value_or(0);
    return bits && Extend(kind, *bits) == *bits;
  }

  static bool ReadVector(uint32_t size, const Json& json, Value& out) {
    for (const Json& item : json.items) {
      const std::optional<float> number = AsFloat(item);
      if (!number) return false;
      AppendRaw(out.bytes, *number);
    }
    return out.bytes.size() == size;
  }

  bool ReadReference(const Json& json, Value& out) {
    if (json.is_null()) return true;
    const std::optional<Guid> guid = Guid::Parse(json.text);
    out.bits = guid.value_or(Guid{}).value;
    out.source = is_in_run_ ? &unpacked_.emplace_back(json) : &json;
    return guid.has_value();
  }

  const Member* FindMember(uint32_t declaration, std::string_view name) const {
    for (const Member& member : tables_.Members(declaration)) {
      if (member.name == name) return &member;
    }
    return nullptr;
  }

  bool AddNamed(uint32_t declaration, const Json& name, Value& out) const {
    const Member* member = FindMember(declaration, name.text);
    if (member != nullptr) out.bits |= member->value;
    return member != nullptr;
  }

  bool ReadUnion(uint32_t declaration, const Json& json, Value& out) {
    if (json.members.size() != 1) return false;
    const Member* alternative = FindMember(declaration, json.members[0].key);
    if (alternative == nullptr) return false;
    out.bits = alternative - tables_.Members(declaration).data();
    return Read(alternative->type, json.members[0].value, out.items.emplace_back());
  }

  bool ReadRecord(const binary::Type& type, const Json& json, Value& out) {
    const Json* name = type.kind == Wire::kPolymorphic ? json.Find("$type") : nullptr;
    out.bits = name ? tables_.FindVariant(type.first, binary::NameHash(name->text)) : type.first;
    if (!json.is_object() || out.bits == binary::kNone) return false;
    const auto fields = tables_.Members(out.bits);
    out.items.reserve(fields.size());
    size_t next = name ? 1 : 0;
    for (const Member& field : fields) {
      const bool in_order = next < json.members.size() && json.members[next].key == field.name;
      const Json* value = in_order ? &json.members[next++].value : json.Find(field.name);
      if (value == nullptr) value = &layout_.FieldOf(field).default_value;
      if (!Read(field.type, *value, out.items.emplace_back())) return false;
    }
    return true;
  }

  bool ReadEntry(const binary::Type& entry, const JsonMember& member, Value& out) {
    const bool numbered = IsInteger(tables_.types[entry.first].kind);
    out.items.resize(2);
    return Read(entry.first, numbered ? Number(member.key) : Json(member.key), out.items[0]) &&
           Read(entry.second, member.value, out.items[1]);
  }

  bool ReadMap(const binary::Type& entry, const Json& json, Value& out) {
    if (json.is_object() && Defer(json, out)) return true;
    for (const JsonMember& member : json.members) {
      if (!ReadEntry(entry, member, out.items.emplace_back())) return false;
    }
    return json.is_object();
  }

  const BinaryLayout& layout_;
  const binary::Layout& tables_;
  std::optional<Position> misfit_;
  /// All that is read after the first OpenList is read for one, and does not last.
  bool is_in_run_ = false;
  std::list<Json> unpacked_;
};

class JsonWriter {
 public:
  JsonWriter(const binary::Layout& layout, uint8_t sections)
      : layout_(layout), sections_(sections) {}

  Json Write(uint32_t type_index, const Value& value) {
    const binary::Type& type = layout_.types[type_index];
    if (IsSigned(type.kind)) return static_cast<int64_t>(value.bits);
    if (IsInteger(type.kind)) return value.bits;
    if (IsRecord(type.kind)) return WriteRecord(type.kind == Wire::kPolymorphic, value);
    if (IsReference(type.kind)) return value.bits == 0 ? Json() : Json(Guid{value.bits}.ToString());
    switch (type.kind) {
      case Wire::kBool:
        return value.bits != 0;
      case Wire::kFloat32:
        return WriteFloat(std::bit_cast<float>(static_cast<uint32_t>(value.bits)));
      case Wire::kFloat64:
        return WriteFloat(std::bit_cast<double>(value.bits));
      case Wire::kString:
        return value.bytes;
      case Wire::kEnum:
        return WriteEnum(type.first, value.bits);
      case Wire::kFlags:
        return WriteFlags(type.first, value.bits);
      case Wire::kUnion:
        return WriteUnion(layout_.Members(type.first)[value.bits], value.items[0]);
      case Wire::kOptional:
        return value.items.empty() ? Json() : Write(type.first, value.items[0]);
      case Wire::kMap:
        return WriteMap(layout_.types[type.first], value);
      default:
        return WriteArray(type, value);
    }
  }
  bool all_finite() const { return all_finite_; }

 private:
  template <typename T>
  Json WriteFloat(T number) {
    all_finite_ = all_finite_ && std::isfinite(number);
    char digits[32];
    return Number({digits, std::to_chars(digits, std::end(digits), number).ptr});
  }

  Json WriteEnum(uint32_t declaration, uint64_t number) const {
    for (const Member& member : layout_.Members(declaration)) {
      if (member.value == number) return member.name;
    }
    return {};
  }

  Json WriteFlags(uint32_t declaration, uint64_t bits) const {
    std::map<uint64_t, std::string_view> set;
    for (const Member& flag : layout_.Members(declaration)) {
      if (binary::HasFlag(bits, flag.value)) set.emplace(flag.value, flag.name);
    }
    Json names = Json::Array();
    for (const auto& [mask, name] : set) names.Push(name);
    return names;
  }

  Json WriteUnion(const Member& alternative, const Value& value) {
    Json object = Json::Object();
    object.Add(std::string(alternative.name), Write(alternative.type, value));
    return object;
  }

  Json WriteRecord(bool polymorphic, const Value& value) {
    Json object = Json::Object();
    if (polymorphic) object.Add("$type", layout_.declarations[value.bits].name);
    const auto fields = layout_.Members(value.bits);
    for (size_t index = 0; index < fields.size(); ++index) {
      if ((fields[index].section & ~sections_) != 0) continue;
      object.Add(std::string(fields[index].name), Write(fields[index].type, value.items[index]));
    }
    return object;
  }

  Json WriteMap(const binary::Type& entry, const Value& value) {
    Json object = Json::Object();
    for (const Value& pair : value.items) {
      object.Add(Write(entry.first, pair.items[0]).text, Write(entry.second, pair.items[1]));
    }
    return object;
  }

  /// An array, a set or a vector type.
  Json WriteArray(const binary::Type& type, const Value& value) {
    Json array = Json::Array();
    for (const Value& item : value.items) array.Push(Write(type.first, item));
    for (size_t at = 0; at < value.bytes.size(); at += sizeof(float)) {
      array.Push(WriteFloat(LoadRaw<float>(value.bytes, at)));
    }
    return array;
  }

  const binary::Layout& layout_;
  uint8_t sections_;
  bool all_finite_ = true;
};

}  // namespace

Result<Value> FromJson(const BinaryLayout& layout, uint32_t type, const Json& json) {
  JsonReader reader(layout);
  Value value;
  if (reader.Read(type, json, value)) return value;
  return reader.status().error();
}

Result<EncodedAsset> WriteBinary(const BinaryLayout& layout, const binary::Root& root,
                                 const Json& json, uint8_t sections) {
  JsonReader reader(layout);
  Value value;
  if (!reader.Read(root.type, json, value)) return reader.status().error();
  binary::Writer writer(layout.tables(), sections, [&](const Value& list, uint32_t element) {
    return reader.OpenList(list, element);
  });
  std::optional<Bytes> bytes = writer.WriteFile(root, value);
  DB_TRY(reader.status());
  if (!bytes) return PastLimit(json.at);

  EncodedAsset asset{.bytes = std::move(*bytes), .unpacked = reader.TakeUnpacked()};
  asset.references.reserve(writer.references().size());
  for (const binary::WrittenReference& written : writer.references()) {
    asset.references.push_back({Guid{written.target}, written.weak, written.offset,
                                &layout.FieldOf(*written.member),
                                static_cast<const Json*>(written.source)});
  }
  return asset;
}

Result<Json> ToJson(const binary::Layout& layout, uint32_t type, const Value& value,
                    uint8_t sections) {
  JsonWriter writer(layout, sections);
  Json json = writer.Write(type, value);
  if (writer.all_finite()) return json;
  return Error(codes::kBinaryInvalid,
               "the data holds a number that is not finite, which JSON cannot",
               "Build the asset again.");
}

Diagnostic PastLimit(Position at) {
  return Error(codes::kBinaryLimit,
               "the value nests over " + std::to_string(kMaxValueDepth) + " deep, or takes 4 GiB",
               "Split it into assets that refer to each other.", at);
}

}  // namespace databuild::schema
