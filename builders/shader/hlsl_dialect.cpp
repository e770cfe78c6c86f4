#include "builders/shader/hlsl_dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "builders/shader/glsl_messages.h"
#include "builders/shader/shader_kind.h"
#include "core/text.h"

namespace databuild {
namespace {

// glslang makes a plain input or output of any other.
constexpr std::string_view kSystemValues[] = {"clipdistance",
                                              "coverage",
                                              "culldistance",
                                              "depth",
                                              "depthgreaterequal",
                                              "depthlessequal",
                                              "dispatchthreadid",
                                              "domainlocation",
                                              "groupid",
                                              "groupindex",
                                              "groupthreadid",
                                              "gsinstanceid",
                                              "insidetessfactor",
                                              "instanceid",
                                              "isfrontface",
                                              "outputcontrolpointid",
                                              "position",
                                              "primitiveid",
                                              "rendertargetarrayindex",
                                              "sampleindex",
                                              "stencilref",
                                              "target",
                                              "tessfactor",
                                              "vertexid",
                                              "viewportarrayindex"};

bool IsUnknownSystemValue(std::string_view semantic) {
  const std::string name =
      AsciiLower(semantic.substr(0, semantic.find_last_not_of("0123456789") + 1));
  return name.starts_with("sv_") && std::ranges::count(kSystemValues, name.substr(3)) == 0;
}

// The preprocessor reads `0.xxx` as the number `0.` and a name.
bool IsSwizzledInteger(std::string_view number, std::string_view name) {
  return number.size() > 1 && number.find_first_not_of("0123456789") == number.size() - 1 &&
         number.ends_with('.') && !name.empty() &&
         name.find_first_not_of("xr") == std::string_view::npos;
}

class Respeller {
 public:
  explicit Respeller(std::string_view text) {
    for (const std::string_view line : Split(text, '\n')) tokens_.emplace_back(line);
  }

  Result<std::string> Run() {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (Spells(at, {":", ""}) && IsUnknownSystemValue(tokens_[at + 1]))
        return Lacks("system value " + tokens_[at + 1], at + 1);
      if (Spells(at, {"struct", "", "{"})) last_struct_ = tokens_[at + 1];
      if (Spells(at, {"[", "[", "vk", "::", "push_constant", "]", "]"})) PushConstant(at);
      // The attribute would be ignored.
      if (Spells(at, {"[", "[", "vk", "::", "offset", "(", "", ")", "]", "]"})) {
        Replace(at, 10, "layout(offset = " + tokens_[at + 6] + ")");
        with_offsets_.insert(last_struct_);
      }
      if (Spells(at, {"", "<", "", ">", "", ""}) && with_offsets_.contains(tokens_[at + 2]))
        DB_TRY(BufferWithOffsets(at));
      // Vulkan has no such hint.
      if (Spells(at, {"[", "maxtessfactor", "(", "", ")", "]"})) Replace(at, 6, "");
      if (Spells(at, {"", ""}) && IsSwizzledInteger(tokens_[at], tokens_[at + 1]))
        tokens_[at].insert(tokens_[at].size() - 1, " ");
    }
    return Join(tokens_, "\n");
  }

 private:
  // An empty piece of the pattern matches any token.
  bool Spells(size_t at, std::initializer_list<std::string_view> pattern) const {
    if (at + pattern.size() > tokens_.size()) return false;
    for (const std::string_view piece : pattern) {
      if (!piece.empty() && tokens_[at] != piece) return false;
      ++at;
    }
    return true;
  }

  size_t Find(size_t from, std::string_view token) const {
    return std::find(tokens_.begin() + from, tokens_.end(), token) - tokens_.begin();
  }

  void Replace(size_t at, size_t count, std::string text) {
    std::fill_n(tokens_.begin() + at, count, "");
    tokens_[at] = std::move(text);
  }

  static Diagnostic Lacks(const std::string& what, size_t at) {
    return NeedsDxc("glslang has no " + what, {static_cast<uint32_t>(at + 1), 0});
  }

  // A variable that is no buffer would join the global uniform buffer.
  void PushConstant(size_t attribute) {
    size_t type = attribute + 7;
    while (Spells(type, {"const"}) || Spells(type, {"uniform"})) tokens_[type++].clear();
    if (Spells(type, {"", "", ";"})) {
      Replace(type, 3,
              fmt::format("cbuffer {1} {{ {0} {1}; }};", tokens_[type], tokens_[type + 1]));
    } else if (const size_t end = Find(type, "}");
               Spells(type, {"struct", "", "{"}) && Spells(end, {"}", "", ";"})) {
      Replace(attribute, 7, "");
      Replace(end, 3,
              fmt::format("}}; [[vk::push_constant]] cbuffer {1} {{ {0} {1}; }};",
                          tokens_[type + 1], tokens_[end + 1]));
    }
  }

  // Only as a member of a cbuffer does a struct keep its offsets.
  Status BufferWithOffsets(size_t at) {
    const size_t end = Find(at, ";");
    if (tokens_[at] != "ConstantBuffer" || tokens_[at + 5] == "[" || end == tokens_.size())
      return Lacks("vk::offset in a buffer of this kind", at);
    tokens_[end] = fmt::format("{{ {} {}; }};", tokens_[at + 2], tokens_[at + 4]);
    Replace(at, 4, "cbuffer");
    return {};
  }

  std::vector<std::string> tokens_;
  std::string last_struct_;
  std::set<std::string> with_offsets_;
};

}  // namespace

Result<std::string> RespellHlsl(std::string_view text, std::string_view stage) {
  if (!IsClassicStage(stage))
    return NeedsDxc(fmt::format("glslang compiles no HLSL for the {} stage", stage), {});
  return Respeller(text).Run();
}

}  // namespace databuild
