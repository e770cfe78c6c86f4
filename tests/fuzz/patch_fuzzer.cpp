// The input's first byte says what the rest is: a patch without its last digest, a recipe for a
// patch whose every digest is right, or two files to make a delta between.
#include <cstdlib>
#include <filesystem>

#include "core/platform/folder.h"
#include "formats/catalog_file.h"
#include "manifests/bundles/bundle_catalog.h"
#include "manifests/patches/patch.h"
#include "manifests/patches/patch_delta.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

enum Form : uint8_t { kFile, kRecipe, kTwoFiles, kForms };

using Files = std::map<std::string, Bytes>;

Bytes Noise(int pieces) {
  Bytes bytes;
  while (pieces-- > 0) bytes += Sha256(bytes).view();
  return bytes;
}

Bytes CatalogOf(const Files& bundles) {
  Catalog catalog;
  for (const auto& [name, bytes] : bundles) catalog[name] = EntryOf(bytes);
  return EncodeCatalog(catalog);
}

// A patch never looks inside a bundle.
const Files& BaseBundles() {
  static const Files files = {{"a.bundle", WithDigest(Noise(4))}, {"b.bundle", WithDigest("b")}};
  return files;
}

Files FolderWith(Files bundles) {
  const Bytes catalog = CatalogOf(bundles);
  bundles[kCatalogName] = catalog;
  bundles["mine.bundle"] = "in no catalog";
  return bundles;
}

// A temporary folder that holds the patch, and the folder that it is applied to.
class Scratch {
 public:
  Scratch() : root_(std::filesystem::temp_directory_path() / "databuild-fuzz-XXXXXX") {
    Require(mkdtemp(root_.data()) != nullptr, "a temporary folder can be made");
    Reset();
  }
  ~Scratch() { static_cast<void>(RemovePath(root_)); }

  /// What the folder became, or nullopt when the patch was refused.
  std::optional<Files> Apply(ByteView patch) const {
    Must(WriteFile(root_ + "/patch", patch, Durability::kLazy));
    const bool applied = ApplyPatch(root_ + "/patch", folder()).ok();
    Require(Must(ListFolder(root_)).size() == 2, "nothing is left outside the folder");
    Files files;
    for (const FolderEntry& entry : Must(ListFolder(folder())))
      files[entry.name] = Must(ReadFile(folder() + "/" + entry.name));
    if (!applied) {
      Require(files == base_, "a patch that is refused changes nothing");
      return std::nullopt;
    }
    Must(CheckListed(folder(), Must(ReadCatalog(folder()))));
    Reset();
    return files;
  }

 private:
  std::string folder() const { return root_ + "/bundles"; }
  void Reset() const {
    Must(RemovePath(folder()));
    for (const auto& [name, bytes] : base_)
      Must(WriteFile(folder() + "/" + name, bytes, Durability::kLazy));
  }

  std::string root_;
  Files base_ = FolderWith(BaseBundles());
};

Bytes Step(ByteView added, uint64_t from = 0, uint64_t count = 0) {
  return Raw(uint64_t{added.size()}, from, count).append(added);
}

struct Cooked {
  Files bundles;
  /// Without its last digest.
  Bytes patch;
};

// A recipe is files. A file is its name and its steps. A step is new bytes, and a run to copy.
Cooked Cook(Input recipe) {
  Cooked cooked;
  Files deltas;
  while (!recipe.rest().empty()) {
    const std::string name(recipe.Piece());
    const ByteView before = BaseBundles().contains(name) ? BaseBundles().at(name) : ByteView();
    Bytes after;
    Bytes delta;
    for (Input steps(recipe.Piece()); !steps.rest().empty();) {
      const ByteView added = steps.Piece();
      const auto from = steps.Number<uint64_t>();
      const auto count = steps.Number<uint64_t>();
      delta += Step(added, from, count);
      after.append(added).append(before.substr(std::min(from, before.size()), count));
    }
    cooked.bundles[name] = WithDigest(after);
    deltas[name] = cooked.bundles[name] == before ? "" : delta + Step(Sha256(after).view());
  }
  const Bytes catalog = CatalogOf(cooked.bundles);
  cooked.patch = "DBPT" +
                 Raw(uint32_t{1}, Sha256(CatalogOf(BaseBundles())), Sha256(catalog),
                     uint64_t{catalog.size()}) +
                 Step(catalog);
  for (const auto& [name, delta] : deltas) cooked.patch += delta;
  return cooked;
}

void RequireDeltaRoundTrip(ByteView before, ByteView after) {
  Bytes delta;
  Must(WriteDelta(before, after, AppendTo(delta)));
  Bytes made;
  ByteView rest = delta;
  Must(ApplyDelta(before, after.size(), rest, AppendTo(made)));
  Require(made == after && rest.empty(), "a delta gives the file that it was made for");
}

}  // namespace

bool Fuzz(ByteView bytes) {
  static const Scratch scratch;
  Input input(bytes);
  const int form = input.Number<uint8_t>() % kForms;
  if (form == kFile) return scratch.Apply(WithDigest(input.rest())).has_value();
  if (form == kTwoFiles) {
    const ByteView before = input.Piece();
    RequireDeltaRoundTrip(before, input.rest());
    return true;
  }
  const Cooked cooked = Cook(input);
  const std::optional<Files> result = scratch.Apply(WithDigest(cooked.patch));
  Require(!result || result == FolderWith(cooked.bundles), "a patch gives what it describes");
  return result.has_value();
}

std::vector<Bytes> Seeds() {
  const auto file = [](ByteView name, ByteView added, uint64_t from, uint64_t count) {
    return Sized(name) + Sized(Sized(added) + Raw(from, count));
  };
  const Bytes recipe = file("a.bundle", "new", 8, 100) + file("mind.bundle", "c", 0, 0);
  const Bytes noise = Noise(24);
  return {Raw(kFile) + Cook(Input(recipe)).patch, Raw(kRecipe) + recipe,
          Raw(kRecipe) + file("b.bundle", "", 0, 1),
          Raw(kTwoFiles) + Sized(noise) + noise.substr(400) + "new" + noise.substr(0, 400)};
}

}  // namespace databuild::fuzz
