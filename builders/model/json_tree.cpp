#include "builders/model/json_tree.h"

#include "core/text.h"

namespace databuild::model {
namespace {

template <typename Value>
std::vector<Value*> SelectIn(Value& root, std::string_view path) {
  std::vector<Value*> found = {&root};
  for (const std::string_view step : Split(path, '/')) {
    std::vector<Value*> next;
    for (Value* value : found) {
      for (auto& member : value->members) {
        if (step == "*" || step == member.key) next.push_back(&member.value);
      }
      if (step != "*") continue;
      for (Value& item : value->items) next.push_back(&item);
    }
    found = std::move(next);
  }
  return found;
}

}  // namespace

std::vector<Json*> Select(Json& root, std::string_view path) { return SelectIn(root, path); }

std::vector<const Json*> Select(const Json& root, std::string_view path) {
  return SelectIn(root, path);
}

Json& Member(Json& object, std::string_view key, Json initial) {
  for (JsonMember& member : object.members) {
    if (member.key == key) return member.value;
  }
  return object.Add(std::string(key), std::move(initial)).members.back().value;
}

void Erase(Json& object, std::string_view key) {
  std::erase_if(object.members, [&](const JsonMember& member) { return member.key == key; });
}

size_t Append(Json& object, std::string_view key, Json item) {
  return Member(object, key, Json::Array()).Push(std::move(item)).items.size() - 1;
}

}  // namespace databuild::model
