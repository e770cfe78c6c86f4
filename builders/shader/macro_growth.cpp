#include "builders/shader/macro_growth.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "builders/shader/glsl_source.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kMaxMacroBytes = size_t{8} << 20;
// Of calls within arguments.
constexpr int kMaxMacroDepth = 256;

struct MacroToken {
  /// An index in MacroExpander::words_.
  uint32_t word : 30;
  /// It stands after what `word` has made, and is no text.
  uint32_t ends_macro : 1;
  /// It named a macro within that macro, and so is never expanded.
  uint32_t is_plain : 1;
};
using MacroTokens = std::vector<MacroToken>;

struct MacroDefinition {
  uint32_t name = 0;
  bool takes_arguments = false;
  std::vector<uint32_t> parameters;
  MacroTokens body;
};

class MacroExpander {
 public:
  /// `text` is what follows `#define`.
  void Define(std::string_view text) {
    const MacroTokens tokens = Tokenize(text = Trim(text));
    if (tokens.empty()) return;
    MacroDefinition& macro = definitions_.emplace_back();
    macro.name = tokens[0].word;
    macro.takes_arguments = text.substr(words_[macro.name].text.size()).starts_with('(');
    size_t next = 1;
    if (macro.takes_arguments) {
      for (next = 2; next < tokens.size() && tokens[next].word != close_; ++next) {
        if (tokens[next].word != comma_) macro.parameters.push_back(tokens[next].word);
      }
      next = std::min(next + 1, tokens.size());
    }
    macro.body.assign(tokens.begin() + static_cast<ptrdiff_t>(next), tokens.end());
    words_[macro.name].macro = &macro;
  }

  /// After the last Define. Returns whether there are any.
  bool ChooseDefinitions() {
    for (const MacroDefinition& macro : definitions_) {
      const size_t growth = std::ranges::count_if(macro.body, [&](MacroToken token) {
        return words_[token.word].macro != nullptr || ParameterOf(macro, token).has_value();
      });
      Word& name = words_[macro.name];
      if (growth < name.growth) continue;
      name.growth = growth;
      name.macro = &macro;
    }
    return !definitions_.empty();
  }

  /// Of the use that passes the limit.
  std::optional<uint32_t> FindLine(const std::vector<std::string_view>& lines) {
    MacroTokens tokens;
    std::vector<size_t> line_ends;
    for (const std::string_view line : lines) {
      if (!line.starts_with('#') || line.starts_with("#if ") || line.starts_with("#if(") ||
          line.starts_with("#elif")) {
        for (const MacroToken token : Tokenize(line)) tokens.push_back(token);
      }
      line_ends.push_back(tokens.size());
    }
    Input input{tokens};
    if (Expand(input, 0, nullptr)) return std::nullopt;
    return static_cast<uint32_t>(std::ranges::lower_bound(line_ends, input.read) -
                                 line_ends.begin() + 1);
  }

 private:
  struct Word {
    std::string_view text;
    const MacroDefinition* macro = nullptr;
    size_t growth = 0;
    bool is_open = false;
  };
  struct Input {
    const MacroTokens& tokens;
    size_t read = 0;
    /// What macros have made, to be read first, from the back.
    MacroTokens made;
  };

  uint32_t WordOf(std::string_view text) {
    const auto [place, is_new] = indices_.try_emplace(text, words_.size());
    if (is_new) words_.push_back({text});
    return place->second;
  }

  MacroTokens Tokenize(std::string_view text) {
    MacroTokens tokens;
    while (!text.empty()) {
      const size_t word = std::ranges::find_if_not(text, IsGlslWordCharacter) - text.begin();
      const size_t length = text.starts_with("##") ? 2 : std::max<size_t>(word, 1);
      if (text[0] != ' ') tokens.push_back({WordOf(text.substr(0, length)), 0, 0});
      text.remove_prefix(length);
    }
    return tokens;
  }

  static std::optional<size_t> ParameterOf(const MacroDefinition& macro, MacroToken token) {
    const auto found = std::ranges::find(macro.parameters, uint32_t{token.word});
    if (found == macro.parameters.end()) return std::nullopt;
    return found - macro.parameters.begin();
  }

  std::optional<MacroToken> Take(Input& input) {
    while (!input.made.empty()) {
      const MacroToken token = input.made.back();
      input.made.pop_back();
      if (token.ends_macro == 0) return token;
      words_[token.word].is_open = false;
    }
    if (input.read == input.tokens.size()) return std::nullopt;
    return input.tokens[input.read++];
  }

