#include "builders/sound/loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/text.h"

namespace databuild::sound {
namespace {

// Engines read both LOOPSTART and LOOP_START.
const std::string* FindComment(const Comments& comments, const std::string& what) {
  for (const char* prefix : {"loop", "loop_"}) {
    const auto found = comments.find(prefix + what);
    if (found != comments.end()) return &found->second;
  }
  return nullptr;
}

Diagnostic Dropped(const std::string& why) {
  return Warning(codes::kSoundLoop, why + ", so the loop is left out",
                 "set the loop in an editor, as whole sample numbers within the sound");
}

Result<uint64_t> CommentNumber(const Comments& comments, const std::string& what, uint64_t absent) {
  const std::string* text = FindComment(comments, what);
  if (text == nullptr) return absent;
  uint32_t number = 0;
  const char* end = text->data() + text->size();
  const auto parsed = std::from_chars(text->data(), end, number);
  if (parsed.ec == std::errc() && parsed.ptr == end) return uint64_t{number};
  return Dropped(
      fmt::format("the loop's {} is '{}', not a number", what, Printable(text->substr(0, 40))));
}

Result<Loop> CommentLoop(const Comments& comments, uint64_t frames) {
  DB_ASSIGN(const uint64_t start, CommentNumber(comments, "start", 0));
  DB_ASSIGN(const uint64_t length, CommentNumber(comments, "length", 0));
  if (length > 0) return Loop{start, start + length};
  DB_ASSIGN(const uint64_t end, CommentNumber(comments, "end", 0));
  return Loop{start, end > 0 ? end : frames};
}

Result<Loop> SourceLoop(const Container& container, uint64_t frames) {
  DB_ASSIGN(Loop loop, container.loop ? *container.loop : CommentLoop(container.comments, frames));
  // Some editors write the frame after the loop where `smpl` wants its last.
  if (loop.end == frames + 1) loop.end = frames;
  if (loop.start < loop.end && loop.end <= frames) return loop;
  return Dropped(fmt::format("the loop from sample {} to {} does not fit a sound of {} samples",
                             loop.start, loop.end, frames));
}

}  // namespace

bool HasLoop(const Container& container) {
  const auto comment = [&](const char* what) { return FindComment(container.comments, what); };
  const std::string* start = comment("start");
  const std::string* length = comment("length");
  const std::string* end = comment("end");
  const auto is_set = [](const std::string* text) { return text != nullptr && *text != "0"; };
  // A start alone loops to the end, but from 0 to 0 is how editors write that there is no loop.
  const bool start_alone = start != nullptr && length == nullptr && end == nullptr;
  return container.loop || start_alone || is_set(start) || is_set(length) || is_set(end);
}

std::optional<Loop> ConvertLoop(const Container& container, int sample_rate, uint64_t frames,
                                std::vector<Diagnostic>& warnings) {
  const Result<Loop> loop = SourceLoop(container, frames);
  if (!loop.ok()) {
    warnings.push_back(loop.error());
    return std::nullopt;
  }
  // The encoder rounds the sound's length up, and a loop to the end must still reach it.
  const uint64_t last = (frames * kOpusRate + sample_rate - 1) / sample_rate;
  const auto convert = [&](uint64_t frame) {
    return frame == frames ? last : (frame * kOpusRate + sample_rate / 2) / sample_rate;
  };
  const uint64_t start = std::min(convert(loop->start), last - 1);
  return Loop{start, std::max(convert(loop->end), start + 1)};
}

}  // namespace databuild::sound
