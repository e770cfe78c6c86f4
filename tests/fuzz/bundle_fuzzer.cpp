// The input's first byte says what the rest is: a catalog or a bundle without its last digest, or
// a recipe from which Sealer makes a bundle whose every check is right.
#include <zstd.h>

#include <deque>
#include <set>

#include "formats/catalog_file.h"
#include "runtime/bundle_reader.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

using bundle::Row;
using bundle::Section;
using runtime::BundleKey;
using runtime::BundleStatus;

enum Form : uint8_t { kCatalog, kFile, kPlainRecipe, kEncryptedRecipe, kForms };

const BundleKey& Key() {
  static const auto key = BundleKey::FromSecret(Bytes(BundleKey::kSecretSize, 'k'));
  return *key;
}

Bytes Flipped(Bytes bytes, ByteView mask) {
  for (size_t at = 0; at < std::min(bytes.size(), mask.size()); ++at) bytes[at] ^= mask[at];
  return bytes;
}

// A recipe is the bits to flip in the anchor, then blocks. A block is its section, two GUIDs and
// its contents. For a page those are the number of rows, nothing, and the bits to flip in the rows.
class Sealer {
 public:
  explicit Sealer(const BundleKey* key) : key_(key) {}

  Bytes Seal(Input recipe) {
    file_ = Raw(key_ != nullptr ? bundle::Header{.encrypted = 1, .key_id = key_->id()}
                                : bundle::Header{});
    const ByteView anchor_mask = recipe.Piece();
    while (!recipe.rest().empty()) {
      const Row row{Section{recipe.Number<uint8_t>()}, recipe.Number<uint8_t>(),
                    recipe.Number<uint8_t>()};
      if (row.section == Section::kTable) {
        AddPage(row.first_guid, recipe.Piece());
      } else {
        Add(row, recipe.Piece(), 0);
      }
    }
    bundle::Anchor anchor{.blocks_end = file_.size()};
    if (!waiting_.empty()) std::tie(anchor.root, anchor.depth) = waiting_.back();
    if (key_ != nullptr)
      file_ += *MakeFiller(*key_, -(file_.size() + bundle::kTrailerSize) % bundle::kFilePadding);
    Bytes sealed = Flipped(Raw(anchor), anchor_mask);
    const bundle::Check check = *SealBlock(key_, Section::kAnchor, sealed);
    return WithDigest(file_ + sealed + Raw(check));
  }

 private:
  void Add(Row row, ByteView raw, uint64_t depth) {
    Bytes stored(ZSTD_compressBound(raw.size()), '\0');
    stored.resize(ZSTD_compress(stored.data(), stored.size(), raw.data(), raw.size(), 1));
    row.check = *SealBlock(key_, row.section, stored);
    row.raw_size = raw.size();
    row.stored_size = stored.size();
    file_ += stored;
    waiting_.emplace_back(row, depth);
  }

  void AddPage(size_t count, ByteView mask) {
    Bytes rows;
    uint64_t depth = 0;
    for (; count > 0 && !waiting_.empty(); --count, waiting_.pop_front()) {
      AppendRaw(rows, waiting_.front().first);
      depth = waiting_.front().second;
    }
    Add({Section::kTable}, Flipped(rows, mask), depth + 1);
  }

  const BundleKey* key_;
  Bytes file_;
  /// The blocks that no page lists yet, and the levels of pages in each.
  std::deque<std::pair<Row, uint64_t>> waiting_;
};

bool ReadBundle(ByteView bytes) {
  // Of exactly this size, so that ASan sees a read past the end.
  const std::vector<char> copy(bytes.begin(), bytes.end());
  runtime::BundleReader reader;
  if (reader.Add({copy.data(), copy.size()}, {&Key(), 1}) != BundleStatus::kOk) return false;
  const runtime::BundleFile& file = reader.bundles().front();
  const bool sound = file.Verify() == BundleStatus::kOk;
  std::vector<runtime::BundleEntry> entries;
  Require(file.List(entries) == BundleStatus::kOk || !sound, "a sound bundle can be listed");
  Bytes asset;
  std::set<uint64_t> listed;
  for (const runtime::BundleEntry& entry : entries) {
    const bool read = reader.Read(entry.guid, asset) == BundleStatus::kOk;
    Require((read && asset.size() == entry.size) || !sound, "a sound bundle has what it lists");
    Require(listed.insert(entry.guid).second || !sound, "a sound bundle lists an asset once");
  }
  Require(reader.Read(2, asset) == BundleStatus::kNotFound || listed.contains(2) || !sound,
          "a sound bundle has only what it lists");
  return sound;
}

