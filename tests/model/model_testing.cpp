#include "tests/model/model_testing.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "builders/model/model_builder.h"
#include "core/digest.h"
#include "core/text.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {
namespace {

constexpr const char* kValidate = R"(
const validator = require(process.argv[1]), fs = require('fs');
const externalResourceFunction = async (uri) =>
  new Uint8Array(fs.readFileSync(uri.endsWith('.webp') ? 'image.webp' : 'image.png'));
(async () => {
  for (const file of process.argv.slice(2)) {
    const bytes = new Uint8Array(fs.readFileSync(file));
    const report = await validator.validateBytes(bytes, {externalResourceFunction, maxIssues: 0});
    for (const issue of report.issues.messages) {
      if (issue.severity === 0) console.log(file, issue.code, issue.pointer, issue.message);
    }
  }
})();)";

size_t Size(const Json& value) { return value.AsUint().value_or(0); }

size_t ComponentSize(size_t type) { return type <= 5121 ? 1 : type <= 5123 ? 2 : 4; }

double Component(ByteView bytes, size_t offset, size_t type) {
  if (offset + ComponentSize(type) > bytes.size()) throw std::out_of_range("beyond the view");
  if (type == 5120) return LoadRaw<int8_t>(bytes, offset);
  if (type == 5121) return LoadRaw<uint8_t>(bytes, offset);
  if (type == 5122) return LoadRaw<int16_t>(bytes, offset);
  if (type == 5123) return LoadRaw<uint16_t>(bytes, offset);
  if (type == 5125) return LoadRaw<uint32_t>(bytes, offset);
  return LoadRaw<float>(bytes, offset);
}

Elements ReadPlace(const Glb& glb, const Json& place, size_t type, size_t width, size_t count) {
  Elements elements(count, std::vector<double>(width));
  if (place["bufferView"].is_null()) return elements;
  const Json& view = glb.root["bufferViews"].items.at(Size(place["bufferView"]));
  const size_t stride = view["byteStride"].AsUint().value_or(width * ComponentSize(type));
  const ByteView bytes = glb.View(place["bufferView"]).substr(Size(place["byteOffset"]));
  for (size_t i = 0; i < count; ++i) {
    for (size_t c = 0; c < width; ++c) {
      elements[i][c] = Component(bytes, i * stride + c * ComponentSize(type), type);
    }
  }
  return elements;
}

Status LinkFile(Job& job, size_t index, const std::string& role, const Files& files) {
  DB_ASSIGN(const ScanOutput scan,
            Models().Scan({job.files[index].bytes, job.files[index].suffix, role}));
  for (const Request& request : scan.requests) {
    InputLink link{.kind = request.kind, .name = request.name};
    const auto found = files.find(request.name);
    if (found != files.end() && request.kind == LinkKind::kInclude) {
      link.file = job.files.size();
      job.files.push_back({.bytes = found->second, .suffix = request.role});
      if (!request.role.empty()) DB_TRY(LinkFile(job, *link.file, request.role, files));
    } else if (found != files.end()) {
      link.guid = GuidOf(request.name);
    }
    link.role = request.role;
    if (!link.guid.is_null()) job.places[link.guid] = link.name;
    job.files[index].links.push_back(link);
  }
  return {};
}

// Replaces each accessor index by what it stands for.
Json WithData(const Glb& glb, const Json& value, const std::string& key) {
  if (key == "input" || key == "output" || key == "inverseBindMatrices") {
    Bytes raw;
    for (const auto& element : glb.Read(value)) {
      for (const double component : element) AppendRaw(raw, component);
    }
    return Hash128(raw).Hex();
  }
  Json copy = value;
  std::erase_if(copy.members, [&](const JsonMember& member) {
    return key == "primitives" &&
           (member.key == "attributes" || member.key == "targets" || member.key == "indices");
  });
  for (Json& item : copy.items) item = WithData(glb, item, key);
  for (JsonMember& member : copy.members) member.value = WithData(glb, member.value, member.key);
  return copy;
}

}  // namespace

const Builder& Models() {
  static const std::unique_ptr<Builder> kBuilder = MakeModelBuilder();
  return *kBuilder;
}

Bytes TinyPng() {
  return *FromHex(
      "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b550000"
      "000a49444154789c636800000082008177cd72b60000000049454e44ae426082");
}

Guid GuidOf(std::string_view name) {
  return Guid::Make(kTextureType, static_cast<uint32_t>(Hash64(name)));
}

Result<Job> MakeJob(const std::string& suffix, const Bytes& bytes, const Files& files) {
  Job job{.files = {{.bytes = bytes, .suffix = suffix, .type = "Model"}},
          .settings = WithDefaults(Models().info(), {})};
  job.options.Set("images", "webp");
  DB_TRY(LinkFile(job, 0, "", files));
  DB_ASSIGN(const SplitOutput split, Models().Split(job));
  for (const Part& part : split.parts) {
    job.files[0].links.push_back({LinkKind::kPart, part.name, GuidOf(part.name)});
    job.places[GuidOf(part.name)] = part.name;
  }
  return job;
}

Result<CompileOutput> Build(const std::string& suffix, const Bytes& bytes, const Files& files,
                            bool optimize) {
  DB_ASSIGN(Job job, MakeJob(suffix, bytes, files));
  if (!optimize) job.settings.Set("optimize", false);
  return Models().Compile(job);
}

CompileOutput MustBuild(const std::string& suffix, const Bytes& bytes, const Files& files,
                        bool optimize) {
  Result<CompileOutput> output = Build(suffix, bytes, files, optimize);
  if (!output.ok()) throw std::runtime_error(Format(output.error()));
  return *std::move(output);
}

