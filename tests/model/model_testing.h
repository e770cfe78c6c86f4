// Stands in for the engine, and reads GLBs back without any of the builder's code.
#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "builders/builder.h"
#include "core/json.h"

namespace databuild::testing {

using Files = std::map<std::string, Bytes>;
/// One list of components for each element.
using Elements = std::vector<std::vector<double>>;

const Builder& Models();
Bytes TinyPng();
Guid GuidOf(std::string_view name);

/// Scans and splits, linking each name that `files` has. A target's GUID is GuidOf(name).
Result<Job> MakeJob(const std::string& suffix, const Bytes& bytes, const Files& files = {});
Result<CompileOutput> Build(const std::string& suffix, const Bytes& bytes, const Files& files = {},
                            bool optimize = true);
/// As Build, but a failure throws, which fails the test.
CompileOutput MustBuild(const std::string& suffix, const Bytes& bytes, const Files& files = {},
                        bool optimize = true);
/// "line:column code: cause", or "built".
std::string ErrorOf(const Result<CompileOutput>& result);

/// What Khronos's validator says is an error, one to a line.
std::string ValidatorErrors(const std::vector<Bytes>& glbs);

Bytes PackGlb(std::string json, Bytes binary);
std::string Replace(std::string text, std::string_view from, std::string_view to);

struct Glb {
  explicit Glb(ByteView bytes);

  /// By a path such as "meshes/0/name".
  const Json& At(std::string_view path) const;
  std::string Text(std::string_view path) const { return WriteJson(At(path)); }
  ByteView View(const Json& index) const;
  Elements Read(const Json& accessor_index) const;
  /// Every corner in draw order, with the values of all attributes and morph targets.
  Elements Corners(const Json& primitive) const;
  /// Each starts at its least corner, so that only the winding counts.
  std::multiset<Elements> Triangles(const Json& primitive) const;

  Json root;
  Bytes binary;
};

/// Expects equal documents, but for the order of triangles and where data lies.
void ExpectSameModel(const Glb& before, const Glb& after);

}  // namespace databuild::testing
