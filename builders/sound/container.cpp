#include "builders/sound/container.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "core/text.h"

namespace databuild::sound {
namespace {

// Nullopt when a tag runs past the end.
std::optional<ByteView> SkipId3Tags(ByteView bytes) {
  constexpr size_t kHeaderBytes = 10;
  while (bytes.starts_with("ID3")) {
    if (bytes.size() < kHeaderBytes) return std::nullopt;
    size_t length = 0;
    for (const char byte : bytes.substr(6, 4)) length = length << 7 | (byte & 0x7F);
    const bool has_footer = (bytes[5] & 0x10) != 0;
    length += has_footer ? 2 * kHeaderBytes : kHeaderBytes;
    if (length > bytes.size()) return std::nullopt;
    bytes.remove_prefix(length);
  }
  return bytes;
}

std::optional<uint32_t> SpeakersOf(const Comments& comments) {
  const auto found = comments.find("waveformatextensible_channel_mask");
  if (found == comments.end() || found->second.size() < 2) return std::nullopt;
  const std::string_view digits = std::string_view(found->second).substr(2);  // After "0x".
  uint32_t mask = 0;
  std::from_chars(digits.begin(), digits.end(), mask, 16);
  return mask;
}

// Only the metadata: whether the frames are whole shows when they are decoded.
Status InspectFlac(Container& container) {
  constexpr int kCommentBlock = 4;
  ByteView rest = container.stream.substr(4);
  for (bool last = false; !last;) {
    if (rest.size() < 4) return CutOff();
    const auto header = LoadRaw<std::array<uint8_t, 4>>(rest, 0);
    const size_t length = header[1] << 16 | header[2] << 8 | header[3];
    if (rest.size() - 4 < length) return CutOff();
    if ((header[0] & 0x7F) == kCommentBlock) {
      container.comments = ParseComments(rest.substr(4, length));
    }
    last = (header[0] & 0x80) != 0;
    rest.remove_prefix(4 + length);
  }
  container.speakers = SpeakersOf(container.comments);
  return {};
}

std::optional<ByteView> TakeCounted(ByteView& block) {
  if (block.size() < 4 || block.size() - 4 < LoadRaw<uint32_t>(block, 0)) return std::nullopt;
  const ByteView text = block.substr(4, LoadRaw<uint32_t>(block, 0));
  block.remove_prefix(4 + text.size());
  return text;
}

}  // namespace

Diagnostic CutOff() {
  return Error(codes::kSoundCutOff, "the file ends before its sound does",
               "copy or export the file again");
}

Diagnostic Corrupt(std::string_view detail) {
  return Error(codes::kSoundCorrupt, fmt::format("the file cannot be decoded: {}", detail),
               "export the sound again from an editor");
}

Comments ParseComments(ByteView block) {
  Comments comments;
  const std::optional<ByteView> vendor = TakeCounted(block);
  if (!vendor || block.size() < 4) return comments;
  auto count = LoadRaw<uint32_t>(block, 0);
  block.remove_prefix(4);
  for (std::optional<ByteView> comment; count > 0 && (comment = TakeCounted(block)); --count) {
    const size_t equals = comment->find('=');
    if (equals == ByteView::npos) continue;
    comments.try_emplace(AsciiLower(comment->substr(0, equals)), Trim(comment->substr(equals + 1)));
  }
  return comments;
}

ContainerKind SniffSound(ByteView head) {
  const bool tagged = head.starts_with("ID3");
  head = SkipId3Tags(head).value_or("");
  if (head.starts_with("RIFF") || head.starts_with("RF64")) {
    return head.size() < 12 || head.substr(8, 4) == "WAVE" ? ContainerKind::kWav
                                                           : ContainerKind::kUnknown;
  }
  if (head.starts_with("fLaC")) return ContainerKind::kFlac;
  if (head.starts_with("OggS")) return ContainerKind::kOgg;
  head.remove_prefix(std::min(head.find_first_not_of('\0'), head.size()));
  const bool frame_sync = head.size() >= 2 && head[0] == '\xFF' && (head[1] & 0xE0) == 0xE0;
  return tagged || frame_sync ? ContainerKind::kMp3 : ContainerKind::kUnknown;
}

Result<Container> Inspect(ByteView bytes, std::function<void()> forget) {
  if (bytes.empty()) {
    return Error(codes::kSoundEmpty, "the file is empty", "export the sound again, or delete it");
  }
  const std::optional<ByteView> stream = SkipId3Tags(bytes);
  if (!stream) return CutOff();
  Container container{.kind = SniffSound(bytes), .stream = *stream, .forget = std::move(forget)};
  if (container.kind == ContainerKind::kUnknown) {
    return Error(codes::kSoundUnknownFormat,
                 "the file is not WAV, FLAC, Ogg Vorbis, Ogg Opus or MP3",
                 "export it as one of these, or give it type = \"Raw\" in a rule");
  }
  if (container.kind == ContainerKind::kWav) DB_TRY(InspectWav(container));
  if (container.kind == ContainerKind::kFlac) DB_TRY(InspectFlac(container));
  if (container.kind == ContainerKind::kOgg) DB_TRY(InspectOgg(container));
  return container;
}

}  // namespace databuild::sound
