// One bundle. Games use runtime/bundle_reader.h, which reads several as one.
#pragma once
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "runtime/bundle_key.h"

namespace databuild::runtime {

enum class BundleStatus : uint8_t {
  kOk,
  kNotABundle,
  kOtherVersion,
  kDamaged,
  /// It is encrypted, and none of the keys is its own.
  kLocked,
  kNotFound,
  /// A callback returned false.
  kStopped,
};

struct BundleEntry {
  uint64_t guid = 0;
  uint64_t size = 0;
  std::string path;
};

/// Returns false to stop. The bytes last until it returns.
using PieceSink = std::function<bool(std::string_view)>;

/// Safe on any bytes, which must outlive it. Each block is checked when it is read. Threads may
/// share one that is open.
class BundleFile {
 public:
  /// Whether the digest that ends a bundle is that of the rest. Needs no key.
  static bool DigestMatches(std::string_view bytes);

  /// Reads the table of blocks, and nothing else. After a failure the bundle is empty.
  [[nodiscard]] BundleStatus Open(std::string_view bytes, std::span<const BundleKey> keys);

  bool encrypted() const { return key_.has_value(); }
  const bundle::Sha& stamp() const { return anchor_.stamp; }

  /// In pieces of 64 KiB at most. No weak reference is put back.
  [[nodiscard]] BundleStatus Stream(uint64_t guid, const PieceSink& sink) const;
  /// Appends, in GUID order.
  [[nodiscard]] BundleStatus List(std::vector<BundleEntry>& entries) const;
  /// Those that List gives. One may come more than once.
  [[nodiscard]] BundleStatus ForEachGuid(const std::function<void(uint64_t)>& visit) const;
  [[nodiscard]] BundleStatus ForEachFixup(
      const std::function<void(uint64_t holder, bundle::Fixup)>& visit) const;
  /// Checks every byte, and that the index agrees with the data.
  [[nodiscard]] BundleStatus Verify() const;

 private:
  struct Block {
    bundle::Row row;
    uint64_t offset = 0;
  };
  using Sizes = std::map<uint64_t, uint64_t>;
  using PieceVisitor = std::function<BundleStatus(uint64_t guid, std::string_view piece)>;

  const BundleKey* key() const { return key_ ? &*key_ : nullptr; }
  bool ReadAnchor();
  bool ReadTable();
  bool ReadBlock(const Block& block, std::string& raw) const;
  BundleStatus VisitBlock(const Block& block, const PieceVisitor& visit) const;
  BundleStatus VisitSection(bundle::Section section, const PieceVisitor& visit) const;
  BundleStatus StreamValue(bundle::Section section, uint64_t guid, const PieceSink& sink) const;
  BundleStatus MeasureSection(bundle::Section section, Sizes& sizes) const;

  std::string_view bytes_;
  std::optional<BundleKey> key_;
  bundle::Anchor anchor_;
  /// In order of section and GUID.
  std::vector<Block> blocks_;
};

}  // namespace databuild::runtime
