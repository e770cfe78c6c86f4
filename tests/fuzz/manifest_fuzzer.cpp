// The input is a manifest's root, or a shard.
#include "formats/manifest.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

template <typename Decode, typename Encode>
bool RoundTrip(ByteView input, Decode decode, Encode encode) {
  constexpr size_t kHeaderSize = 8;
  const auto value = decode(input);
  if (!value.ok()) return false;
  const Bytes encoded = encode(*value);
  Require(input.starts_with(encoded.substr(0, kHeaderSize)), "only our own version is read");
  // A varint may be written longer than it need be, so the bytes can differ once.
  Require(encoded.size() <= input.size(), "nothing is read that was not written");
  Require(encode(Must(decode(encoded))) == encoded, "what is written reads back the same");
  return true;
}

}  // namespace

bool Fuzz(ByteView input) {
  return RoundTrip(input, DecodeManifestRoot, EncodeManifestRoot) ||
         RoundTrip(input, DecodeManifestShard, EncodeManifestShard);
}

std::vector<Bytes> Seeds() {
  const ManifestType textures{2, "Texture", "ktx2", {{0, 3, 1, Sha256("a")}, {1U << 28, 1}}};
  const ManifestEntry sword{.guid = Guid::Make(0x100, 7),
                            .path = "sword.item.json",
                            .source = "sword@de.item.json",
                            .size = 300,
                            .digest = Sha256("b"),
                            .references = {{Guid::Make(2, 1)}, {Guid::Make(2, 9), true, 24}},
                            .secrets = {"Excalibur"},
                            .package = PackageTerms{"2030-01-01", "winter"}};
  return {EncodeManifestRoot({{textures, {0x100, "Item", "bin"}}}),
          EncodeManifestShard({{.guid = Guid::Make(0x100, 1), .failed = true}, sword})};
}

}  // namespace databuild::fuzz
