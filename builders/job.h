// What a builder is given and what it gives back. These are plain values, with no path, clock or
// handle in them, so a job runs the same in this process, in a child, or on another machine.
#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/configuration.h"
#include "core/diagnostic.h"
#include "core/guid.h"
#include "core/requirement.h"
#include "core/result.h"
#include "core/settings.h"

namespace databuild {

enum class LinkKind : uint8_t {
  /// A file whose bytes the builder reads: a shader include, a glTF buffer, an MTL.
  kInclude,
  /// Another asset, with its settings and its whole tree: `$base`, `dependson`.
  kDependency,
  /// An asset needed at run time. Only its GUID enters the key.
  kReference,
  /// As kReference, but it may be absent and pulls nothing into a package.
  kWeakReference,
  /// One of this asset's own parts. Made by the engine, never requested.
  kPart,
  /// Every source file that a pattern matches, each as an include.
  kGlob,
  /// Another asset's compiled bytes, as the include NAME.SUFFIX. The name may be a pattern.
  kResult,
  /// Its facts, as the include NAME.facts.json.
  kFacts,
};

enum class IfMissing : uint8_t { kFail, kWarn, kIgnore };

/// The role of a request for a result: it stands for each specialization too.
inline constexpr std::string_view kFamilyRole = "family";

/// A name that a file mentions. The engine resolves it, and reports it if it is missing, of the
/// wrong type or in the wrong letter case.
struct Request {
  LinkKind kind = LinkKind::kReference;
  /// A path as written, less the format's escapes: relative to the file, or rooted at the assets
  /// folder with `/`. It may hold backslashes, `.` and `..`.
  std::string name;
  Position at;
  IfMissing if_missing = IfMissing::kFail;
  /// The type that a reference or dependency must have; empty for any.
  std::string type;
  /// When not empty, an include is scanned in turn, by the same builder, with this role. For a
  /// reference it is what the target is used for, if that has uses.
  std::string role;
  /// Try the assets folder when the name is not found beside the file.
  bool search_root = false;
  /// False for a dependency that only has to enter the key.
  bool needs_bytes = true;

  bool operator==(const Request&) const = default;
  DATABUILD_FIELDS(kind, name, at, if_missing, type, role, search_root, needs_bytes)
};

struct ScanInput {
  Bytes bytes;
  /// Lower case, without the first dot: "png", "strings.csv".
  std::string suffix;
  /// The role of the request that included the file. For the asset's own, empty, or a Raw file's
  /// `reference_pattern`.
  std::string role;

  DATABUILD_FIELDS(bytes, suffix, role)
};

struct ScanOutput {
  std::vector<Request> requests;
  /// A stage that the file declares for itself.
  std::optional<Environment> stage;
  /// About the scanned file. An error fails the asset.
  std::vector<Diagnostic> diagnostics;

  DATABUILD_FIELDS(requests, stage, diagnostics)
};

/// What became of a request.
struct InputLink {
  LinkKind kind = LinkKind::kReference;
  std::string name;
  /// The target's base GUID. Null when it is missing, and for an include.
  Guid guid;
  /// For an include or dependency that was found and read, its index in `Job::files`. Includes
  /// may name each other.
  std::optional<uint32_t> file;
  std::string role;

  DATABUILD_FIELDS(kind, name, guid, file, role)
};

struct InputFile {
  Bytes bytes;
  std::string suffix;
  /// The asset type of the asset's own file and of a dependency; empty for an include.
  std::string type;
  std::vector<InputLink> links;

  /// Of any role, unless one is given.
  const InputLink* Find(LinkKind kind, std::string_view name,
                        std::optional<std::string_view> role = {}) const;
  DATABUILD_FIELDS(bytes, suffix, type, links)
};

/// A job's own file and its output, when they are too large to hold.
class JobStream {
 public:
  virtual ~JobStream() = default;

  /// The whole file. A part of it takes memory from when it is read until Forget.
  virtual ByteView source() const = 0;
  /// Views of the source stay valid.
  virtual void Forget() = 0;
  /// Appends to the output.
  virtual Status Write(ByteView bytes) = 0;
};

struct Job {
  /// The asset's own file, then its includes, then its dependencies' files. Each appears once.
  std::vector<InputFile> files;
  /// Every setting of the type, defaults filled in, without the type's prefix.
  Settings settings;
  /// What Builder::Options returned. Empty when splitting.
  Settings options;
  /// How many threads the job may use. It must not change the output.
  uint32_t threads = 1;
  /// For a builder that names files: the LoosePath of each reference and part, from the asset's.
  std::map<Guid, std::string> places;
  /// When set, for a builder that streams, it stands for the source's bytes and the output's.
  JobStream* stream = nullptr;

  const InputFile& source() const { return files.front(); }
  DATABUILD_FIELDS(files, settings, options, threads, places)
};

/// A diagnostic about one of a job's files. The engine fills in the path.
struct JobDiagnostic {
  Diagnostic diagnostic;
  /// An index in `Job::files`: the asset's own file or an include.
  uint32_t file = 0;

  DATABUILD_FIELDS(diagnostic, file)
};

/// Where a line of a part came from.
struct LineOrigin {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  /// Goes before a cause, such as "row 'sword', column 'power'". May be empty.
  std::string label;

  bool operator==(const LineOrigin&) const = default;
  DATABUILD_FIELDS(file, line, column, label)
};

/// A source made from another: an embedded image, a shader permutation, a file that an importer
/// leaves. It becomes an asset with a key of its own, so equal parts are compiled once.
struct Part {
  /// Unique within the parent, which finds the part's GUID in its kPart link of this name. An empty
  /// name means "compile these bytes in place of me": the parent is then keyed by them and by
  /// its references alone.
  std::string name;
  /// Empty for an imported file, which is typed, scanned and named by others as a source file is.
  std::string type;
  /// An imported file that has one is typed by it, and not by its name.
  std::string suffix;
  Bytes bytes;
  /// Defaults that the parent knows, such as its kUseSetting. The user's settings win.
  Settings settings;
  /// Identified by content and shared between parents, rather than by parent and name.
  bool shared = false;
  /// For text, one entry per line, so that diagnostics point at what the user wrote.
  std::vector<LineOrigin> origins;

  DATABUILD_FIELDS(name, type, suffix, bytes, settings, shared, origins)
};

struct SplitOutput {
  std::vector<Part> parts;
  std::vector<JobDiagnostic> diagnostics;
  /// Run-time references that only the import could find.
  std::vector<Request> requests;

  DATABUILD_FIELDS(parts, diagnostics, requests)
};

/// An asset that compiled bytes refer to.
struct Reference {
  Guid target;
  bool weak = false;
  /// What holds it, such as a field or a material's slot, for checks and messages.
  std::string slot;
  /// For a weak reference, where its 8-byte GUID lies in the bytes, so that a bundle can null it.
  uint64_t offset = 0;
  /// What the target's facts must meet, and where the asset's own file names it, if it does.
  std::vector<Requirement> requirements;
  Position at;

  bool operator==(const Reference&) const = default;
  DATABUILD_FIELDS(target, weak, slot, offset, requirements, at)
};

struct CompileOutput {
  Bytes bytes;
  std::vector<Reference> references;
  /// Measurements for rules and reports: an image's width, a model's triangles.
  Settings facts;
  /// An error fails the asset. Warnings are stored, and replayed on every reuse.
  std::vector<JobDiagnostic> diagnostics;
  /// Words that must not be readable sooner or more easily than this asset is.
  std::vector<std::string> secrets;

  DATABUILD_FIELDS(bytes, references, facts, diagnostics, secrets)
};

}  // namespace databuild
