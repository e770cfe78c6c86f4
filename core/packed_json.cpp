#include "core/packed_json.h"

#include "core/wire.h"

namespace databuild {
namespace {

constexpr size_t kValueWeight = 16;
constexpr size_t kRunWeight = size_t{16} << 10;
// No vector or matrix weighs as much, so their items are always plain.
constexpr size_t kLongArrayWeight = 2048;
// A run spells the first of its keys once. Those of a class come again and again.
constexpr size_t kMostKnownKeys = 48;

// A value's first number is its kind, and these.
constexpr uint32_t kKindBits = 7;
constexpr uint32_t kTrueBit = 8;
constexpr uint32_t kOffsetBit = 16;
constexpr uint32_t kTextBit = 32;

uint64_t Zigzag(uint32_t from, uint32_t to) {
  return to >= from ? uint64_t{to - from} * 2 : uint64_t{from - to} * 2 - 1;
}

uint32_t Unzigzag(uint32_t from, uint64_t step) {
  return static_cast<uint32_t>(step % 2 == 0 ? from + step / 2 : from - (step + 1) / 2);
}

// Positions and offsets are written as changes from the value before.
class RunWriter {
 public:
  void Write(const Json& value) {
    out_.Add(static_cast<uint32_t>(value.kind) | (value.boolean ? kTrueBit : 0) |
             (value.offset != offset_ ? kOffsetBit : 0) | (value.text.empty() ? 0 : kTextBit));
    Write(value.at);
    if (value.offset != offset_) out_.Add(offset_ = value.offset);
    if (!value.text.empty()) out_.Add(value.text);
    if (value.kind == kJsonRun) out_.Add(value.length);
    if (value.is_array()) WriteAll(value.items);
    if (value.is_object()) WriteAll(value.members);
  }

  void Write(const JsonMember& member) {
    const auto known = std::ranges::find(keys_, member.key);
    if (known != keys_.end()) {
      out_.Add(static_cast<size_t>(known - keys_.begin()) + 1);
    } else {
      out_.Add(0, member.key);
      if (keys_.size() < kMostKnownKeys) keys_.emplace_back(member.key);
    }
    Write(member.at);
    Write(member.value);
  }

  const Bytes& bytes() const { return out_.bytes(); }

 private:
  void Write(Position at) {
    if (at.line == at_.line) {
      out_.Add(Zigzag(at_.column, at.column) * 2);
    } else {
      out_.Add(Zigzag(at_.line, at.line) * 2 + 1, at.column);
    }
    at_ = at;
  }

  template <typename Child>
  void WriteAll(const std::vector<Child>& children) {
    out_.Add(children.size());
    for (const Child& child : children) Write(child);
  }

  WireWriter out_;
  Position at_;
  uint32_t offset_ = 0;
  std::vector<std::string_view> keys_;
};

size_t ChildWeight(const Json& item) { return WeightOf(item); }
size_t ChildWeight(const JsonMember& member) { return member.key.size() + WeightOf(member.value); }

void SetValue(Json& item, Json value) { item = std::move(value); }
void SetValue(JsonMember& member, Json value) { member = {.value = std::move(value)}; }

template <typename Child>
size_t CountAll(const std::vector<Child>& children) {
  size_t count = 0;
  for (const Child& child : children)
    count += ValueOf(child).kind == kJsonRun ? ValueOf(child).length : 1;
  return count;
}

template <typename Child>
bool AnyIsRun(const std::vector<Child>& children) {
  return std::ranges::any_of(children,
                             [](const Child& child) { return ValueOf(child).kind == kJsonRun; });
}

}  // namespace

class JsonRunReader {
 public:
  explicit JsonRunReader(const Json& run) : in_(run.text) {}

  /// Into room of its own, which the next call uses again.
  template <typename Child>
  Child& Next() {
    auto& room = std::get<Child>(room_);
    Read(room);
    return room;
  }

 private:
  void Read(Json& value) {
    const auto tag = static_cast<uint32_t>(Number());
    value.kind = static_cast<Json::Kind>(tag & kKindBits);
    value.boolean = (tag & kTrueBit) != 0;
    value.at = ReadPosition();
    if ((tag & kOffsetBit) != 0) in_.Read(offset_);
    value.offset = offset_;
    value.text.clear();
    if ((tag & kTextBit) != 0) in_.Read(value.text);
    value.length = value.kind == kJsonRun ? static_cast<uint32_t>(Number()) : 0;
    value.items.resize(value.is_array() ? Number() : 0);
    for (Json& item : value.items) Read(item);
    value.members.resize(value.is_object() ? Number() : 0);
    for (JsonMember& member : value.members) Read(member);
  }

