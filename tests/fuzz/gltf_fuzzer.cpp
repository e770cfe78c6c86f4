// The input is a byte of options, a buffer, and a glTF document or a whole GLB.
#include <algorithm>
#include <random>

#include "core/platform/module.h"
#include "tests/fuzz/model_harness.h"

// The fuzzers are built without the modules, which hold other people's parsers.
databuild::Result<void*> databuild::LoadModuleFunction(std::string_view, const char*) {
  return Error(codes::kMissingModule, "", "");
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace databuild::fuzz {
namespace {

constexpr uint8_t kOptimize = 1;
// The document and the buffer are made into a GLB whose sizes are right.
constexpr uint8_t kPack = 2;

Bytes PackGlb(ByteView json, ByteView buffer) {
  const auto chunk = [](ByteView type, Bytes data, char padding) {
    data.append(-data.size() % 4, padding);
    return Raw(static_cast<uint32_t>(data.size())).append(type) + data;
  };
  const Bytes chunks = chunk("JSON", Bytes(json), ' ') + chunk({"BIN\0", 4}, Bytes(buffer), '\0');
  return "glTF" + Raw(uint32_t{2}, static_cast<uint32_t>(12 + chunks.size())) + chunks;
}

// An accessor without a view is that many zeros, and the builder takes up to 1 GiB of them.
bool DeclaresManyZeros(ByteView file) {
  const Result<Json> root = ParseJson(file.starts_with("glTF") ? JsonChunk(file) : file);
  return root.ok() && std::ranges::any_of((*root)["accessors"].items, [](const Json& accessor) {
           const uint64_t count = accessor["count"].AsUint().value_or(0);
           return accessor["bufferView"].is_null() && count > 10000 && count <= (1 << 28);
         });
}

void ListValues(Json& value, std::vector<Json*>& values) {
  values.push_back(&value);
  for (Json& item : value.items) ListValues(item, values);
  for (auto& member : value.members) ListValues(member.value, values);
}

// Replaces, adds or removes one value. Changes to bytes seldom get past the JSON parser.
void MutateValue(Json& root, std::minstd_rand& random) {
  constexpr std::array<int64_t, 10> kNumbers = {-1,   12,   48,   5120,  5121,
                                                5123, 5125, 5126, 65535, UINT32_MAX};
  std::vector<Json*> values;
  ListValues(root, values);
  const auto pick = [&](auto& list) { return list.begin() + random() % list.size(); };
  const Json other = **pick(values);
  Json& value = **pick(values);
  const bool adds = random() % 2 == 0;
  if (random() % 4 == 0) {
    value = other;
  } else if (!value.items.empty()) {
    if (adds) value.items.push_back(Json(*pick(value.items)));
    if (!adds) value.items.erase(pick(value.items));
  } else if (!value.members.empty()) {
    if (!adds) value.members.erase(pick(value.members));
    if (adds && !other.members.empty()) value.members.push_back(*pick(other.members));
  } else {
    value = adds ? Json(random() % 7) : Json(*pick(kNumbers));
  }
}

Bytes Document(ByteView uri, ByteView rest) {
  return R"({"asset":{"version":"2.0"},"buffers":[{)" + Bytes(uri) + R"("byteLength":56}],
"bufferViews":[{"buffer":0,"byteLength":48,"byteStride":12},{"buffer":0,"byteOffset":48,
"byteLength":6},{"buffer":0,"byteLength":48}],"accessors":[
{"bufferView":0,"componentType":5126,"count":4,"type":"VEC3"},
{"bufferView":1,"componentType":5121,"count":6,"type":"SCALAR"},
{"componentType":5126,"count":4,"type":"VEC3","sparse":{"count":2,
"indices":{"bufferView":1,"componentType":5121},"values":{"bufferView":2}}},
{"bufferView":2,"componentType":5126,"count":2,"type":"SCALAR"},
{"bufferView":2,"componentType":5122,"count":1,"type":"MAT3"}],)" +
         Bytes(rest) + "}";
}

}  // namespace

bool Fuzz(ByteView bytes) {
  Input input(bytes);
  const auto options = input.Number<uint8_t>();
  const ByteView buffer = input.Piece();
  const Bytes file = (options & kPack) != 0 ? PackGlb(input.rest(), buffer) : Bytes(input.rest());
  if (DeclaresManyZeros(file)) return false;
  return FuzzModel(file, file.starts_with("glTF") ? "glb" : "gltf", buffer,
                   (options & kOptimize) != 0);
}

std::vector<Bytes> Seeds() {
  const Bytes buffer = Raw(std::array<float, 12>{0, 1, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0},
                           std::array<uint8_t, 8>{0, 1, 2, 0, 2, 3});
  const ByteView animated = R"("scene":0,"scenes":[{"nodes":[0]}],
"nodes":[{"children":[1],"mesh":0,"skin":0},{"name":"bone"}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1,"targets":[{"POSITION":2}]},
{"attributes":{"POSITION":0},"mode":5}]}],"skins":[{"joints":[1],"inverseBindMatrices":4}],
"animations":[{"channels":[{"sampler":0,"target":{"node":0,"path":"weights"}}],
"samplers":[{"input":3,"output":3}]}])";
  const ByteView textured = R"("meshes":[{"primitives":[{"attributes":{"POSITION":0,"NORMAL":2},
"indices":1,"material":0}]}],"materials":[{"alphaMode":"BLEND","normalTexture":{"index":0},
"pbrMetallicRoughness":{"baseColorTexture":{"index":1}}}],"textures":[{"source":0},{"source":1}],
"images":[{"uri":"a%20b.png","extras":1},{"name":"skin","uri":"data:image/png;base64,iVBORw0KGgo="},
{"bufferView":2,"mimeType":"image/webp"}])";
  const ByteView extended = R"("extensionsUsed":["X_y","EXT_mesh_gpu_instancing"],
"nodes":[{"extensions":{"X_y":{"data":2},"EXT_mesh_gpu_instancing":{"attributes":{"SCALE":0}}}}])";
  const Bytes inline_buffer = R"("uri":"data:;base64,)" + Bytes(76, 'A') + R"(",)";
  return {Raw(kOptimize) + Sized(buffer) + Document(R"("uri":"a.bin",)", animated),
          Raw(uint8_t{kOptimize | kPack}) + Sized(buffer) + Document("", textured),
          Raw(uint8_t{0}) + Sized("") + Document(inline_buffer, extended),
          Raw(uint8_t{0}) + Sized("") + PackGlb(Document("", animated), buffer)};
}

}  // namespace databuild::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  using namespace databuild;
  std::minstd_rand random(seed);
  fuzz::Input input({reinterpret_cast<const char*>(data), size});
  input.Take(1);
  input.Piece();
  Result<Json> root = ParseJson(input.rest());
  if (!root.ok() || random() % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  fuzz::MutateValue(*root, random);
  const size_t start = size - input.rest().size();
  const std::string text = WriteJson(*root);
  if (start + text.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  std::ranges::copy(text, data + start);
  return start + text.size();
}
