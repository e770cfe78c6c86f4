// A Json takes 104 bytes, and a file may have a value in every two. In a packed tree, a long list's
// children are encoded in runs, at about 4 bytes a number, and decoded one at a time. Read such a
// tree's lists through ItemsOf, MembersOf and CountOf alone; these read any other tree too.
#pragma once
#include <algorithm>
#include <memory>
#include <vector>

#include "core/json.h"

namespace databuild {

/// A child that stands for `length` of them, which its `text` encodes. Plug-ins never meet one.
inline constexpr Json::Kind kJsonRun{6};

enum class JsonPacking : uint8_t { kNone, kLongLists };

/// A smaller file is not worth the time.
inline JsonPacking PackingFor(ByteView file) {
  return file.size() < 4096 ? JsonPacking::kNone : JsonPacking::kLongLists;
}

/// As ParseJson and ParseJsonText. With kLongLists, values have no `offset` or `length`.
Result<Json> ParseJson(ByteView bytes, JsonPacking packing);
Result<Json> ParseJsonText(std::string_view text, JsonPacking packing);

inline const Json& ValueOf(const Json& item) { return item; }
inline const Json& ValueOf(const JsonMember& member) { return member.value; }

class JsonRunReader;

/// `Child` is Json or JsonMember. What it gives is valid until it gives the next.
template <typename Child>
class JsonChildren {
 public:
  struct End {};
  struct Iterator {
    const Child& operator*() const { return *child; }
    void operator++() { child = children->Next(); }
    bool operator!=(End) const { return child != nullptr; }

    JsonChildren* children;
    const Child* child;
  };

  explicit JsonChildren(const std::vector<Child>& held)
      : next_(held.data()), end_(held.data() + held.size()) {}

  /// Null at the end.
  const Child* Next() {
    if (left_ == 0 && next_ == end_) return nullptr;
    return left_ == 0 && ValueOf(*next_).kind != kJsonRun ? next_++ : NextOfRun();
  }
  Iterator begin() { return {this, Next()}; }
  End end() const { return {}; }

 private:
  const Child* NextOfRun();

  const Child* next_;
  const Child* end_;
  /// Of the run that is being read.
  uint32_t left_ = 0;
  std::shared_ptr<JsonRunReader> run_;
};

inline JsonChildren<Json> ItemsOf(const Json& value) { return JsonChildren(value.items); }
inline JsonChildren<JsonMember> MembersOf(const Json& value) { return JsonChildren(value.members); }
/// Of its items and members.
size_t CountOf(const Json& value);
/// Among its own children.
bool HasRuns(const Json& value);
/// As Json::Find. The result may lie in `room`.
const Json* FindMember(const Json& object, std::string_view key, Json& room);
/// Members of a packed object, without values. If any keys repeat, some of these do.
std::vector<JsonMember> SuspectedRepeats(const Json& object);

/// Replaces the runs among its own children.
void UnpackChildren(Json& value);
/// And among all below them.
void Unpack(Json& value);

/// Grows with the values and the text that it holds.
size_t WeightOf(const Json& value);

/// Packs a list as it is filled. A large child stays as it is, with runs of its own.
template <typename Child>
class JsonPacker {
 public:
  explicit JsonPacker(JsonPacking packing) : packs_(packing == JsonPacking::kLongLists) {}

  /// Call once each new last child is whole.
  void NoteAdded(std::vector<Child>& list) {
    if (packs_) Weigh(list);
  }
  void Finish(std::vector<Child>& list) {
    if (packs_) PackRest(list);
  }

 private:
  void Weigh(std::vector<Child>& list);
  void PackRest(std::vector<Child>& list);
  void PackUpTo(std::vector<Child>& list, size_t end);

  bool packs_;
  bool has_packed_ = false;
  /// Of the children that the next run will take.
  size_t first_ = 0;
  size_t weight_ = 0;
};

}  // namespace databuild
