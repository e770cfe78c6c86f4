#pragma once
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <random>
#include <unordered_map>

#include "core/platform/folder.h"
#include "core/platform/program.h"
#include "manifests/bundles/bundle_folder.h"
#include "manifests/bundles/bundle_writer.h"

namespace databuild::testing {

template <typename Outcome>
std::string CodeOf(const Outcome& outcome) {
  return outcome.ok() ? "ok" : outcome.error().code;
}

template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(Format(result.error()));
  return *std::move(result);
}

/// Put is for one thread only.
class MemoryStore : public BlobStore {
 public:
  bool Has(const Digest& digest) override { return blobs_.contains(digest); }
  Status Stream(const Digest& digest, const ByteSink& sink) override {
    ++reads;
    if (!Has(digest)) return Error("missing-blob", "absent", "");
    const ByteView bytes = blobs_.at(digest);
    for (size_t at = 0; at < bytes.size(); at += piece_size)
      DB_TRY(sink(bytes.substr(at, piece_size)));
    return {};
  }
  Result<Digest> Put(ByteView bytes) override {
    return blobs_.emplace(Sha256(bytes), bytes).first->first;
  }
  Status PutStream(const Digest&, const ByteSource&) override { return Error("io", "unused", ""); }

  size_t piece_size = 1 << 20;
  std::atomic<size_t> reads = 0;

 private:
  std::unordered_map<Digest, Bytes> blobs_;
};

class BundleTest : public ::testing::Test {
 protected:
  using Files = std::map<std::string, Bytes>;

  std::string At(const std::string& name) const { return root_.path() + "/" + name; }
  void Write(const std::string& name, ByteView bytes) const {
    ASSERT_TRUE(WriteFile(At(name), bytes, Durability::kLazy).ok());
  }
  Files Snapshot(const std::string& folder) const {
    Files files;
    for (const std::string& name : Must(ListTree(At(folder))))
      files[name] = Must(ReadFile(At(folder + "/" + name)));
    return files;
  }
  KeyRing MakeKeys(const std::string& folder, char digit) const {
    Write(folder + "/winter.key", Bytes(64, digit));
    return Must(KeyRing::Load(At(folder)));
  }

  Bytes Noise(size_t size) {
    Bytes bytes;
    while (bytes.size() < size) AppendRaw(bytes, random_());
    return bytes.substr(0, size);
  }
  BundleItem Item(uint64_t guid, std::string path, ByteView bytes) {
    return {{guid}, std::move(path), Must(store_.Put(bytes)), bytes.size()};
  }
  /// Of 230 bytes, of which `noise` do not compress.
  BundleItem SmallItem(uint64_t guid, size_t noise = 40) {
    return Item(guid, "heroes/nightjar_" + std::to_string(guid % 1000003) + ".hero",
                Noise(noise) + Bytes(230 - noise, 'x'));
  }
  BundlePlan Plan(const std::string& key, size_t count, size_t noise = 40) {
    std::vector<uint64_t> guids(count);
    for (uint64_t& guid : guids) guid = random_() >> 20;
    std::ranges::sort(guids);
    BundlePlan plan{key.empty() ? "base" : "", key};
    for (const uint64_t guid : guids) plan.items.push_back(SmallItem(guid, noise));
    return plan;
  }

  BundleCounts Publish(const std::vector<BundlePlan>& plans, const std::string& folder) {
    return Must(WriteBundles(plans, store_, keys_, At(folder)));
  }
  std::string NameOf(const BundlePlan& plan) const { return Must(BundleFileName(plan, keys_)); }
  Bytes Encode(const BundlePlan& plan) {
    Publish({plan}, "encoded");
    return Must(ReadFile(At("encoded/" + NameOf(plan))));
  }
  static Bytes Read(const BundleFolder& folder, Guid guid) {
    Bytes bytes;
    const Status status = folder.Stream(guid, AppendTo(bytes));
    return status.ok() ? bytes : status.error().code;
  }
  /// Makes the digest at the end right again, as a forger would.
  static Bytes Resealed(Bytes bytes) {
    const size_t end = bytes.size() - sizeof(Digest);
    StoreRaw(bytes, end, Sha256(ByteView(bytes).substr(0, end)));
    return bytes;
  }
  Bytes Flipped(Bytes bytes, size_t at) {
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << random_() % 8);
    return bytes;
  }

  TemporaryFolder root_ = Must(TemporaryFolder::Create());
  KeyRing keys_ = MakeKeys("keys", 'a');
  MemoryStore store_;
  std::mt19937_64 random_{1};
};

/// Runs plain, and with the key "winter".
class EitherBundleTest : public BundleTest, public ::testing::WithParamInterface<std::string> {};

}  // namespace databuild::testing
