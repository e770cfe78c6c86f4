// The middle of writing a bundle: from a map of GUIDs and bytes to blocks. Small values share a
// block, and a large one has several.
#pragma once
#include "manifests/bundles/bundle_blocks.h"

namespace databuild {

struct SectionValue {
  uint64_t guid = 0;
  uint64_t size = 0;
  /// Of an asset's bytes. Null in the other sections.
  const Digest* digest = nullptr;
};

/// Any thread may call it.
using ValueSource = std::function<Status(size_t index, const ByteSink&)>;

struct SectionValues {
  bundle::Section section = bundle::Section::kData;
  /// In GUID order.
  std::vector<SectionValue> values;
  ValueSource source;
};

Status WriteSection(BlockWriter& writer, const SectionValues& values);

/// Whether both are small or both are large.
bool AreStoredAlike(uint64_t asset_size, uint64_t other_size);
/// Gives the blocks that WriteSection would, of the earlier bundle's values with some replaced.
/// Each edit is of a value that is there, and is stored as that was.
Status AmendSection(BlockWriter& writer, const EarlierBundle& earlier, const SectionValues& edits);

}  // namespace databuild
