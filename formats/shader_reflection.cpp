#include "formats/shader_reflection.h"

#include <algorithm>

namespace databuild {
namespace {

constexpr std::string_view kSpirvMagic = "\x03\x02\x23\x07";
constexpr std::string_view kReflectionTag = "DataBuild.reflection:";
constexpr size_t kWord = 4;
constexpr size_t kIdBoundOffset = 3 * kWord;
constexpr size_t kSpirvHeaderSize = 5 * kWord;
// SPIR-V promises strings of only 65,535 characters.
constexpr size_t kLargestPiece = 65000;

constexpr uint16_t kOpString = 7;
// Extension, ExtInstImport, MemoryModel, EntryPoint, ExecutionMode, Capability, ExecutionModeId.
constexpr uint16_t kOpsBeforeStrings[] = {10, 11, 14, 15, 16, 17, 331};

uint16_t OpcodeAt(ByteView module, size_t at) { return LoadRaw<uint16_t>(module, at); }
size_t SizeAt(ByteView module, size_t at) { return LoadRaw<uint16_t>(module, at + 2) * kWord; }

}  // namespace

Bytes WithReflection(ByteView module, std::string_view json) {
  size_t at = kSpirvHeaderSize;
  while (std::ranges::count(kOpsBeforeStrings, OpcodeAt(module, at)) > 0) at += SizeAt(module, at);
  Bytes out(module.substr(0, at));
  auto id = LoadRaw<uint32_t>(module, kIdBoundOffset);
  while (!json.empty()) {
    std::string text = std::string(kReflectionTag).append(json.substr(0, kLargestPiece));
    json.remove_prefix(std::min(json.size(), kLargestPiece));
    text.append(kWord - text.size() % kWord, '\0');
    AppendRaw(out, kOpString);
    AppendRaw(out, static_cast<uint16_t>(2 + text.size() / kWord));
    AppendRaw(out, id++);
    out += text;
  }
  StoreRaw(out, kIdBoundOffset, id);
  return out.append(module.substr(at));
}

std::optional<std::string> FindReflection(ByteView module) {
  if (!module.starts_with(kSpirvMagic) || module.size() % kWord != 0) return std::nullopt;
  std::string json;
  for (size_t at = kSpirvHeaderSize; at < module.size(); at += SizeAt(module, at)) {
    const size_t size = SizeAt(module, at);
    if (size == 0 || size > module.size() - at) return std::nullopt;
    if (OpcodeAt(module, at) != kOpString || size <= 2 * kWord) continue;
    std::string_view text = module.substr(at + 2 * kWord, size - 2 * kWord);
    text = text.substr(0, text.find('\0'));
    if (text.starts_with(kReflectionTag)) json += text.substr(kReflectionTag.size());
  }
  return json.empty() ? std::nullopt : std::optional(std::move(json));
}

}  // namespace databuild