  void Read(JsonMember& member) {
    if (const uint64_t known = Number(); known != 0) {
      member.key = keys_[known - 1];
    } else {
      in_.Read(member.key);
      if (keys_.size() < kMostKnownKeys) keys_.push_back(member.key);
    }
    member.at = ReadPosition();
    Read(member.value);
  }

  Position ReadPosition() {
    const uint64_t step = Number();
    if (step % 2 == 0) {
      at_.column = Unzigzag(at_.column, step / 2);
    } else {
      at_.line = Unzigzag(at_.line, step / 2);
      in_.Read(at_.column);
    }
    return at_;
  }

  uint64_t Number() {
    uint64_t number = 0;
    in_.Read(number);
    return number;
  }

  WireReader in_;
  Position at_;
  uint32_t offset_ = 0;
  std::vector<std::string> keys_;
  std::tuple<Json, JsonMember> room_;
};

namespace {

template <typename Child>
void UnpackAll(std::vector<Child>& children) {
  if (!AnyIsRun(children)) return;
  std::vector<Child> plain;
  plain.reserve(CountAll(children));
  for (Child& child : children) {
    const Json& run = ValueOf(child);
    if (run.kind != kJsonRun) {
      plain.push_back(std::move(child));
      continue;
    }
    JsonRunReader reader(run);
    for (uint32_t i = 0; i < run.length; ++i) plain.push_back(std::move(reader.Next<Child>()));
  }
  children = std::move(plain);
}

}  // namespace

template <typename Child>
const Child* JsonChildren<Child>::NextOfRun() {
  if (left_ == 0) {
    const Json& run = ValueOf(*next_++);
    left_ = run.length;
    run_ = std::make_shared<JsonRunReader>(run);
  }
  --left_;
  return &run_->template Next<Child>();
}

size_t CountOf(const Json& value) { return CountAll(value.items) + CountAll(value.members); }

bool HasRuns(const Json& value) { return AnyIsRun(value.items) || AnyIsRun(value.members); }

const Json* FindMember(const Json& object, std::string_view key, Json& room) {
  if (!AnyIsRun(object.members)) return object.Find(key);
  for (const JsonMember& member : MembersOf(object)) {
    if (member.key == key) return &(room = member.value);
  }
  return nullptr;
}

std::vector<JsonMember> SuspectedRepeats(const Json& object) {
  const std::hash<std::string> hash;
  std::vector<size_t> hashes;
  hashes.reserve(CountOf(object));
  for (const JsonMember& member : MembersOf(object)) hashes.push_back(hash(member.key));
  std::ranges::sort(hashes);
  std::vector<JsonMember> suspects;
  if (std::ranges::adjacent_find(hashes) == hashes.end()) return suspects;
  for (const JsonMember& member : MembersOf(object)) {
    const auto [first, end] = std::equal_range(hashes.begin(), hashes.end(), hash(member.key));
    if (end - first > 1) suspects.push_back({member.key, member.at});
  }
  return suspects;
}

void UnpackChildren(Json& value) {
  UnpackAll(value.items);
  UnpackAll(value.members);
}

void Unpack(Json& value) {
  UnpackChildren(value);
  for (Json& item : value.items) Unpack(item);
  for (JsonMember& member : value.members) Unpack(member.value);
}

size_t WeightOf(const Json& value) {
  size_t weight = kValueWeight + value.text.size();
  for (const Json& item : value.items) weight += ChildWeight(item);
  for (const JsonMember& member : value.members) weight += ChildWeight(member);
  return weight;
}

template <typename Child>
void JsonPacker<Child>::Weigh(std::vector<Child>& list) {
  const size_t weight = ChildWeight(list.back());
  if (weight >= kRunWeight) {
    if (weight_ >= kLongArrayWeight) PackUpTo(list, list.size() - 1);
    first_ = list.size();
    weight_ = 0;
  } else if ((weight_ += weight) >= kRunWeight) {
    PackUpTo(list, list.size());
  }
}

template <typename Child>
void JsonPacker<Child>::PackRest(std::vector<Child>& list) {
  if (!has_packed_ && (std::is_same_v<Child, JsonMember> || weight_ < kLongArrayWeight)) return;
  if (first_ < list.size()) PackUpTo(list, list.size());
  list.shrink_to_fit();
}

template <typename Child>
void JsonPacker<Child>::PackUpTo(std::vector<Child>& list, size_t end) {
  RunWriter writer;
  for (size_t i = first_; i < end; ++i) writer.Write(list[i]);
  Json run(writer.bytes());
  run.kind = kJsonRun;
  run.length = static_cast<uint32_t>(end - first_);
  SetValue(list[first_++], std::move(run));
  list.erase(list.begin() + first_, list.begin() + end);
  has_packed_ = true;
  weight_ = 0;
}

template class JsonChildren<Json>;
template class JsonChildren<JsonMember>;
template class JsonPacker<Json>;
template class JsonPacker<JsonMember>;

}  // namespace databuild
