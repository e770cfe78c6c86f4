#include "databuild/serve/page/forms/form_source.h"

#include "builders/data/instance.h"
#include "builders/material/shader_surface.h"
#include "core/text_file.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/graph/analyzer.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/names.h"
#include "databuild/serve/page/forms/built_in_forms.h"
#include "formats/package_file.h"
#include "schema/msgpack.h"
#include "schema/scalar_reader.h"
#include "schema/stripping.h"
#include "schema/type_traits.h"
#include "schema/value_checks.h"

namespace databuild::serve {
namespace {

// What only the build's thread can find out.
struct FormInputs {
  TypeId type = 0;
  /// The asset's file and its bases, and for each its path and its relative names as rooted ones.
  Job job;
  std::vector<std::string> paths;
  std::vector<std::vector<Rename>> rooted;
  std::vector<Diagnostic> problems;
  /// A material's, as permutations, by stage.
  std::map<std::string, Bytes> shaders;
};

// The asset again with other bytes, which lie in the store as an imported file's do.
Result<Asset> AnalyzeDraft(Graph& graph, Asset draft, ByteView bytes) {
  draft.kind = AssetKind::kImported;
  draft.file.size = bytes.size();
  DB_ASSIGN(draft.file.digest, graph.cache.store.Put(bytes));
  PatternMatches patterns(graph);
  std::unordered_set<Digest> fetched;
  for (size_t known = SIZE_MAX; std::exchange(known, fetched.size()) != fetched.size();) {
    for (const SourceFile& lent : Analyze(graph, patterns, fetched, draft))
      fetched.insert(lent.digest);
  }
  return draft;
}

Status AddFileAndBases(Graph& graph, const Asset& own, FormInputs& inputs) {
  std::map<AssetKey, uint32_t> places = {{own.key, 0}};
  for (const Asset* next = &own; next != nullptr;) {
    const Asset& asset = *std::exchange(next, nullptr);
    InputFile& file = inputs.job.files.emplace_back(InputFile{.suffix = asset.SuffixAt(0)});
    DB_ASSIGN(file.bytes, ReadInput(graph, asset, 0));
    inputs.paths.push_back(asset.file.path);
    std::vector<Rename>& rooted = inputs.rooted.emplace_back();
    for (const Link& link : asset.LinksAt(0)) {
      const Request& request = link.request;
      file.links.push_back({request.kind, request.name, link.guid});
      if (&asset != &own && !request.name.starts_with('/')) {
        const Resolution found = Resolve(graph, asset, 0, request);
        rooted.push_back(
            {request.name, "/" + (found.target != nullptr ? found.target->name() : found.path)});
      }
      // Of an instance's dependencies, only `$base` asks for a type.
      if (request.kind != LinkKind::kDependency || request.type.empty() || !link.target) continue;
      const auto [place, is_new] = places.try_emplace(*link.target, places.size());
      file.links.back().file = place->second;
      if (is_new) next = graph.assets.Find(*link.target);
    }
  }
  return {};
}

Result<FormInputs> GatherFormInputs(Graph& graph, const std::string& path, const Bytes* draft) {
  const Asset* saved = FindFile(graph, graph.classifier.Identify(path));
  if (saved == nullptr || saved->file.path != path) return NoSuchAsset(graph, path);
  DB_ASSIGN(const Asset asset, draft != nullptr ? AnalyzeDraft(graph, *saved, *draft) : *saved);
  FormInputs inputs{asset.traits->type};
  DB_TRY(AddFileAndBases(graph, asset, inputs));
  inputs.problems = AssetDiagnostics(graph).Of(asset, nullptr);
  if (inputs.type == kPackageType)
    std::ranges::move(CheckPackagePatterns(graph, {&asset}), std::back_inserter(inputs.problems));
  for (const StoredPart& part : asset.analysis.parts) {
    if (Result<Bytes> text = graph.cache.store.Get(part.digest); text.ok())
      inputs.shaders[part.suffix] = *std::move(text);
  }
  return inputs;
}

Result<FormSource::File> ParseFormFile(std::string path, ByteView bytes, std::string_view suffix) {
  const bool is_text = !suffix.ends_with("msgpack");
  DB_ASSIGN(Json written, is_text ? ParseJson(bytes) : schema::ParseMsgpack(bytes));
  if (!written.is_object()) {
    Diagnostic fault = schema::WrongType("an object", written);
    fault.cause.insert(0, "it ");
    return fault;
  }
  DB_ASSIGN(std::string text, is_text ? NormalizeText(bytes) : std::string());
  return FormSource::File{std::move(path), std::move(written), std::move(text)};
}

// Equal names give equal GUIDs, which is all that a set asks of them.
Result<Guid> AnyTarget(const schema::Type&, const std::string& name) {
  return Guid::Make(kFirstDeclaredType, static_cast<uint32_t>(Hash64(name)));
}

// Over the defaults, with no base.
std::vector<schema::ValueFault> ReadAlone(FormSource& source) {
  std::vector<schema::ValueFault> faults;
  source.value = schema::DefaultValue(*source.schema, source.root.type);
  schema::ReadValue(*source.schema, source.root, source.files[0].written, {.resolve = AnyTarget},
                    source.value, faults);
  schema::CheckValue(*source.schema, source.root, source.value, faults);
  return faults;
}

Status ReadDeclared(const schema::AssetType& type, const FormInputs& inputs, FormSource& source) {
  const Instance instance(*source.schema, type, inputs.job, 0);
  std::ranges::copy(instance.errors(), std::back_inserter(source.faults));
  // An object is not read at all while its `$type` names no class.
  source.hides_faults =
      instance.value().is_null() || std::ranges::any_of(source.faults, [](const Diagnostic& fault) {
        return fault.code == codes::kDataClass;
      });
  if (instance.value().is_null()) {
    for (schema::ValueFault& fault : ReadAlone(source)) {
      // A base may give the value, or the class that has the field.
      const std::string& code = fault.diagnostic.code;
      if (code != codes::kDataRequired && code != codes::kDataField)
        source.faults.push_back(std::move(fault.diagnostic));
    }
    return {};
  }
  source.value = instance.value();
  Unpack(source.value);
  const Builder& builder = *source.live->open->builders().Find(inputs.type);
  for (size_t base = 1; base < inputs.paths.size(); ++base) {
    const InputFile& file = inputs.job.files[base];
    DB_ASSIGN(const Bytes bytes, builder.Rewrite({file.bytes, file.suffix}, inputs.rooted[base]));
    DB_ASSIGN(source.files.emplace_back(), ParseFormFile(inputs.paths[base], bytes, file.suffix));
  }
  return {};
}

// A package's reader stops at its first fault, so it is given one value at a time.
void AddEachPackageFault(FormSource& source) {
  const auto check = [&](const std::string& key, Json value, Position at) {
    Json alone = Json::Object().Add("roots", Json::Array());
    alone.Set(key, std::move(value));
    const Result<PackageFile> read = ReadPackageFile(WriteJson(alone));
    if (!read.ok()) source.faults.push_back(read.error().At(at));
  };
  for (const JsonMember& member : source.files[0].written.members) {
    for (const Json& item : member.value.items)
      check(member.key, Json::Array().Push(item), item.at);
    if (member.value.items.empty()) check(member.key, member.value, member.value.at);
  }
}

}  // namespace

Result<FormSource> ReadFormSource(LiveBuild& build, const std::string& path, const Bytes* draft) {
  FormSource source;
  FormInputs inputs;
  DB_TRY(build.Run([&](Engine& engine, LiveSet&) -> Status {
    source.live = build.project();
    DB_ASSIGN(inputs, GatherFormInputs(engine.graph, path, draft));
    return {};
  }));
  const schema::AssetType* type = FindBuiltInForm(inputs.type);
  source.is_declared = type == nullptr;
  source.schema = source.is_declared ? &source.live->open->schema() : &BuiltInForms();
  if (source.is_declared) type = schema::FindAssetType(*source.schema, inputs.type);
  if (type == nullptr)
    return Error(codes::kBadPath, "no schema declares its type", "change it in an editor").In(path);
  source.root = {{.name = type->short_name, .description = type->description},
                 schema::traits::RootType(*type)};
  source.bytes = inputs.job.source().bytes;
  Result<FormSource::File> own = ParseFormFile(path, source.bytes, "json");
  if (!own.ok()) return own.error().In(path);
  source.files.push_back(*std::move(own));
  for (const Diagnostic& problem : inputs.problems) {
    if (problem.is_error() && problem.path == path) source.faults.push_back(problem.In(""));
  }

  if (source.is_declared) {
    DB_TRY(ReadDeclared(*type, inputs, source));
    return source;
  }
  ReadAlone(source);
  source.hides_faults = inputs.type == kPackageType && !ReadPackageFile(source.bytes).ok();
  if (source.hides_faults) AddEachPackageFault(source);
  for (const auto& [stage, text] : inputs.shaders) {
    for (const SampledTexture& texture : ReadSurface(text, stage).textures)
      source.slots.push_back(texture.name);
  }
  return source;
}

}  // namespace databuild::serve
