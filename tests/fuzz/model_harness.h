// What the glTF and OBJ fuzzers share: the engine's part, and what must hold of a compiled model.
#pragma once
#include "builders/model/model_builder.h"
#include "core/json.h"
#include "core/text.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {

inline const Builder& Models() {
  static const std::unique_ptr<Builder> builder = MakeModelBuilder();
  return *builder;
}

/// A GLB's first chunk, without its padding.
inline ByteView JsonChunk(ByteView glb) {
  Input input(glb);
  input.Take(12);
  const auto size = input.Number<uint32_t>();
  input.Take(4);
  const ByteView chunk = input.Take(size);
  return chunk.substr(0, chunk.find_last_not_of(ByteView(" \0", 2)) + 1);
}

/// Every include is `included`, and every name is found unless it starts with "missing".
inline Status LinkFile(Job& job, size_t index, const std::string& role, ByteView included) {
  DB_ASSIGN(const ScanOutput scan,
            Models().Scan({job.files[index].bytes, job.files[index].suffix, role}));
  for (const Request& request : scan.requests) {
    InputLink link{.kind = request.kind, .name = request.name, .role = request.role};
    if (request.name.starts_with("missing")) {
      if (request.if_missing == IfMissing::kFail) return Error(codes::kMissingFile, "", "");
    } else if (request.kind != LinkKind::kInclude) {
      link.guid = Guid::Make(kTextureType, 1 + job.files[index].links.size());
    } else {
      link.file = 1;
      if (job.files.size() == 1) {
        job.files.push_back({.bytes = Bytes(included), .suffix = request.role});
        if (!request.role.empty()) DB_TRY(LinkFile(job, 1, request.role, included));
      }
    }
    job.files[index].links.push_back(link);
  }
  return {};
}

inline Result<CompileOutput> BuildModel(ByteView bytes, const std::string& suffix,
                                        ByteView included, bool optimize) {
  Job job{.files = {{.bytes = Bytes(bytes), .suffix = suffix}},
          .settings = WithDefaults(Models().info(), {}),
          .options = Models().Options({}, Environment::kDevelopment)};
  job.settings.Set("optimize", optimize);
  DB_TRY(LinkFile(job, 0, "", included));
  const Result<SplitOutput> split = Models().Split(job);
  for (const Part& part : split.ok() ? split->parts : std::vector<Part>()) {
    std::vector<InputLink>& links = job.files[0].links;
    links.push_back({LinkKind::kPart, part.name, Guid::Make(kTextureType, 1 + links.size())});
  }
  for (const InputFile& file : job.files) {
    for (const InputLink& link : file.links) {
      if (!link.guid.is_null()) job.places[link.guid] = link.guid.ToString();
    }
  }
  Result<CompileOutput> output = Models().Compile(job);
  Require(split.ok() || !output.ok(), "what compiles also splits");
  return output;
}

inline bool FuzzModel(ByteView bytes, const std::string& suffix, ByteView included, bool optimize) {
  const Result<CompileOutput> output = BuildModel(bytes, suffix, included, optimize);
  if (!output.ok()) return false;
  const Bytes& glb = output->bytes;
  Require(glb.starts_with("glTF") && LoadRaw<uint32_t>(glb, 8) == glb.size() && glb.size() % 4 == 0,
          "the output is a whole GLB");
  Require(FindInvalidUtf8(JsonChunk(glb)) == ByteView::npos, "its JSON is UTF-8");
  // The reader checks every index, range and position.
  const Result<CompileOutput> again = BuildModel(glb, "glb", "", false);
  if (!again.ok() && again.error().code == codes::kMissingFile) return true;
  Require(Must(again).facts == output->facts, "it builds again, with the same facts");
  return true;
}

}  // namespace databuild::fuzz
