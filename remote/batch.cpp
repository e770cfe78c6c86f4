#include "remote/batch.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/wire.h"

namespace databuild {
namespace {

// The last character is the version. It goes up when these records, or Job, change.
constexpr ByteView kRequestMagic = "DBJOBS3";
constexpr ByteView kResultsMagic = "DBDONE1";

template <typename T>
std::optional<T> DecodeAfter(ByteView magic, ByteView bytes) {
  return bytes.starts_with(magic) ? Decode<T>(bytes.substr(magic.size())) : std::nullopt;
}

}  // namespace

Bytes EncodeBatch(const BatchRequest& request) { return Bytes(kRequestMagic) + Encode(request); }
Bytes EncodeBatch(const BatchResults& results) { return Bytes(kResultsMagic) + Encode(results); }

std::optional<BatchRequest> DecodeBatchRequest(ByteView bytes) {
  return DecodeAfter<BatchRequest>(kRequestMagic, bytes);
}

std::optional<BatchResults> DecodeBatchResults(ByteView bytes) {
  return DecodeAfter<BatchResults>(kResultsMagic, bytes);
}

std::string DescribeVersions(const std::map<std::string, std::string>& here,
                             const std::map<std::string, std::string>& there) {
  std::map<std::string, std::string> both = here;
  both.insert(there.begin(), there.end());
  std::vector<std::string> differences;
  for (const auto& entry : both) {
    const auto in = [&](const std::map<std::string, std::string>& versions) {
      return versions.contains(entry.first) ? versions.at(entry.first) : "absent";
    };
    if (in(here) == in(there)) continue;
    differences.push_back(
        fmt::format("{} is {:.24} here and {:.24} there", entry.first, in(here), in(there)));
  }
  return Join(differences, "; ");
}

}  // namespace databuild
