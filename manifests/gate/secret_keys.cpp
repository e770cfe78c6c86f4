#include "manifests/gate/secret_keys.h"

#include <algorithm>

namespace databuild {
namespace {

// A form has 32 bytes or more, so it holds a whole run at one of every so many offsets.
constexpr size_t kStride = 24;
constexpr char kCaseBit = 0x20;

uint64_t RunAt(ByteView bytes, size_t offset) {
  return LoadRaw<uint64_t>(bytes, offset) | 0x0101010101010101ULL * kCaseBit;
}

}  // namespace

KeyFinder::KeyFinder(const std::vector<Bytes>& keys, size_t first) {
  for (size_t key = 0; key < keys.size(); ++key) {
    const std::string digits = ToHex(keys[key]);
    // Without a zero at either end, it matches in both byte orders.
    Bytes wide;
    for (const char digit : digits) wide += wide.empty() ? Bytes{digit} : Bytes{0, digit};
    for (const Bytes& form : {keys[key], digits, wide}) {
      if (form.size() < kStride + sizeof(uint64_t)) continue;
      for (size_t offset = 0; offset < kStride; ++offset)
        runs_.emplace(RunAt(form, offset), Place{forms_.size(), offset});
      forms_.push_back({form, first + key});
    }
  }
}

std::vector<size_t> KeyFinder::Find(ByteView bytes) const {
  std::vector<size_t> found;
  const auto same = [](char a, char b) { return (a | kCaseBit) == (b | kCaseBit); };
  for (size_t at = 0; !empty() && at + sizeof(uint64_t) <= bytes.size(); at += kStride) {
    for (auto [run, end] = runs_.equal_range(RunAt(bytes, at)); run != end; ++run) {
      const Form& form = forms_[run->second.form];
      const size_t offset = run->second.offset;
      if (offset <= at &&
          std::ranges::equal(bytes.substr(at - offset, form.bytes.size()), form.bytes, same))
        found.push_back(form.key);
    }
  }
  return found;
}

}  // namespace databuild
