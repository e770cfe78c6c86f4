#include <ogg/ogg.h>

#include "builders/sound/container.h"

namespace databuild::sound {
namespace {

ByteView View(const unsigned char* bytes, long length) {
  return {reinterpret_cast<const char*>(bytes), static_cast<size_t>(length)};
}

/// Yields a file's pages, checksums verified.
class PageReader {
 public:
  explicit PageReader(ByteView bytes) : rest_(bytes) { ogg_sync_init(&sync_); }
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader() { ogg_sync_clear(&sync_); }

  /// The page is valid until the next call.
  Result<ogg_page> Next() {
    ogg_page page{};
    while (true) {
      const int found = ogg_sync_pageout(&sync_, &page);
      if (found > 0) return page;
      if (found < 0) return Corrupt("an Ogg page is damaged");
      if (rest_.empty()) return CutOff();
      const size_t length = std::min<size_t>(rest_.size(), 1 << 16);
      char* buffer = ogg_sync_buffer(&sync_, static_cast<long>(length));
      if (buffer == nullptr) throw std::bad_alloc();
      rest_.copy(buffer, length);
      rest_.remove_prefix(length);
      ogg_sync_wrote(&sync_, static_cast<long>(length));
    }
  }

 private:
  ByteView rest_;
  ogg_sync_state sync_{};
};

Diagnostic SeveralStreams() {
  return Error(codes::kSoundUnsupported, "the Ogg file holds more than one stream",
               "export it as a single sound, or give it type = \"Raw\" in a rule");
}

}  // namespace

// libsndfile takes a missing or damaged page, or a second stream, for the end of the sound.
Status InspectOgg(Container& container) {
  PageReader reader(container.stream);
  DB_ASSIGN(ogg_page page, reader.Next());
  const int serial = ogg_page_serialno(&page);
  container.is_opus = View(page.body, page.body_len).starts_with("OpusHead");
  if (!container.is_opus && !View(page.body, page.body_len).starts_with("\1vorbis")) {
    return Error(codes::kSoundUnsupported, "the Ogg file holds neither Vorbis nor Opus",
                 "export it as one of these, or give it type = \"Raw\" in a rule");
  }
  // In both codecs, the comment packet starts the second page.
  Bytes comments;
  bool comments_ended = false;
  size_t length = page.header_len + page.body_len;
  for (long number = ogg_page_pageno(&page) + 1; ogg_page_eos(&page) == 0; ++number) {
    DB_ASSIGN(page, reader.Next());
    if (ogg_page_serialno(&page) != serial) return SeveralStreams();
    if (ogg_page_pageno(&page) != number) return Corrupt("an Ogg page is missing");
    if (!comments_ended) comments += View(page.body, page.body_len);
    comments_ended = comments_ended || ogg_page_packets(&page) > 0;
    length += page.header_len + page.body_len;
  }
  if (const Result<ogg_page> next = reader.Next(); next.ok() && ogg_page_bos(&*next) != 0) {
    return SeveralStreams();
  }
  container.stream = container.stream.substr(0, length);
  const size_t signature = ByteView(container.is_opus ? "OpusTags" : "\3vorbis").size();
  container.comments = ParseComments(comments.erase(0, signature));
  return {};
}

}  // namespace databuild::sound