std::string ErrorOf(const Result<CompileOutput>& result) {
  if (result.ok()) return "built";
  const Diagnostic& error = result.error();
  return fmt::format("{}:{} {}: {}", error.at.line, error.at.column, error.code, error.cause);
}

std::string ValidatorErrors(const std::vector<Bytes>& glbs) {
  const Sandbox sandbox;
  sandbox.Write("image.png", TinyPng());
  sandbox.Run({"/usr/bin/python3", "-c",
               "import PIL.Image; PIL.Image.new('RGB', (1, 1)).save('image.webp')"});
  std::vector<std::string> words = {
      "node", "-e", kValidate, SourceFolder() / "tests/validators/node_modules/gltf-validator"};
  for (size_t i = 0; i < glbs.size(); ++i) {
    words.push_back(fmt::format("{}.glb", i));
    sandbox.Write(words.back(), glbs[i]);
  }
  const Outcome outcome = sandbox.Run(words);
  return outcome.status == 0 ? outcome.out : "the validator failed: " + outcome.err;
}

Bytes PackGlb(std::string json, Bytes binary) {
  json.resize((json.size() + 3) / 4 * 4, ' ');
  binary.resize((binary.size() + 3) / 4 * 4);
  Bytes glb = "glTF";
  for (const size_t word : {size_t{2}, 28 + json.size() + binary.size(), json.size()}) {
    AppendRaw(glb, static_cast<uint32_t>(word));
  }
  glb += "JSON" + json;
  AppendRaw(glb, static_cast<uint32_t>(binary.size()));
  return glb + Bytes("BIN\0", 4) + binary;
}

std::string Replace(std::string text, std::string_view from, std::string_view to) {
  size_t at = text.find(from);
  if (at == std::string::npos) throw std::invalid_argument("no " + std::string(from));
  for (; at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Glb::Glb(ByteView bytes) {
  const size_t json_size = LoadRaw<uint32_t>(bytes, 12);
  Result<Json> parsed = ParseJson(bytes.substr(20, json_size));
  if (!parsed.ok()) throw std::runtime_error(Format(parsed.error()));
  root = *std::move(parsed);
  binary = bytes.substr(std::min(bytes.size(), 28 + json_size));
}

const Json& Glb::At(std::string_view path) const {
  const Json* value = &root;
  for (const std::string_view step : Split(path, '/')) {
    value = value->is_array() ? &value->items.at(std::stoul(std::string(step))) : &(*value)[step];
  }
  return *value;
}

ByteView Glb::View(const Json& index) const {
  const Json& view = root["bufferViews"].items.at(index.AsUint().value());
  return ByteView(binary).substr(Size(view["byteOffset"]), Size(view["byteLength"]));
}

Elements Glb::Read(const Json& accessor_index) const {
  const Json& accessor = root["accessors"].items.at(accessor_index.AsUint().value());
  const std::map<std::string, size_t> widths = {
      {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
  const size_t width = widths.at(accessor["type"].text);
  const size_t type = Size(accessor["componentType"]);
  Elements elements = ReadPlace(*this, accessor, type, width, Size(accessor["count"]));
  const Json& sparse = accessor["sparse"];
  const size_t count = Size(sparse["count"]);
  const Elements values = ReadPlace(*this, sparse["values"], type, width, count);
  const Elements indices =
      ReadPlace(*this, sparse["indices"], Size(sparse["indices"]["componentType"]), 1, count);
  for (size_t i = 0; i < count; ++i) elements.at(static_cast<size_t>(indices[i][0])) = values[i];
  return elements;
}

Elements Glb::Corners(const Json& primitive) const {
  std::vector<Json> sets = primitive["targets"].items;
  sets.insert(sets.begin(), primitive["attributes"]);
  Elements vertices;
  for (const Json& set : sets) {
    for (const JsonMember& attribute : set.members) {
      const Elements values = Read(attribute.value);
      vertices.resize(values.size());
      for (size_t i = 0; i < values.size(); ++i) {
        vertices[i].insert(vertices[i].end(), values[i].begin(), values[i].end());
      }
    }
  }
  if (primitive["indices"].is_null()) return vertices;
  Elements corners;
  for (const auto& index : Read(primitive["indices"])) {
    corners.push_back(vertices.at(static_cast<size_t>(index[0])));
  }
  return corners;
}

std::multiset<Elements> Glb::Triangles(const Json& primitive) const {
  const Elements corners = Corners(primitive);
  std::multiset<Elements> triangles;
  for (size_t i = 0; i + 2 < corners.size(); i += 3) {
    const auto from = [&](size_t first) {
      return Elements{corners[i + first], corners[i + (first + 1) % 3],
                      corners[i + (first + 2) % 3]};
    };
    triangles.insert(std::min({from(0), from(1), from(2)}));
  }
  return triangles;
}

void ExpectSameModel(const Glb& before, const Glb& after) {
  const std::set<std::string> rewritten = {"accessors", "bufferViews", "buffers", "images"};
  for (const JsonMember& member : before.root.members) {
    if (rewritten.contains(member.key)) continue;
    EXPECT_EQ(WriteJson(WithData(before, member.value, "")),
              WriteJson(WithData(after, after.root[member.key], "")));
  }
  for (size_t m = 0; m < before.root["meshes"].items.size(); ++m) {
    const std::string path = fmt::format("meshes/{}/primitives", m);
    for (size_t p = 0; p < before.At(path).items.size(); ++p) {
      const Json& was = before.At(path).items[p];
      const Json& is = after.At(path).items.at(p);
      EXPECT_TRUE(was["mode"].AsUint().value_or(4) == 4
                      ? before.Triangles(was) == after.Triangles(is)
                      : before.Corners(was) == after.Corners(is))
          << path << "/" << p;
    }
  }
}

}  // namespace databuild::testing
