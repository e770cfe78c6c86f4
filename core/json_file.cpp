// Apart from the parser, so that a game links no library for encodings.
#include "core/json.h"
#include "core/text_file.h"

namespace databuild {

constexpr size_t kMaxJsonBytes = size_t{256} << 20;

Result<Json> ParseJson(ByteView bytes) {
  if (bytes.size() > kMaxJsonBytes) {
    return Error(codes::kTooLarge, "a JSON file may be 256 MiB at most",
                 "split it into several assets");
  }
  DB_ASSIGN(const std::string text, DecodeText(bytes));
  return ParseJsonText(text);
}

}  // namespace databuild
