#pragma once
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "builders/job.h"
#include "core/result.h"

namespace databuild {

/// The GUID type numbers of the built-in types. Declared types start at kFirstDeclaredType.
inline constexpr TypeId kRawType = 1;
inline constexpr TypeId kTextureType = 2;
inline constexpr TypeId kModelType = 3;
inline constexpr TypeId kShaderType = 4;
inline constexpr TypeId kMaterialType = 5;
inline constexpr TypeId kSoundType = 6;
inline constexpr TypeId kStringsType = 7;
inline constexpr TypeId kPackageType = 8;
inline constexpr TypeId kAtlasType = 9;
inline constexpr TypeId kFontType = 10;
inline constexpr TypeId kSpreadsheetType = 11;
inline constexpr TypeId kFirstDeclaredType = 0x10;

/// A setting that users write as `<type in lower case>.<name>`, in a rule or a sidecar.
struct SettingSpec {
  std::string name;
  /// Also gives the setting's kind.
  SettingValue default_value;
  /// For a string: what it may be, or empty for anything.
  std::vector<std::string> choices;
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();
};

/// The most that a file may hold. One past it is refused from its size, unread.
struct SizeLimit {
  /// How the file's suffix ends, or empty for any file.
  std::string suffix;
  uint64_t bytes = 0;
  const char* code = codes::kTooLarge;
};

struct BuilderInfo {
  std::string type;
  TypeId type_id = 0;
  /// Lower case, without the first dot. The longest match wins.
  std::vector<std::string> suffixes;
  /// What `databuild export` appends, unless OutputSuffix says otherwise.
  std::string output_suffix;
  std::vector<SettingSpec> settings;
  /// All that decides the output besides a job: "builder", and each library. Part of the compiler
  /// ID, so "builder" must go up whenever this code's output changes.
  std::map<std::string, std::string> versions;
  /// Suffixes of files that only feed this type, and ship only when referred to at run time.
  std::vector<std::string> feeder_suffixes;
  /// Whether Scan and Split have anything to do.
  bool scans = false;
  bool splits = false;
  /// Runs in a child process, where a crash or hang fails one asset. For outside decoders.
  bool isolated = false;
  /// The output is the source. The engine may stream it to the store, and give Compile no bytes.
  bool copies = false;
  /// False when a library gives other bytes on another processor.
  bool portable = true;
  /// When not empty, runs of Compile are also counted under this name in a build's report.
  std::string counter;
  /// Which of "platform", "region" and "locale" a file of this type may be tagged with.
  std::vector<std::string> specializes = {"platform", "region", "locale"};
  /// Who is told about this type's diagnostics, unless a rule or a field says otherwise.
  std::string owner;
  /// Each asset is the root of a package, whose date and key are its facts "ships" and "key".
  bool makes_packages = false;
  /// The names of the facts that it emits, where they are known ahead.
  std::vector<std::string> facts;
  /// Its jobs cost enough to be worth sending to a worker, which has this builder too.
  bool distributable = false;
  /// Whether Flatten works.
  bool flattens = false;
  /// Its Split is the costly step: it leaves imported files, and is what goes to a worker.
  bool imports = false;
  /// Its jobs have the file's name, as the setting kNameSetting, which puts it in their keys.
  bool takes_name = false;
  /// It may ask for patterns or results.
  bool gathers = false;
  /// What its assets are used for sets their defaults: see DefaultsFor.
  bool has_uses = false;
  /// Its output names other assets' loose files, so its jobs have `places`, and so do their keys.
  bool names_files = false;
  /// Its assets are as hidden as the most hidden file that they include, as an importer's are.
  bool derives = false;
  /// Those of `suffixes` that other formats have too: see Recognizes.
  std::vector<std::string> shared_suffixes;
  /// Those of `suffixes` whose files name others. Empty for all of them.
  std::vector<std::string> scanned_suffixes;
  /// For its own files and their includes. The first that suits a file holds: see CheckSize.
  std::vector<SizeLimit> size_limits;
  /// It is isolated, and Compile can work from Job::stream, which a file of kStreamedSource gets.
  bool streams = false;
  /// How the suffixes of its files and their includes end when they are text, or empty for any. A
  /// job and its key have such a file with LF line ends, though the disk has CRLF.
  std::vector<std::string> text_suffixes;

  bool ReadsAsText(std::string_view suffix) const;
};

inline constexpr std::string_view kNameSetting = "{name}";
/// Among a part's settings: what its parent uses it for.
inline constexpr std::string_view kUseSetting = "{use}";

/// No file's name can end with it.
inline constexpr std::string_view kFlattenedSuffix = "/flattened";

inline constexpr uint64_t kStreamedSource = uint64_t{4} << 20;

/// A guess that orders jobs and keeps them within the memory budget. The memory is that of the
/// builder's costliest step, with its input and output, in every process.
struct Cost {
  uint64_t microseconds = 0;
  uint64_t memory_bytes = 0;
};

struct Rename {
  /// A request's name, and the path that should stand there instead.
  std::string from;
  std::string to;
};

/// Compiles one type. Every method is a pure function of its arguments and of `info().versions`,
/// and may be called from many threads at once. A failure is returned either as the Result's error,
/// which is about the asset's own file, or among the output's diagnostics.
class Builder {
 public:
  explicit Builder(BuilderInfo info) : info_(std::move(info)) {}
  virtual ~Builder() = default;

  const BuilderInfo& info() const { return info_; }

  /// The values of a target and environment that the output depends on, and no others:
  /// configurations with equal options share one compiler ID, and so one result.
  virtual Settings Options(const Target& target, Environment environment) const;

  virtual std::string OutputSuffix(const Settings& options) const;

  /// The settings that suit a use, which is a reference's role, beside those that rules have
  /// `chosen`. Of uses that disagree, the first by name keeps the asset, and each other gets a
  /// variant.
  virtual Settings DefaultsFor(std::string_view use, const Settings& chosen) const;

  /// Whether a file with one of `shared_suffixes` is of this type, and not Raw, by its first 64
  /// KiB. Never isolated.
  virtual bool Recognizes(std::string_view suffix, ByteView head) const;

  /// Lists the names that one file mentions.
  virtual Result<ScanOutput> Scan(const ScanInput& input) const;

  /// Cuts out the asset's parts. The job holds includes, but no GUIDs and no dependencies.
  virtual Result<SplitOutput> Split(const Job& job) const;

  virtual Result<CompileOutput> Compile(const Job& job) const = 0;

  /// For a builder whose dependencies form chains, such as `$base`: a FlattenOutput for the job's
  /// asset and all below it. A later job may have that, as a file with kFlattenedSuffix, in place
  /// of that dependency, and must give the same output. So a chain of any depth takes linear time.
  virtual Result<Bytes> Flatten(const Job& job) const;

  /// From a file's size and first bytes. Never isolated, so it must not call an outside decoder.
  virtual Cost Estimate(ByteView head, uint64_t size, const Settings& options) const;

  /// The file with some of its requests renamed and all else as it was, for `databuild mv`.
  virtual Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const;

 private:
  BuilderInfo info_;
};

/// `chosen`, and the default of every setting that it lacks.
Settings WithDefaults(const BuilderInfo& info, Settings chosen);

/// Holds a file that the builder would read to its `size_limits`, or else to 2 GiB.
Status CheckSize(const BuilderInfo& info, std::string_view suffix, uint64_t size);

}  // namespace databuild
