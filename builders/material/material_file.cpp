#include "builders/material/material_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/shader/glsl_source.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kNone = std::string_view::npos;

Status Expect(bool holds, const Json& value, std::string_view what, std::string_view example) {
  if (holds) return {};
  const bool blank = value.is_string() && value.text.empty();
  return Error(codes::kMaterialValue,
               fmt::format("expected {}, found {}", what, blank ? "\"\"" : value.KindName()),
               fmt::format("write it as {}", example), value.at);
}

Status ExpectPath(const Json& value, std::string_view example) {
  return Expect(value.is_string() && !value.text.empty(), value, "a path", example);
}

Status ReadShader(const Json& path, MaterialFile& material) {
  DB_TRY(ExpectPath(path, R"("lit.frag")"));
  const std::string stage = ShaderStageOf(path.text);
  if (stage.empty()) {
    return Error(codes::kMaterialShader, fmt::format("'{}' is not a shader", path.text),
                 "name a file that ends with " + ShaderSuffixesInWords(), path.at);
  }
  const auto [first, added] = material.shaders.emplace(stage, path);
  if (added) return {};
  return Error(
      codes::kMaterialShader,
      fmt::format("'{}' and '{}' are both {} shaders", first->second.text, path.text, stage),
      "keep one shader for each stage", path.at);
}

Status ReadTexture(const JsonMember& slot, MaterialFile& material) {
  DB_TRY(ExpectPath(slot.value, R"("albedo": "wall.png")"));
  material.textures.emplace(slot.key, slot.value);
  return {};
}

Status CheckDefineName(const JsonMember& define) {
  const std::string& name = define.key;
  if (name.empty() || (name[0] >= '0' && name[0] <= '9') ||
      !std::ranges::all_of(name, IsGlslWordCharacter)) {
    return Error(codes::kMaterialDefine, fmt::format("'{}' cannot be a macro's name", name),
                 "use letters, digits and _, and do not begin with a digit", define.at);
  }
  if (name.starts_with("GL_") || name.find("__") != kNone || name == "defined" ||
      name == "VULKAN") {
    return Error(codes::kMaterialDefine, fmt::format("GLSL reserves the name '{}'", name),
                 "choose another name, without GL_ at its start or __ in it", define.at);
  }
  return {};
}

// A value becomes the rest of a #define line, and must not reach beyond it.
bool FitsOnDefineLine(std::string_view value) {
  const auto allowed = [](char c) {
    return c >= ' ' && c <= '~' && c != '\\' && c != '#' && c != '"';
  };
  return std::ranges::all_of(value, allowed) && value.find("//") == kNone &&
         value.find("/*") == kNone;
}

Status ReadDefine(const JsonMember& define, MaterialFile& material) {
  DB_TRY(CheckDefineName(define));
  const Json& value = define.value;
  if (value.is_bool()) {
    // Were false defined as 0, #ifdef would take it for true.
    if (value.boolean) material.defines[define.key] = "1";
    return {};
  }
  DB_TRY(Expect(value.is_number() || value.is_string(), value, "a number, a string, true or false",
                R"("LIGHTS": 4)"));
  if (!FitsOnDefineLine(value.text)) {
    return Error(codes::kMaterialDefine,
                 fmt::format("the value of '{}' is not plain GLSL", define.key),
                 "write one line of ASCII, without comments, quotes, # or backslashes", value.at);
  }
  material.defines[define.key] = value.text;
  return {};
}

Status ReadStage(const Json& value, MaterialFile& material) {
  DB_TRY(Expect(value.is_string(), value, "a stage", R"("$stage": "development")"));
  material.stage = ParseEnvironment(value.text);
  if (material.stage) return {};
  return Error(codes::kMaterialValue, fmt::format("unknown stage '{}'", value.text),
               SuggestName(value.text, {kEnvironmentNames.begin(), kEnvironmentNames.end()}),
               value.at);
}

void Note(const Status& status, MaterialFile& material) {
  if (!status.ok()) material.errors.push_back(status.error());
}

Status ReadMember(const JsonMember& member, MaterialFile& material) {
  const Json& value = member.value;
  if (member.key == "shaders") {
    DB_TRY(Expect(value.is_array(), value, "an array", R"("shaders": ["lit.vert", "lit.frag"])"));
    for (const Json& path : value.items) Note(ReadShader(path, material), material);
  } else if (member.key == "defines") {
    DB_TRY(Expect(value.is_object(), value, "an object", R"("defines": {"FOG": 1})"));
    for (const JsonMember& define : value.members) Note(ReadDefine(define, material), material);
  } else if (member.key == "textures") {
    DB_TRY(Expect(value.is_object(), value, "an object", R"("textures": {"albedo": "wall.png"})"));
    for (const JsonMember& slot : value.members) Note(ReadTexture(slot, material), material);
  } else if (member.key == "$stage") {
    return ReadStage(value, material);
  } else if (member.key != "$schema") {
    return Error(codes::kMaterialKey, fmt::format("a material has no key '{}'", member.key),
                 SuggestName(member.key, {"shaders", "defines", "textures", "$stage"}), member.at);
  }
  return {};
}

}  // namespace

Result<MaterialFile> ReadMaterial(ByteView bytes) {
  DB_ASSIGN(const Json root, ParseJson(bytes));
  DB_TRY(Expect(root.is_object(), root, "an object", R"({"shaders": ["lit.frag"]})"));
  MaterialFile material;
  for (const JsonMember& member : root.members) Note(ReadMember(member, material), material);
  return material;
}

}  // namespace databuild
