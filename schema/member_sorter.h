#pragma once
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/packed_json.h"

namespace databuild::schema {

/// Orders a set's items and a map's keys. A GUID's text sorts as its value does.
using SortKey = std::pair<uint64_t, std::string>;

/// A stable sort. When it packs, it holds packed batches and merges them.
class MemberSorter {
 public:
  using KeyOf = std::function<SortKey(const JsonMember&)>;
  /// `repeats` says that the one before had the same key.
  using Sink = std::function<void(JsonMember member, bool repeats)>;

  MemberSorter(KeyOf key_of, JsonPacking packing) : key_of_(std::move(key_of)), packing_(packing) {}

  void Add(JsonMember member);
  /// Call it once.
  void Drain(const Sink& sink);

 private:
  void DrainPending(const Sink& sink);
  void PackPending();

  const KeyOf key_of_;
  const JsonPacking packing_;
  std::vector<JsonMember> pending_;
  size_t pending_weight_ = 0;
  std::vector<std::vector<JsonMember>> batches_;
};

}  // namespace databuild::schema
