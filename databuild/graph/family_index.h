#pragma once
#include <optional>
#include <utility>
#include <vector>

#include "databuild/graph/asset.h"

namespace databuild {

/// An asset in memory.
struct AssetNode : Asset {
  static constexpr uint32_t kUnedited = ~0U;

  AssetNode* next_in_family = nullptr;
  /// Its place among the table's edits.
  uint32_t edit = kUnedited;
};

/// An asset and its specializations, in key order. Valid until the family next changes.
class Family {
 public:
  struct Iterator {
    using value_type = const Asset*;
    using difference_type = ptrdiff_t;

    const AssetNode* node = nullptr;

    const Asset* operator*() const { return node; }
    Iterator& operator++() { return *this = {node->next_in_family}; }
    Iterator operator++(int) { return std::exchange(*this, {node->next_in_family}); }
    bool operator==(const Iterator&) const = default;
  };

  explicit Family(const AssetNode* first) : first_(first) {}

  Iterator begin() const { return {first_}; }
  static Iterator end() { return {nullptr}; }
  bool empty() const { return first_ == nullptr; }
  const Asset* front() const { return first_; }

 private:
  const AssetNode* first_;
};

/// Families by id, in one array: resolving a name is mostly waiting for memory.
class FamilyIndex {
 public:
  FamilyIndex() = default;
  FamilyIndex(const FamilyIndex&) = delete;
  FamilyIndex& operator=(const FamilyIndex&) = delete;
  ~FamilyIndex() { Clear(); }

  void Clear();
  /// Nullopt when the id has never been added. Null when its family is empty.
  std::optional<AssetNode*> Find(uint32_t id) const;
  /// The link to its first member, which is valid until the next call.
  AssetNode*& Add(uint32_t id);
  /// An empty node, which keeps its address until it is given back or all is cleared.
  AssetNode* NewNode();
  void GiveBack(AssetNode* node);

 private:
  static constexpr size_t kFewestSlots = 64;

  struct Slot {
    uint32_t id = 0;
    bool used = false;
    AssetNode* first = nullptr;
  };

  size_t SlotOf(uint32_t id) const;

  std::vector<Slot> slots_ = std::vector<Slot>(kFewestSlots);
  size_t used_ = 0;
  /// None grows past its capacity. The allocator would round each lone node up by a ninth, and it
  /// gives only large blocks back to the system.
  std::vector<std::vector<AssetNode>> blocks_;
  std::vector<AssetNode*> spare_;
};

}  // namespace databuild