bool ReadCatalog(ByteView bytes) {
  const std::optional<Catalog> catalog = DecodeCatalog(bytes);
  if (!catalog) return false;
  for (const auto& [name, entry] : *catalog)
    Require(name.find('/') == std::string::npos, "a catalog names nothing outside its folder");
  Require(EncodeCatalog(*catalog) == bytes, "a catalog has one encoding");
  return true;
}

Bytes Block(Section section, const std::map<uint8_t, Bytes>& values) {
  Bytes raw = Raw(static_cast<uint32_t>(values.size()));
  for (const auto& [guid, value] : values) raw += Raw(uint64_t{guid});
  for (const auto& [guid, value] : values) raw += Raw(static_cast<uint32_t>(value.size()));
  for (const auto& [guid, value] : values) raw += value;
  return Raw(static_cast<uint8_t>(section), values.begin()->first, values.rbegin()->first) +
         Sized(raw);
}

Bytes Page(uint8_t rows) {
  return Raw(static_cast<uint8_t>(Section::kTable), rows, uint8_t{0}) +
         Sized(Bytes(rows * sizeof(Row), '\0'));
}

}  // namespace

bool Fuzz(ByteView bytes) {
  Input input(bytes);
  const int form = input.Number<uint8_t>() % kForms;
  if (form == kCatalog) return ReadCatalog(WithDigest(input.rest()));
  if (form == kFile) return ReadBundle(WithDigest(input.rest()));
  return ReadBundle(Sealer(form == kEncryptedRecipe ? &Key() : nullptr).Seal(input));
}

std::vector<Bytes> Seeds() {
  // Asset 3 has two pieces, and a weak reference that lies across them.
  const Bytes blocks =
      Sized(Bytes(sizeof(bundle::Anchor), '\0')) + Block(Section::kData, {{1, "a"}, {3, "12345"}}) +
      Block(Section::kData, {{3, "67890"}}) +
      Block(Section::kIndex, {{1, Raw(uint64_t{1}) + "a.txt"}, {3, Raw(uint64_t{10}) + "b/c"}}) +
      Block(Section::kFixups, {{3, Raw(bundle::Fixup{1, 9})}});
  const Bytes shallow = blocks + Page(4);
  // Assets 1 and 4 are copies, of bytes whose second piece has no owner's name in it.
  const Bytes copies =
      Sized({}) +
      Block(Section::kIndex, {{1, Raw(uint64_t{4}) + "a"}, {4, Raw(uint64_t{4}) + "b"}}) +
      Block(Section::kCopies, {{1, Raw(uint64_t{2})}, {4, Raw(uint64_t{2})}}) +
      Block(Section::kShared, {{2, "12"}}) +
      Raw(static_cast<uint8_t>(Section::kShared), uint8_t{2}, uint8_t{2}) +
      Sized(Raw(uint32_t{0}) + "34") + Page(4);
  const auto without_digest = [](const Bytes& file) {
    return file.substr(0, file.size() - sizeof(Digest));
  };
  return {Raw(kCatalog) + without_digest(EncodeCatalog({{"a.bundle", {1}}, {"b.bundle", {2}}})),
          Raw(kFile) + without_digest(Sealer(nullptr).Seal(Input(shallow))),
          Raw(kPlainRecipe),
          Raw(kPlainRecipe) + shallow,
          Raw(kPlainRecipe) + blocks + Page(2) + Page(2) + Page(2),
          Raw(kPlainRecipe) + copies,
          Raw(kEncryptedRecipe) + shallow};
}

}  // namespace databuild::fuzz
