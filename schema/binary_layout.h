// A schema as the tables that Structured Binary's readers and writers take.
#pragma once
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "formats/structured_binary_value.h"
#include "schema/schema.h"

namespace databuild::schema {

/// Fails when two names that a reader must tell apart have the same hash.
Status CheckNameHashes(const Schema& schema);

class BinaryLayout {
 public:
  /// `schema` must outlive it. Nothing else may be called unless status() is ok.
  explicit BinaryLayout(const Schema& schema);
  BinaryLayout(const BinaryLayout&) = delete;
  BinaryLayout& operator=(const BinaryLayout&) = delete;

  const Status& status() const { return status_; }
  const binary::Layout& tables() const { return tables_; }
  binary::Root RootOf(const AssetType& asset) const;

  /// Indexes in binary::Layout::declarations, where a class keeps its own.
  uint32_t EnumAt(size_t index) const { return schema_.classes.size() + index; }
  uint32_t UnionAt(size_t index) const { return EnumAt(schema_.enums.size()) + index; }
  /// Of a field or an alternative.
  const Field& FieldOf(const binary::Member& member) const {
    return *fields_[&member - members_.data()];
  }

  const std::vector<binary::Type>& types() const { return types_; }
  const std::vector<binary::Declaration>& declarations() const { return declarations_; }
  const std::vector<binary::Member>& members() const { return members_; }
  const std::vector<uint32_t>& numbers() const { return numbers_; }
  const Bytes& defaults() const { return defaults_; }

 private:
  binary::Range AddHashes(const Declaration& named);
  uint32_t Intern(binary::Kind kind, uint32_t first = 0, uint32_t second = 0);
  uint32_t AddClassType(uint32_t index);
  uint32_t AddType(const Type& type);
  void AddField(const Field& field, bool may_strip);
  void AddClass(uint32_t index);
  void AddEnum(const Enum& declared);
  void AddUnion(const Union& declared);
  uint32_t Measure(uint32_t type);
  Status AddDefaults();

  const Schema& schema_;
  Status status_;
  std::vector<binary::Type> types_;
  std::vector<binary::Declaration> declarations_;
  std::vector<binary::Member> members_;
  /// Beside `members_`; null for an enum's value.
  std::vector<const Field*> fields_;
  std::vector<uint32_t> numbers_;
  Bytes defaults_;
  std::deque<std::string> type_names_;
  std::map<std::tuple<binary::Kind, uint32_t, uint32_t>, uint32_t> interned_;
  binary::Layout tables_;
};

}  // namespace databuild::schema
