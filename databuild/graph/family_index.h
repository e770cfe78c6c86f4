#pragma once
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "databuild/graph/asset.h"

namespace databuild {

/// An asset in memory.
struct AssetNode : Asset {
  static constexpr uint32_t kUnedited = ~0U;

  std::unique_ptr<AssetNode> next_in_family;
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
    Iterator& operator++() { return *this = {node->next_in_family.get()}; }
    Iterator operator++(int) { return std::exchange(*this, {node->next_in_family.get()}); }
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
  ~FamilyIndex();

  /// Nullopt when the id has never been added. Null when its family is empty.
  std::optional<AssetNode*> Find(uint32_t id) const;
  /// The link to its first member, which is valid until the next call.
  std::unique_ptr<AssetNode>& Add(uint32_t id);

 private:
  struct Slot {
    uint32_t id = 0;
    bool used = false;
    std::unique_ptr<AssetNode> first;
  };

  size_t SlotOf(uint32_t id) const;

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  size_t used_ = 0;
};

}  // namespace databuild
