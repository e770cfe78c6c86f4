#include "builders/material/shader_surface.h"

#include <algorithm>

#include "builders/material/shader_variables.h"
#include "builders/shader/permutation.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr uint32_t kMostLocations = 256;

uint32_t SetOf(const Variable& variable) {
  const auto number = [](const auto& arguments, size_t index) {
    return arguments && index < arguments->size() ? NumberOf((*arguments)[index]) : std::nullopt;
  };
  if (const auto set = number(ArgumentsOf(variable.qualifiers, "set"), 0)) return *set;
  if (const auto set = number(ArgumentsOf(variable.qualifiers, "binding"), 1)) return *set;
  for (const Token& token : variable.whole) {
    if (token.text.starts_with("space")) return DecimalOf(token.text.substr(5)).value_or(0);
  }
  return 0;
}

bool IsTextureType(std::string_view type) {
  if (type.starts_with('i') || type.starts_with('u')) type.remove_prefix(1);
  for (const std::string_view kind : {"sampler", "texture", "Texture"}) {
    for (const std::string_view shape : {"1D", "2D", "3D", "Cube"}) {
      if (type.starts_with(kind) && type.substr(kind.size()).starts_with(shape)) return true;
    }
  }
  return false;
}

// Sets the scalar and the components, and gives the count of locations; 0 for any other type.
uint32_t ReadNumericType(std::string_view type, Varying& varying) {
  constexpr std::pair<std::string_view, char> kStems[] = {
      {"float", 'f'}, {"half", 'f'}, {"int", 'i'},  {"uint", 'u'},
      {"vec", 'f'},   {"ivec", 'i'}, {"uvec", 'u'}, {"mat", 'f'}};
  for (const auto& [stem, scalar] : kStems) {
    if (!type.starts_with(stem)) continue;
    const std::string_view size = type.substr(stem.size());
    const bool matrix = stem == "mat";
    if (size.find_first_not_of("1234x") != std::string_view::npos ||
        (size.size() > 1 && !(matrix && size.size() == 3)) || size == "x")
      return 0;
    varying.scalar = scalar;
    varying.components = size.empty() ? 1 : size.back() - '0';
    return matrix && !size.empty() ? size[0] - '0' : 1;
  }
  return 0;
}

// Gives locations to a stage's inputs or its outputs, as the compiler does.
class Placer {
 public:
  /// Reads the location among the qualifiers of a variable, a block or a member, if there is one.
  void Seek(Tokens qualifiers, bool is_member) {
    const auto location = ArgumentsOf(qualifiers, "location");
    const auto number = location && !location->empty() ? NumberOf(location->front()) : std::nullopt;
    sure_ = sure_ && location.has_value() == number.has_value() &&
            !ArgumentsOf(qualifiers, "component");
    next_ = number.value_or(next_);
    explicit_ = explicit_ || location.has_value();
    implicit_ = implicit_ || (!location && !is_member);
  }

  void Place(const Variable& variable, size_t skipped_lengths, Varying varying) {
    varying.name = variable.name.text;
    varying.type = variable.type;
    varying.line = variable.name.line;
    uint64_t count = ReadNumericType(variable.type, varying);
    for (size_t i = skipped_lengths; i < variable.lengths.size(); ++i)
      count = std::min<uint64_t>(count * NumberOf(variable.lengths[i]).value_or(0), kMostLocations);
    sure_ = sure_ && count > 0 && count < kMostLocations;
    for (; sure_ && count > 0; --count) sure_ = placed_.emplace(next_++, varying).second;
  }

  void GiveUp() { sure_ = false; }

  std::optional<Varyings> Finish() const {
    return sure_ && !(explicit_ && implicit_) ? std::optional(placed_) : std::nullopt;
  }

 private:
  Varyings placed_;
  uint32_t next_ = 0;
  bool sure_ = true;
  bool explicit_ = false;
  bool implicit_ = false;
};

class SurfaceReader {
 public:
  SurfaceReader(std::string_view permutation, std::string_view stage)
      : tokens_(TokensOf(permutation)),
        outline_(OutlineOf(tokens_)),
        stage_(stage),
        hlsl_(LanguageOfPermutation(permutation) == ShaderLanguage::kHlsl) {
    for (const ShaderFunction& function : outline_.functions) {
      for (const Token& token : function.body) mentioned_.insert(token.text);
    }
  }

  ShaderSurface Read() {
    ShaderSurface surface;
    for (const Tokens declaration : outline_.declarations) {
      for (const Variable& variable : VariablesOf(declaration, true)) {
        if (!IsTextureType(variable.type)) continue;
        surface.textures.push_back({std::string(variable.name.text), SetOf(variable),
                                    mentioned_.contains(variable.name.text) &&
                                        !variable.type.ends_with("Shadow") &&
                                        variable.lengths.empty()});
      }
    }
    // The outputs come first, as they say which inputs are needed.
    surface.outputs = hlsl_ ? ReadHlslVaryings(false) : ReadGlslVaryings(false);
    needed_ = NamesBehind(outline_, results_);
    surface.inputs = hlsl_ ? ReadHlslVaryings(true) : ReadGlslVaryings(true);
    return surface;
  }