  // Empty when the name is not followed by any.
  std::vector<MacroTokens> TakeArguments(Input& input) {
    std::optional<MacroToken> token = Take(input);
    if (token && token->word != open_) input.made.push_back(*token);
    if (!token || token->word != open_) return {};
    std::vector<MacroTokens> arguments(1);
    for (int depth = 0; (token = Take(input));) {
      depth += token->word == open_ ? 1 : token->word == close_ ? -1 : 0;
      if (depth < 0) break;
      if (depth == 0 && token->word == comma_) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(*token);
      }
    }
    return arguments;
  }

  // This and those below return false once the limit is passed.
  bool Append(MacroToken token, bool pastes, MacroTokens& out) {
    if (pastes && !out.empty()) {
      token.word = WordOf(
          pasted_.emplace_back(words_[out.back().word].text).append(words_[token.word].text));
      token.is_plain = 0;
      out.pop_back();
    }
    out.push_back(token);
    return (made_bytes_ += words_[token.word].text.size() + 1) <= kMaxMacroBytes;
  }

  bool Substitute(const MacroDefinition& macro, const std::vector<MacroTokens>& arguments,
                  int depth, MacroTokens& out) {
    std::vector<std::optional<MacroTokens>> expanded(arguments.size());
    const MacroTokens& body = macro.body;
    for (size_t i = 0; i < body.size(); ++i) {
      if (body[i].word == paste_) continue;
      bool pastes = i > 0 && body[i - 1].word == paste_;
      const std::optional<size_t> parameter = ParameterOf(macro, body[i]);
      if (!parameter && !Append(body[i], pastes, out)) return false;
      if (!parameter || *parameter >= arguments.size()) continue;
      const bool is_raw = pastes || (i + 1 < body.size() && body[i + 1].word == paste_);
      if (!is_raw && !expanded[*parameter]) {
        Input argument{arguments[*parameter]};
        if (!Expand(argument, depth + 1, &expanded[*parameter].emplace())) return false;
      }
      for (const MacroToken token : is_raw ? arguments[*parameter] : *expanded[*parameter]) {
        if (!Append(token, std::exchange(pastes, false), out)) return false;
      }
    }
    return true;
  }

  bool Expand(Input& input, int depth, MacroTokens* out) {
    if (depth > kMaxMacroDepth) return false;
    MacroTokens made;
    while (std::optional<MacroToken> token = Take(input)) {
      if (words_[token->word].is_open) token->is_plain = 1;
      const MacroDefinition* macro = token->is_plain != 0 ? nullptr : words_[token->word].macro;
      std::vector<MacroTokens> arguments;
      if (macro != nullptr && macro->takes_arguments) arguments = TakeArguments(input);
      if (macro == nullptr || (macro->takes_arguments && arguments.empty())) {
        if (out != nullptr) out->push_back(*token);
        continue;
      }
      made.clear();
      if (!Substitute(*macro, arguments, depth, made)) return false;
      words_[macro->name].is_open = true;
      input.made.push_back({macro->name, 1, 0});
      input.made.insert(input.made.end(), made.rbegin(), made.rend());
    }
    return true;
  }

  std::vector<Word> words_;
  std::unordered_map<std::string_view, uint32_t> indices_;
  const uint32_t open_ = WordOf("(");
  const uint32_t close_ = WordOf(")");
  const uint32_t comma_ = WordOf(",");
  const uint32_t paste_ = WordOf("##");
  std::deque<MacroDefinition> definitions_;
  std::deque<std::string> pasted_;
  size_t made_bytes_ = 0;
};

}  // namespace

std::optional<JobDiagnostic> FindMacroGrowth(const std::vector<GlslText>& files,
                                             const Defines& defines) {
  constexpr std::string_view kDefine = "#define ";
  MacroExpander expander;
  std::deque<std::string> given;
  for (const auto& [name, value] : defines)
    expander.Define(given.emplace_back(name).append(" ").append(value));
  std::vector<std::vector<std::string_view>> lines;
  lines.reserve(files.size());
  for (const GlslText& file : files) {
    for (const std::string_view line : lines.emplace_back(Split(file.text, '\n'))) {
      if (line.starts_with(kDefine)) expander.Define(line.substr(kDefine.size()));
    }
  }
  if (!expander.ChooseDefinitions()) return std::nullopt;
  for (size_t i = 0; i < files.size(); ++i) {
    const std::optional<uint32_t> line = expander.FindLine(lines[i]);
    if (!line) continue;
    return JobDiagnostic{
        Error(codes::kTooLarge,
              "macros make over 8 MiB of text by here, or their calls nest over 256 deep",
              "use a function or a loop in place of macros that repeat each other", {*line, 0}),
        files[i].file};
  }
  return std::nullopt;
}

}  // namespace databuild
