#include "builders/shader/glsl_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/rename_index.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

class SourceReader {
 public:
  explicit SourceReader(std::string_view text) : text_(text) {}

  Result<GlslSource> Read() {
    while (offset_ < text_.size()) DB_TRY(ReadLine());
    return std::move(source_);
  }

 private:
  bool At(std::string_view prefix) const { return text_.substr(offset_).starts_with(prefix); }
  bool AtLineEnd() const { return offset_ == text_.size() || text_[offset_] == '\n'; }

  void Advance(size_t length) {
    for (const char c : text_.substr(offset_, length)) {
      ++offset_;
      if (c == '\n') at_ = {at_.line + 1, 0};
      if ((c & 0xC0) != 0x80) ++at_.column;
    }
  }

  void SkipContinuations() {
    while (At("\\\n")) Advance(2);
  }

  // Returns whether there was any space or comment.
  Result<bool> SkipSpace() {
    for (bool skipped = false;; skipped = true) {
      SkipContinuations();
      if (At(" ") || At("\t") || At("\f") || At("\v")) {
        Advance(1);
      } else if (At("//")) {
        for (; !AtLineEnd(); SkipContinuations()) Advance(1);
      } else if (At("/*")) {
        const size_t end = text_.find("*/", offset_ + 2);
        if (end == std::string::npos)
          return Error(codes::kShaderSyntax, "this comment never ends", "add */", at_);
        Advance(end + 2 - offset_);
      } else {
        return skipped;
      }
    }
  }

  // The preprocessor prints a string without its escapes, so they are escaped once more.
  void CopyString(std::string& out) {
    out += '"';
    bool escaped = false;
    for (Advance(1), SkipContinuations(); !AtLineEnd(); SkipContinuations()) {
      const char c = text_[offset_];
      Advance(1);
      if (c == '\\' || (c == '"' && escaped)) out += '\\';
      out += c;
      if (c == '"' && !escaped) return;
      escaped = c == '\\' && !escaped;
    }
  }

  Status CopyRestOfLine(std::string& out, bool keep_line_numbers) {
    while (true) {
      DB_ASSIGN(const bool spaced, SkipSpace());
      if (AtLineEnd()) return {};
      if (spaced) out += ' ';
      if (spaced && keep_line_numbers) PadTo(at_.line);
      if (const auto c = static_cast<uint8_t>(text_[offset_]); c < ' ' || c > '~') {
        return Error(codes::kShaderSyntax,
                     fmt::format("byte 0x{:02x} is not allowed in a shader's code", c),
                     "use only ASCII outside comments, and save the file as UTF-8", at_);
      }
      if (At("\"")) {
        CopyString(out);
      } else {
        out += text_[offset_];
        Advance(1);
      }
    }
  }

  void PadTo(uint32_t line) {
    for (; written_line_ < line; ++written_line_) source_.text += '\n';
  }

  Status ReadLine() {
    DB_TRY(SkipSpace());
    if (!AtLineEnd()) {
      const bool first = source_.text.empty();
      if (At("#")) {
        DB_TRY(ReadDirective(first));
      } else {
        PadTo(at_.line);
        DB_TRY(CopyRestOfLine(source_.text, true));
      }
      if (!source_.text.empty()) {
        source_.text += '\n';
        ++written_line_;
      }
    }
    Advance(1);
    return {};
  }

  Status ReadDirective(bool first) {
    const uint32_t line = at_.line;
    Advance(1);
    DB_TRY(SkipSpace());
    std::string name;
    for (; !AtLineEnd() && IsGlslWordCharacter(text_[offset_]); SkipContinuations()) {
      name += text_[offset_];
      Advance(1);
    }
    std::string rest;
    if (name == "include") DB_TRY(ReadIncludeName(rest));
    DB_TRY(CopyRestOfLine(rest, false));

    if (name == "if" || name == "ifdef" || name == "ifndef") ++depth_;
    if (name == "endif" && depth_ > 0) --depth_;
    const bool once = name == "pragma" && Trim(rest) == "once";
    source_.once = source_.once || once;
    if (once || name == "line") return {};
    if (name == "version" && first) {
      // GLSL ES wants it on the first line, above any comment.
      source_.version = Trim(rest);
      source_.version_line = line;
    } else {
      PadTo(line);
    }
    source_.text += "#" + name + rest;
    return {};
  }

  // A name has no escapes or comments. A malformed one is left for the preprocessor to report.
  Status ReadIncludeName(std::string& rest) {
    DB_TRY(SkipSpace());
    rest = " ";
    if (!At("\"") && !At("<")) return {};
    const size_t start = offset_ + 1;
    const size_t end = text_.find_first_of(At("<") ? ">\n" : "\"\n", start);
    if (end == std::string::npos || text_[end] == '\n' || end == start) return {};
    source_.includes.push_back(
        {std::string(text_.substr(start, end - start)), at_, start, end - start, depth_ > 0});
    rest += text_.substr(offset_, end + 1 - offset_);
    Advance(end + 1 - offset_);
    return {};
  }

  std::string_view text_;
  size_t offset_ = 0;
  Position at_{1, 1};
  uint32_t written_line_ = 1;
  uint32_t depth_ = 0;
  GlslSource source_;
};

}  // namespace

bool IsGlslWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

Result<GlslSource> ReadGlsl(ByteView bytes) {
  DB_ASSIGN(const std::string text, NormalizeText(bytes));
  return SourceReader(text).Read();
}

Result<ScanOutput> ScanGlsl(ByteView bytes) {
  DB_ASSIGN(const GlslSource source, ReadGlsl(bytes));
  ScanOutput output;
  for (const GlslInclude& include : source.includes) {
    output.requests.push_back(
        {.kind = LinkKind::kInclude,
         .name = include.name,
         .at = include.at,
         .if_missing = include.conditional ? IfMissing::kIgnore : IfMissing::kFail,
         .role = kGlslRole,
         .search_root = true});
  }
  return output;
}

Result<Bytes> RewriteGlsl(ByteView bytes, const std::vector<Rename>& renames) {
  DB_ASSIGN(const GlslSource source, ReadGlsl(bytes));
  const RenameIndex index(renames);
  std::vector<TextEdit> edits;
  for (const GlslInclude& include : source.includes) {
    const Rename* rename = index.Find(include.name);
    if (rename == nullptr) continue;
    if (rename->to.find_first_of("\"\n") != std::string::npos) {
      return Error(codes::kCannotRewrite, fmt::format("#include cannot name '{}'", rename->to),
                   "choose a name without quotes or line breaks", include.at);
    }
    if (rename->to.find('>') == std::string::npos) {
      edits.push_back({include.offset, include.length, rename->to});
    } else {
      edits.push_back({include.offset - 1, include.length + 2, '"' + rename->to + '"'});
    }
  }
  return EditText(bytes, std::move(edits));
}

}  // namespace databuild