 private:
  // `owner` is the block's or struct's variable, if it has one.
  Varying Describe(const Variable& variable, std::string_view owner, std::string key) {
    const std::string name(variable.name.text);
    results_.emplace(owner.empty() ? name : std::string(owner));
    return {.key = std::move(key),
            .mentioned = mentioned_.contains(name),
            .needed = needed_.contains(owner.empty() ? name : std::string(owner) + "." + name)};
  }

  // Such a variable is an array, with an element for each vertex.
  bool IsPerVertex(Tokens declaration, bool input) const {
    if (HasWord(declaration, "patch")) return false;
    if (!input) return stage_ == "tesc" || stage_ == "mesh";
    return stage_ != "frag"
               ? stage_ != "vert"
               : HasWord(declaration, "pervertexEXT") || HasWord(declaration, "pervertexNV");
  }

  std::optional<Varyings> ReadGlslVaryings(bool input) {
    Placer placer;
    for (const Tokens declaration : outline_.declarations) {
      const size_t brace = FindOutside(declaration, "{");
      const Tokens head = declaration.first(brace);
      if (!HasWord(head, input ? "in" : "out") && !HasWord(head, "varying")) continue;
      // Such as `layout(triangles) in`, and built-ins that are declared again.
      if (head.back() == "in" || head.back() == "out" ||
          VariableOf(head).name.text.starts_with("gl_"))
        continue;
      if (HasWord(head, "varying") || HasWord(head, "taskNV")) placer.GiveUp();
      const size_t skipped = IsPerVertex(head, input) ? 1 : 0;
      placer.Seek(head, false);
      if (brace == declaration.size()) {
        for (const Variable& variable : VariablesOf(declaration, true))
          placer.Place(variable, skipped, Describe(variable, "", std::string(variable.name.text)));
        continue;
      }
      const Variable block = VariableOf(declaration.subspan(brace));
      if (block.lengths.size() > skipped) placer.GiveUp();
      for (const Variable& member : MembersOf(declaration)) {
        placer.Seek(member.qualifiers, true);
        placer.Place(member, 0, Describe(member, block.name.text, std::string(member.name.text)));
      }
    }
    return placer.Finish();
  }

  void PlaceHlsl(const Variable& variable, std::string_view owner, Placer& placer) {
    std::string semantic = AsciiLower(variable.semantic);
    if (semantic.starts_with("sv_") || ArgumentsOf(variable.qualifiers, "builtin")) {
      results_.emplace(variable.name.text);
      return;
    }
    if (!semantic.empty() && !DecimalOf(semantic.substr(semantic.size() - 1))) semantic += '0';
    if (!variable.lengths.empty()) placer.GiveUp();
    placer.Seek(variable.qualifiers, false);
    const bool placed = ArgumentsOf(variable.qualifiers, "location").has_value();
    placer.Place(variable, 0, Describe(variable, owner, placed ? "" : semantic));
  }

  void PlaceHlslParameter(const Variable& parameter, Placer& placer) {
    const std::string_view type = parameter.element.empty() ? parameter.type : parameter.element;
    for (const Tokens declaration : outline_.declarations) {
      if (declaration.size() < 3 || declaration[0] != "struct" || declaration[1] != type) continue;
      if (declaration[2] != "{" || ArgumentsOf(parameter.qualifiers, "location")) placer.GiveUp();
      for (const Variable& member : MembersOf(declaration))
        PlaceHlsl(member, parameter.name.text, placer);
      return;
    }
    PlaceHlsl(parameter, "", placer);
  }

  std::optional<Varyings> ReadHlslVaryings(bool input) {
    const auto main = std::ranges::find(outline_.functions, "main", &ShaderFunction::name);
    // Tessellation has a second function, whose results share the locations.
    if (main == outline_.functions.end() || stage_.starts_with("tes")) return std::nullopt;
    Placer placer;
    if (!input) {
      Variable result = VariableOf(main->head);
      if (const size_t colon = FindOutside(main->head, ":"); colon + 1 < main->head.size())
        result.semantic = main->head[colon + 1].text;
      if (result.type != "void") PlaceHlslParameter(result, placer);
    }
    for (const Variable& parameter : VariablesOf(main->parameters, false)) {
      const bool both =
          HasWord(parameter.qualifiers, "inout") && !parameter.type.ends_with("Stream");
      const bool output =
          HasWord(parameter.qualifiers, "out") || parameter.type.ends_with("Stream");
      if (!HasWord(parameter.qualifiers, "uniform") && (both || output != input))
        PlaceHlslParameter(parameter, placer);
    }
    return placer.Finish();
  }

  const std::vector<Token> tokens_;
  const ShaderOutline outline_;
  const std::string_view stage_;
  const bool hlsl_;
  std::set<std::string_view> mentioned_;
  std::set<std::string> results_ = {"gl_Position", "gl_FragDepth"};
  std::set<std::string> needed_;
};

}  // namespace

ShaderSurface ReadSurface(std::string_view permutation, std::string_view stage) {
  return SurfaceReader(permutation, stage).Read();
}

}  // namespace databuild
