#include "builders/model/model_builder.h"

#include <fmt/core.h>
#include <meshoptimizer.h>

#include <algorithm>
#include <utility>

#include "builders/image_uses.h"
#include "builders/job_source.h"
#include "builders/model/draco_meshes.h"
#include "builders/model/glb_writer.h"
#include "builders/model/gltf_file.h"
#include "builders/model/gltf_reader.h"
#include "builders/model/image_files.h"
#include "builders/model/images.h"
#include "builders/model/json_tree.h"
#include "builders/model/lods.h"
#include "builders/model/meshopt_views.h"
#include "builders/model/obj_reader.h"
#include "builders/model/optimize.h"
#include "builders/model/quantize.h"
#include "builders/model/scene_file.h"
#include "builders/model/texture_uses.h"
#include "builders/model/uri.h"
#include "builders/model/wavefront_text.h"
#include "builders/rename_index.h"
#include "core/json_limit.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace model {
namespace {

SettingSpec OnForWeb(std::string name) {
  return {.name = std::move(name), .default_value = "auto", .choices = {"auto", "true", "false"}};
}

bool IsOn(const Job& job, std::string_view setting) {
  const std::string_view value = job.settings.String(setting);
  return value == "auto" ? job.options.Bool("web") : value == "true";
}

Result<std::vector<double>> LodShares(const Job& job) {
  DB_ASSIGN(const Json list, ParseJsonText(job.settings.String("lods")));
  std::vector<double> shares;
  for (const Json& item : list.items) {
    const double share = item.AsDouble().value_or(0);
    if (share <= 0 || share >= (shares.empty() ? 1 : shares.back()) || shares.size() == kMostLods) {
      return Error(
          codes::kBadSetting, fmt::format("model.lods is {}", WriteJson(list)),
          fmt::format("give up to {} shares between 0 and 1, each less than the one before",
                      kMostLods));
    }
    shares.push_back(share);
  }
  return shares;
}

BuilderInfo ModelInfo() {
  std::vector<std::string> facts = LodFactNames();
  facts.insert(facts.begin(),
               {"triangles", "vertices", "meshes", "materials", "nodes", "animations"});
  return {.type = "Model",
          .type_id = kModelType,
          .suffixes = {"gltf", "glb", "obj", "fbx", "dae"},
          .output_suffix = "glb",
          .settings = {{.name = "optimize", .default_value = true},
                       OnForWeb("quantize"),
                       OnForWeb("compress"),
                       {.name = "lods", .default_value = "[]", .min = 0, .max = 1}},
          .versions = {{"builder", "5"},
                       {"assimp", DATABUILD_ASSIMP_VERSION},
                       {"draco", DATABUILD_DRACO_VERSION},
                       {"meshoptimizer", std::to_string(MESHOPTIMIZER_VERSION)},
                       {"tinyobjloader", DATABUILD_TINYOBJLOADER_VERSION}},
          .feeder_suffixes = {"bin", "mtl"},
          .scans = true,
          .splits = true,
          .isolated = true,
          .facts = std::move(facts),
          .distributable = true,
          .names_files = true,
          .size_limits = {{"gltf", kMaxJsonBytes},
                          {"obj", kMaxModelBytes, codes::kModelTooLarge},
                          {"mtl", kMaxModelBytes, codes::kModelTooLarge},
                          {"fbx", kMaxModelBytes, codes::kModelTooLarge},
                          {"dae", kMaxModelBytes, codes::kModelTooLarge}},
          .streams = true,
          .text_suffixes = {"gltf", "obj", "mtl", "fbx", "dae"}};
}

// Of what is stored: a mesh counts once, however many nodes show it.
Settings Measure(const Model& model) {
  int64_t triangles = 0;
  int64_t vertices = 0;
  std::set<size_t> counted;
  for (const Json* primitive : Select(model.root, "meshes/*/primitives/*")) {
    const Json* position = (*primitive)["attributes"].Find("POSITION");
    if (position == nullptr) continue;
    if (counted.insert(IndexOf(*position)).second)
      vertices += static_cast<int64_t>(model.accessors[IndexOf(*position)].count());
    triangles += TrianglesOf(model, *primitive);
  }
  Settings facts;
  facts.Set("triangles", triangles);
  facts.Set("vertices", vertices);
  for (const char* list : {"meshes", "materials", "nodes", "animations"}) {
    facts.Set(list, static_cast<int64_t>(model.root[list].items.size()));
  }
  return facts;
}

bool IsWavefront(const ScanInput& input) { return input.role == kMtlRole || input.suffix == "obj"; }

Result<std::vector<Mention>> FindMentions(const ScanInput& input) {
  if (input.role == kMtlRole) {
    DB_ASSIGN(std::vector<Mention> mentions, MtlMentions(input.bytes));
    DB_TRY(AddMtlUses(input.bytes, mentions));
    return mentions;
  }
  // Only their split can tell.
  if (IsSceneFile(input.suffix)) return std::vector<Mention>();
  if (input.suffix == "obj") return ObjMentions(input.bytes);
  DB_ASSIGN(const GltfFile file, ParseGltf(input.bytes));
  return GltfMentions(file.root);
}

// `size` is that of the file and its buffers.
uint64_t GltfMemory(ByteView head, uint64_t size) {
  constexpr size_t kJsonSizeAt = 12;
  constexpr uint64_t kLikelyLargestJson = uint64_t{16} << 20;
  const auto holds = [&](ByteView text) { return head.find(text) != ByteView::npos; };
  uint64_t json = head.size() < kJsonSizeAt + 4 ? 0
                  : IsGlb(head)                 ? LoadRaw<uint32_t>(head, kJsonSizeAt)
                  : Trim(head).ends_with('}') || holds(";base64,") ? head.size()
                                                                   : kLikelyLargestJson;
  json = std::min(json, size);
  return json * 56 + size * (holds(kMeshoptExtension) || holds(kDracoExtension) ? 64 : 6);
}

class ModelBuilder final : public Builder {
 public:
  ModelBuilder() : Builder(ModelInfo()) {}

