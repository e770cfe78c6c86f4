#include "builders/model/gltf_file.h"

#include <fmt/core.h>

#include "builders/model/errors.h"
#include "builders/model/json_tree.h"
#include "builders/model/meshopt_views.h"
#include "builders/model/texture_uses.h"
#include "builders/model/uri.h"

namespace databuild::model {
namespace {

void ClearPositions(Json& value) {
  value.at = {};
  for (Json& item : value.items) ClearPositions(item);
  for (JsonMember& member : value.members) ClearPositions(member.value);
}

Result<Json> ParseJsonChunk(ByteView json) {
  Result<Json> root = ParseJson(json);
  if (!root.ok()) return Invalid("in the GLB's JSON chunk: " + root.error().cause);
  ClearPositions(*root);
  return root;
}

Status CheckVersion(const Json& root) {
  const Json& version = root["asset"]["version"];
  if (version.is_null()) return Invalid("this is not glTF: it has no asset.version", root.at);
  if (version.is_string() && version.text.starts_with("2.")) return {};
  return Error(codes::kModelVersion, fmt::format("this is glTF version {}", WriteJson(version)),
               "export the model as glTF 2.0", version.at);
}

bool IsExternal(const Json& uri) { return uri.is_string() && !IsDataUri(uri.text); }

}  // namespace

Result<GltfFile> ParseGltf(ByteView bytes) {
  if (bytes.empty()) return Empty("the file is empty");
  GltfFile file;
  if (IsGlb(bytes)) {
    DB_ASSIGN(file.chunks, ReadGlbChunks(bytes));
  }
  DB_ASSIGN(file.root, file.chunks ? ParseJsonChunk(file.chunks->json) : ParseJson(bytes));
  DB_TRY(CheckVersion(file.root));
  return file;
}

std::vector<Mention> GltfMentions(const Json& root) {
  std::vector<Mention> mentions;
  for (const Json& buffer : root["buffers"].items) {
    const Json* uri = &buffer["uri"];
    if (!IsExternal(*uri) || IsFallbackBuffer(buffer)) continue;
    mentions.push_back({{.kind = LinkKind::kInclude, .name = UriToPath(uri->text), .at = uri->at},
                        uri->offset,
                        uri->length});
  }
  const std::vector<ImageUses> images = UsesOfImages(root);
  for (size_t i = 0; i < images.size(); ++i) {
    const Json& uri = root["images"].items[i]["uri"];
    if (!IsExternal(uri)) continue;
    for (const std::string& use : images[i].uses) {
      mentions.push_back(
          {ImageRequest(UriToPath(uri.text), uri.at, IfMissing::kFail), uri.offset, uri.length});
      mentions.back().request.role = use;
    }
  }
  return mentions;
}

}  // namespace databuild::model
