#include "schema/msgpack.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.h"

namespace databuild::schema {
namespace {

using Foreign = nlohmann::ordered_json;

// The methods' names are those that nlohmann's SAX interface calls.
class TreeBuilder {
 public:
  explicit TreeBuilder(JsonPacking packing) : packing_(packing) {}

  bool null() { return Put({}); }
  bool boolean(bool value) { return Put(value); }
  bool number_integer(int64_t value) { return Put(value); }
  bool number_unsigned(uint64_t value) { return Put(value); }
  bool number_float(double value, const std::string&) {
    if (!std::isfinite(value)) return Refuse("a number is infinite or NaN", "use a finite one");
    Json number(value);
    // So that it is written back as a float.
    if (number.text.find_first_of(".e") == std::string::npos) number.text += ".0";
    return Put(std::move(number));
  }
  bool string(std::string& value) { return CheckText(value) && Put(std::move(value)); }
  bool binary(Foreign::binary_t&) {
    return Refuse("bin and ext values have no meaning here", "write text as str");
  }
  bool key(std::string& name) {
    if (!CheckText(name)) return false;
    open_.back().value.Add(std::move(name), {});
    return true;
  }
  bool start_object(size_t) { return Open(Json::Object()); }
  bool start_array(size_t) { return Open(Json::Array()); }
  bool end_object() { return CheckKeys() && Close(); }
  bool end_array() { return Close(); }
  bool parse_error(size_t offset, const std::string&, const Foreign::exception&) {
    return Refuse(fmt::format("the MessagePack is damaged or cut short at byte {}", offset),
                  "write one whole value, with strings as its keys");
  }

  Result<Json> Take() {
    DB_TRY(status_);
    return std::move(root_);
  }

 private:
  struct Container {
    Json value;
    JsonPacker<Json> items;
    JsonPacker<JsonMember> members;
  };

  bool Refuse(std::string cause, std::string fix, const char* code = codes::kMsgpackSyntax) {
    status_ = Error(code, std::move(cause), std::move(fix));
    return false;
  }

  bool CheckText(const std::string& text) {
    return FindInvalidUtf8(text) == std::string::npos ||
           Refuse("a string is not UTF-8", "write it as UTF-8");
  }

  bool CheckKeys() {
    std::vector<std::string_view> keys;
    const Json& object = open_.back().value;
    const bool is_packed = HasRuns(object);
    const std::vector<JsonMember> suspects =
        is_packed ? SuspectedRepeats(object) : std::vector<JsonMember>();
    keys.reserve(object.members.size());
    for (const JsonMember& member : is_packed ? suspects : object.members)
      keys.emplace_back(member.key);
    std::ranges::sort(keys);
    const auto twice = std::ranges::adjacent_find(keys);
    return twice == keys.end() || Refuse(fmt::format("duplicate key '{}'", *twice),
                                         "keep one of them", codes::kDuplicateKey);
  }

  bool Put(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Container& open = open_.back(); open.value.is_array()) {
      open.items.NoteAdded(open.value.Push(std::move(value)).items);
    } else {
      open.value.members.back().value = std::move(value);
      open.members.NoteAdded(open.value.members);
    }
    return true;
  }

  bool Open(Json container) {
    open_.push_back(
        {std::move(container), JsonPacker<Json>(packing_), JsonPacker<JsonMember>(packing_)});
    return open_.size() <= kMaxJsonDepth ||
           Refuse(fmt::format("values nest more than {} deep", kMaxJsonDepth),
                  "flatten the data, or split it into several assets", codes::kTooDeep);
  }

  bool Close() {
    Json finished = std::move(open_.back().value);
    open_.back().items.Finish(finished.items);
    open_.back().members.Finish(finished.members);
    open_.pop_back();
    return Put(std::move(finished));
  }

  const JsonPacking packing_;
  std::vector<Container> open_;
  Json root_;
  Status status_;
};

Foreign ToForeign(const Json& value) {
  if (value.is_bool()) return value.boolean;
  if (value.is_string()) return value.text;
  if (value.is_number()) {
    const bool whole = value.text.find_first_of(".eE") == std::string::npos && value.text != "-0";
    if (const auto number = value.AsUint(); whole && number) return *number;
    if (const auto number = value.AsInt(); whole && number) return *number;
    return value.AsDouble().value_or(0);
  }
  if (value.is_null()) return nullptr;
  Foreign container = value.is_array() ? Foreign::array() : Foreign::object();
  for (const Json& item : value.items) container.push_back(ToForeign(item));
  if (value.is_array()) return container;
  // Appending skips the map's linear search for each key.
  auto& members = container.get_ref<Foreign::object_t&>();
  members.reserve(value.members.size());
  for (const JsonMember& member : value.members)
    members.emplace_back(member.key, ToForeign(member.value));
  return container;
}

}  // namespace

Result<Json> ParseMsgpack(ByteView bytes, JsonPacking packing) {
  if (bytes.size() > kMaxMsgpackBytes) {
    return Error(codes::kTooLarge, "a MessagePack file may be 64 MiB at most",
                 "split it into several assets");
  }
  TreeBuilder builder(packing);
  Foreign::sax_parse(bytes.begin(), bytes.end(), &builder, Foreign::input_format_t::msgpack);
  return builder.Take();
}

Bytes WriteMsgpack(const Json& value) {
  Bytes bytes;
  Foreign::to_msgpack(ToForeign(value), bytes);
  return bytes;
}

}  // namespace databuild::schema
