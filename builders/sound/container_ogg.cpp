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
  explicit PageReader(const Container& container) : container_(container), rest_(container.stream) {
    ogg_sync_init(&sync_);
  }
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader() { ogg_sync_clear(&sync_); }

  /// The page is valid until the next call.
  Result<ogg_page> Next() {
    ogg_page page{};
    while (true) {
      const int found = ogg_sync_pageout(&sync_, &page);
      if (found > 0) {
        const size_t start = last_.data() + last_.size() - container_.stream.data();
        last_ = container_.stream.substr(start, page.header_len + page.body_len);
        return page;
      }
      if (found < 0) return Corrupt("an Ogg page is damaged");
      if (rest_.empty()) return CutOff();
      const size_t length = std::min<size_t>(rest_.size(), 1 << 16);
      char* buffer = ogg_sync_buffer(&sync_, static_cast<long>(length));
      if (buffer == nullptr) throw std::bad_alloc();
      rest_.copy(buffer, length);
      rest_.remove_prefix(length);
      container_.forget();
      ogg_sync_wrote(&sync_, static_cast<long>(length));
    }
  }

  /// The last page, where it lies in the file.
  ByteView last() const { return last_; }

 private:
  const Container& container_;
  ByteView rest_;
  ByteView last_ = rest_.substr(0, 0);
  ogg_sync_state sync_{};
};

Diagnostic SeveralSounds() {
  return Error(codes::kSoundUnsupported, "the Ogg file holds more than one sound",
               "export it as a single sound, or give it type = \"Raw\" in a rule");
}

ByteView BodyOf(const ogg_page& page) { return View(page.body, page.body_len); }

bool BeginsSound(const ogg_page& page) {
  return BodyOf(page).starts_with("OpusHead") || BodyOf(page).starts_with("\1vorbis");
}

// Every stream's first page comes before all other pages.
Result<ogg_page> FindSound(PageReader& reader) {
  while (true) {
    DB_ASSIGN(const ogg_page page, reader.Next());
    if (BeginsSound(page)) return page;
    if (ogg_page_bos(&page) != 0) continue;
    return Error(codes::kSoundUnsupported, "the Ogg file holds neither Vorbis nor Opus",
                 "export it as one of these, or give it type = \"Raw\" in a rule");
  }
}

// Passes over other streams: cover art that is stored as video, lyrics, or an index.
Result<ogg_page> NextPageOf(PageReader& reader, int serial) {
  while (true) {
    DB_ASSIGN(const ogg_page page, reader.Next());
    if (ogg_page_bos(&page) != 0 && BeginsSound(page)) return SeveralSounds();
    if (ogg_page_serialno(&page) == serial) return page;
  }
}

bool HasNoSpeakers(ByteView opus_head) {
  constexpr size_t kMappingFamilyAt = 18;
  return opus_head.size() > kMappingFamilyAt && opus_head[kMappingFamilyAt] == '\xFF';
}

}  // namespace

// libsndfile takes a missing or damaged page, or a second stream, for the end of the sound.
Status InspectOgg(Container& container) {
  PageReader reader(container);
  DB_ASSIGN(ogg_page page, FindSound(reader));
  const int serial = ogg_page_serialno(&page);
  container.is_opus = BodyOf(page).starts_with("OpusHead");
  if (container.is_opus && HasNoSpeakers(BodyOf(page))) container.speakers = 0;
  container.decodable.Add(reader.last());
  // In both codecs, the comment packet starts the second page.
  Bytes comments;
  bool comments_ended = false;
  for (long number = ogg_page_pageno(&page) + 1; ogg_page_eos(&page) == 0; ++number) {
    DB_ASSIGN(page, NextPageOf(reader, serial));
    if (ogg_page_pageno(&page) != number) return Corrupt("an Ogg page is missing");
    if (!comments_ended) comments += BodyOf(page);
    comments_ended = comments_ended || ogg_page_packets(&page) > 0;
    container.decodable.Add(reader.last());
  }
  for (Result<ogg_page> next = reader.Next(); next.ok(); next = reader.Next()) {
    if (ogg_page_bos(&*next) != 0) return SeveralSounds();
  }
  const size_t signature = ByteView(container.is_opus ? "OpusTags" : "\3vorbis").size();
  container.comments = ParseComments(comments.erase(0, signature));
  return {};
}

}  // namespace databuild::sound
