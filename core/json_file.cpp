// Apart from the parser, so that a game links no library for encodings.
#include "core/json.h"
#include "core/json_limit.h"
#include "core/packed_json.h"
#include "core/text_file.h"

namespace databuild {

Result<Json> ParseJson(ByteView bytes) { return ParseJson(bytes, JsonPacking::kNone); }

Result<Json> ParseJson(ByteView bytes, JsonPacking packing) {
  if (bytes.size() > kMaxJsonBytes) {
    return Error(codes::kTooLarge, "a JSON file may be 256 MiB at most",
                 "split it into several assets");
  }
  DB_ASSIGN(const std::string text, DecodeText(bytes));
  return ParseJsonText(text, packing);
}

}  // namespace databuild
