#include "builders/texture/composed/composition.h"

#include <fmt/core.h>

#include "builders/rename_index.h"
#include "builders/texture/surfaces.h"
#include "core/json.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild::texture {
namespace {

constexpr std::string_view kChannelLetters = "rgba";

Result<Composition::Input> ReadInput(const Json& value) {
  if (!value.is_string() || value.text.empty()) {
    return Error(codes::kTextureComposition, "an image's path is needed here",
                 "write one in quotes, such as \"sky.png\"", value.at);
  }
  return Composition::Input{value.text, "", value.at, value.offset, value.length};
}

Status ReadImageList(const Json& value, Composition& composition) {
  const bool is_cube = composition.kind == Composition::Kind::kCube;
  const std::vector<Json> items = is_cube && value.is_string() ? std::vector{value} : value.items;
  if (is_cube && items.size() != 1 && items.size() != kCubeFaces) {
    return Error(codes::kTextureComposition,
                 fmt::format("a cube takes six images or one, and this has {}", items.size()),
                 "list the faces +X, -X, +Y, -Y, +Z and -Z, or name one strip, cross or panorama",
                 value.at);
  }
  if (items.empty()) {
    return Error(codes::kTextureComposition, "'layers' lists no image",
                 R"(write a list, such as ["grass.png", "rock.png"])", value.at);
  }
  for (const Json& item : items) {
    DB_ASSIGN(composition.inputs.emplace_back(), ReadInput(item));
  }
  return {};
}

Result<size_t> ChannelNamed(std::string_view name, Position at) {
  if (name.size() == 1 && kChannelLetters.find(name) != std::string_view::npos)
    return kChannelLetters.find(name);
  return Error(codes::kTextureComposition, fmt::format("there is no channel '{}'", name),
               "use one of: r, g, b, a", at);
}

Status ReadChannels(const Json& value, Composition& composition) {
  for (const JsonMember& member : value.members) {
    DB_ASSIGN(const size_t to, ChannelNamed(member.key, member.at));
    if (member.value.is_number()) {
      const double constant = member.value.AsDouble().value_or(-1);
      if (constant < 0 || constant > 1) {
        return Error(codes::kTextureComposition, "a channel's value is outside 0 to 1",
                     "write 1 for white, and 0.5 for half of it", member.value.at);
      }
      composition.constants[to] = static_cast<float>(constant);
      continue;
    }
    DB_ASSIGN(Composition::Input input, ReadInput(member.value));
    input.to = to;
    // A colon before the suffix is the file's own.
    if (const size_t colon = input.path.find_last_of(":./");
        colon != std::string::npos && input.path[colon] == ':') {
      input.ending = input.path.substr(colon);
      input.path.resize(colon);
      DB_ASSIGN(input.from, ChannelNamed(input.ending.substr(1), input.at));
    }
    composition.inputs.push_back(std::move(input));
  }
  if (!composition.inputs.empty()) return {};
  return Error(codes::kTextureComposition, "'channels' names no image",
               R"(write an object, such as {"r": "ao.png", "g": "masks.png:a"})", value.at);
}

}  // namespace

Result<Composition> ReadComposition(ByteView bytes) {
  // In the order of Composition::Kind.
  const std::vector<std::string> keys = {"cube", "layers", "channels"};
  DB_ASSIGN(const Json root, ParseJson(bytes));
  for (const JsonMember& member : root.members) {
    if (std::ranges::count(keys, member.key) > 0) continue;
    return Error(codes::kTextureComposition, fmt::format("there is no key '{}'", member.key),
                 SuggestName(member.key, keys), member.at);
  }
  if (root.members.size() != 1) {
    return Error(codes::kTextureComposition,
                 "a composed texture has exactly one of 'cube', 'layers' and 'channels'",
                 R"(write one, such as {"cube": "sky.png"})",
                 root.members.empty() ? root.at : root.members[1].at);
  }
  const JsonMember& member = root.members[0];
  Composition composition{
      static_cast<Composition::Kind>(std::ranges::find(keys, member.key) - keys.begin())};
  DB_TRY(composition.kind == Composition::Kind::kChannels
             ? ReadChannels(member.value, composition)
             : ReadImageList(member.value, composition));
  return composition;
}

Result<ScanOutput> ScanComposition(ByteView bytes) {
  DB_ASSIGN(const Composition composition, ReadComposition(bytes));
  ScanOutput output;
  for (const Composition::Input& input : composition.inputs)
    output.requests.push_back({.kind = LinkKind::kInclude, .name = input.path, .at = input.at});
  return output;
}

Result<Bytes> RewriteComposition(ByteView bytes, const std::vector<Rename>& renames) {
  DB_ASSIGN(const Composition composition, ReadComposition(bytes));
  const RenameIndex index(renames);
  std::vector<TextEdit> edits;
  for (const Composition::Input& input : composition.inputs) {
    const Rename* rename = index.Find(input.path);
    if (rename != nullptr)
      edits.push_back({input.offset, input.length, WriteJson(rename->to + input.ending)});
  }
  return EditText(bytes, std::move(edits));
}

}  // namespace databuild::texture