  Settings Options(const Target& target, Environment) const override {
    Settings options;
    options.Set("images", ImageSuffix(target.texture));
    options.Set("web", target.texture == "web");
    return options;
  }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    DB_ASSIGN(std::vector<Mention> mentions, FindMentions(input));
    ScanOutput output;
    std::set<std::tuple<LinkKind, std::string, std::string>> seen;
    for (Mention& mention : mentions) {
      if (!seen.emplace(mention.request.kind, mention.request.name, mention.request.role).second)
        continue;
      output.requests.push_back(std::move(mention.request));
    }
    return output;
  }

  Result<SplitOutput> Split(const Job& job) const override {
    if (job.source().suffix == "obj") return SplitOutput{};
    return IsSceneFile(job.source().suffix) ? SplitSceneFile(job) : SplitGltf(job);
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    const bool is_obj = job.source().suffix == "obj";
    const bool is_imported = job.source().suffix == kImportedSuffix;
    DB_ASSIGN(const std::vector<double> lods, LodShares(job));
    DB_ASSIGN(Model model, is_obj ? ReadObj(job) : ReadGltf(job));
    ForgetSource(job);
    if (is_imported) LinkArtistImages(model, job.source());
    NameImageFiles(model, job);
    if (IsOn(job, "quantize")) QuantizeModel(model);
    if (job.settings.Bool("optimize")) {
      OptimizeMeshes(model, TriangleOrder::kOptimize);
    } else if (is_obj || is_imported) {
      OptimizeMeshes(model, TriangleOrder::kKeep);
    }
    CompileOutput output{.references = ImageReferences(model.root),
                         .facts = Measure(model),
                         .diagnostics = std::move(model.warnings)};
    AddLods(model, lods, output.facts);
    DB_ASSIGN(output.bytes, WriteGlb(std::move(model), IsOn(job, "compress") ? Compression::kMeshopt
                                                                             : Compression::kNone));
    if (job.stream != nullptr) DB_TRY(job.stream->Write(std::exchange(output.bytes, {})));
    return output;
  }

  Cost Estimate(ByteView head, uint64_t size, const Settings&) const override {
    const bool is_json = !IsGlb(head) && head.substr(0, 16).find('{') != ByteView::npos;
    // A binary FBX is compressed, and each of its corners becomes a vertex.
    if (head.starts_with(kFbxMagic)) size *= 8;
    const uint64_t bytes = is_json ? size + std::min<uint64_t>(size * 20, 64 << 20) : size;
    const uint64_t memory = is_json || IsGlb(head) ? GltfMemory(head, size) : size * 16;
    return {.microseconds = 200 + bytes / 25, .memory_bytes = (1 << 20) + memory};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    if (IsSceneFile(input.suffix) && !renames.empty()) {
      return Error(
          codes::kCannotRewrite, "the paths in an FBX or Collada file cannot be edited",
          "move the model and its images together, or export it again with their new paths");
    }
    DB_ASSIGN(const std::vector<Mention> mentions, FindMentions(input));
    const RenameIndex index(renames);
    std::vector<TextEdit> edits;
    for (const Mention& mention : mentions) {
      const Rename* rename = index.Find(mention.request.name);
      // An image is mentioned once for each of its uses.
      if (rename == nullptr || (!edits.empty() && edits.back().offset == mention.offset)) continue;
      edits.push_back({mention.offset, mention.length,
                       IsWavefront(input) ? rename->to : WriteJson(PathToUri(rename->to))});
    }
    if (edits.empty()) return input.bytes;
    if (IsWavefront(input) || !IsGlb(input.bytes)) return EditText(input.bytes, std::move(edits));
    DB_ASSIGN(const GlbChunks chunks, ReadGlbChunks(input.bytes));
    DB_ASSIGN(const Bytes json, EditText(chunks.json, std::move(edits)));
    return ReplaceGlbJson(chunks, json);
  }
};

}  // namespace
}  // namespace model

std::unique_ptr<Builder> MakeModelBuilder() { return std::make_unique<model::ModelBuilder>(); }

}  // namespace databuild
