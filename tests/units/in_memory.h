// A graph, results and an executor with no disk, process or network behind them.
#pragma once
#include <gmock/gmock.h>

#include <map>
#include <mutex>

#include "core/path.h"
#include "core/text.h"
#include "databuild/compile/compile_step.h"
#include "databuild/compile/needed_results.h"
#include "databuild/graph/branch_database.h"
#include "databuild/graph/graph_update.h"
#include "databuild/graph/names.h"
#include "remote/farm.h"

namespace databuild::testing {

using Names = std::vector<std::string>;

class MemoryResults final : public ResultStore {
 public:
  bool Has(const Digest& digest) override { return Find(blobs_, digest).has_value(); }
  Status Stream(const Digest& digest, const ByteSink& sink) override {
    const std::optional<Bytes> bytes = Find(blobs_, digest);
    return bytes ? sink(*bytes) : Error(codes::kMissingBlob, "absent", "");
  }
  Result<Digest> Put(ByteView bytes) override {
    Add(blobs_, Sha256(bytes), Bytes(bytes));
    return Sha256(bytes);
  }
  Status PutStream(const Digest& digest, const ByteSource& source) override {
    Bytes bytes;
    DB_TRY(source(AppendTo(bytes)));
    Add(blobs_, digest, std::move(bytes));
    return {};
  }
  std::optional<StoredResult> FindResult(const Hash& key) override {
    ++result_lookups;
    return Find(results_, key);
  }
  void AddResult(const Hash& key, StoredResult result) override {
    Add(results_, key, std::move(result));
  }
  std::optional<Bytes> FindScan(const Hash& key) override { return Find(scans_, key); }
  void AddScan(const Hash& key, Bytes scan) override { Add(scans_, key, std::move(scan)); }
  Status Flush() override { return {}; }
  Bytes Identity() override { return "memory"; }
  Status ChangeIdentity() override { return {}; }

  void LoseBlobs() { blobs_.clear(); }

  std::atomic<size_t> result_lookups = 0;

 private:
  template <typename Key, typename Value>
  std::optional<Value> Find(const std::map<Key, Value>& map, const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = map.find(key);
    return found != map.end() ? std::optional(found->second) : std::nullopt;
  }
  template <typename Key, typename Value>
  void Add(std::map<Key, Value>& map, const Key& key, Value value) {
    const std::lock_guard lock(mutex_);
    map[key] = std::move(value);
  }

  std::mutex mutex_;
  std::map<Digest, Bytes> blobs_;
  std::map<Hash, StoredResult> results_;
  std::map<Hash, Bytes> scans_;
};

class MemorySources final : public SourceProvider {
 public:
  Result<SourceChanges> Pull(const AssetFilter&, SourceTable& table, SourceReader&) override {
    std::map<std::string, std::vector<SourceRow>> folders;
    for (const auto& [folder, fingerprint] : table.Fingerprints()) folders[folder];
    for (const auto& [path, bytes] : files) {
      folders[std::string(FolderOf(path))].push_back(
          {{std::string(FileNameOf(path)), Sha256(bytes), bytes.size()}});
    }
    SourceChanges changes;
    for (const auto& [folder, rows] : folders) {
      NoteDifferences(folder, table.Load(folder), rows, changes);
      table.Save(folder, {}, rows);
    }
    std::ranges::sort(changes.changed, {}, &SourceFile::path);
    return changes;
  }
  void Distrust(SourceTable&, const std::string&) override {}
  std::optional<Status> Lend(const SourceFile& file, const ByteSink& sink) override {
    return sink(files.at(file.path));
  }

  std::map<std::string, Bytes> files;
};

/// Each line of a file is a word and a name: `include`, `base`, `ref`, `glob` or `result` asks for
/// it, and `leave` makes an importer leave it. `fail` fails, and what follows a `#` is no output.
class LineBuilder final : public Builder {
 public:
  LineBuilder(const std::string& suffix, TypeId id, bool imports)
      : Builder({.type = suffix,
                 .type_id = id,
                 .suffixes = {suffix},
                 .output_suffix = "out",
                 .scans = true,
                 .splits = imports,
                 .imports = imports,
                 .gathers = true}) {}

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    const std::map<std::string_view, LinkKind> kinds = {{"include", LinkKind::kInclude},
                                                        {"base", LinkKind::kDependency},
                                                        {"ref", LinkKind::kReference},
                                                        {"glob", LinkKind::kGlob},
                                                        {"result", LinkKind::kResult}};
    ScanOutput output;
    for (const std::string_view line : databuild::Split(input.bytes, '\n')) {
      const std::vector<std::string_view> words = databuild::Split(line, ' ');
      if (words.size() == 2 && kinds.contains(words[0]))
        output.requests.push_back(
            {.kind = kinds.at(words[0]), .name = std::string(words[1]), .role = "line"});
    }
    return output;
  }

  Result<SplitOutput> Split(const Job& job) const override {
    SplitOutput output{.parts = {{.type = info().type}}};
    for (const std::string_view line : databuild::Split(job.source().bytes, '\n')) {
      if (line.starts_with("leave "))
        output.parts.push_back({.name = std::string(line.substr(6)), .bytes = "left"});
    }
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    if (job.source().bytes == "fail") return Error(codes::kCommandFailed, "told to", "");
    CompileOutput output;
    for (const InputFile& file : job.files)
      output.bytes += file.bytes.substr(0, file.bytes.find("\n#"));
    return output;
  }
};

class InMemory : public ::testing::Test, private BuildObserver {
 protected:
  /// What one build did, each in path order.
  struct Work {
    Names scanned;
    Names imported;
    Names compiled;
    CompileCounts counts;
  };

  InMemory() {
    EXPECT_TRUE(builders_.Add(std::make_unique<LineBuilder>("txt", kRawType, false)).ok());
    EXPECT_TRUE(builders_.Add(std::make_unique<LineBuilder>("imp", kFirstDeclaredType, true)).ok());
    SwitchToNewBranch();
  }

  void SwitchToNewBranch() { branch_ = *OpenBranchFile(":memory:"); }

  /// Opens everything anew from the branch's rows, as a command does.
  Work Build(const Names& words = {"all"}) {
    work_ = {};
    graph_.reset(new Graph{project_, builders_, classifier_, schema_, *branch_, sources_, cache_});
    Results results{*branch_, cache_};
    const auto obtain = [&](const std::vector<const Asset*>& assets) {
      return ObtainNeededResults(*graph_, executor_, assets);
    };
    EXPECT_TRUE(UpdateGraph(*graph_, executor_, {}, {obtain}).ok());
    graph_->assets.Save();
    const Plan plan = MakePlan(*graph_, results, {{"all", project_.targets[0]}});
    work_.counts =
        *CompilePlan(*graph_, results, executor_, plan, *Selection::Parse(*graph_, words), {});
    EXPECT_TRUE(branch_->status().ok());
    for (Names* names : {&work_.scanned, &work_.imported, &work_.compiled})
      std::ranges::sort(*names);
    return work_;
  }

  const Asset* Find(const std::string& path) {
    const Asset* file = FindFile(*graph_, classifier_.Identify(path));
    return file != nullptr ? file : FindImported(*graph_, path);
  }

  Names CodesOf(const std::string& path) {
    Names found;
    for (const Problem& problem : Find(path)->analysis.problems)
      found.push_back(problem.diagnostic.code);
    return found;
  }

  Project project_{.root = "/nowhere",
                   .assets_folder = "/nowhere",
                   .targets = {{"desktop"}},
                   .memory_budget = 1 << 30};
  BuilderRegistry builders_;
  MemorySources sources_;
  std::map<std::string, Bytes>& files_ = sources_.files;
  MemoryResults store_;
  Farm farm_{{}};
  Cache cache_{store_, farm_};
  Executor executor_{project_, builders_, cache_, *this};

 private:
  void StartPhase(std::string_view verb, size_t) override {
    phase_ = verb == "Scanning"    ? &work_.scanned
             : verb == "Importing" ? &work_.imported
                                   : &work_.compiled;
  }
  void Advance(std::string_view path) override {
    const std::lock_guard lock(mutex_);
    phase_->emplace_back(path);
  }

  const Classifier classifier_ = *Classifier::Make(project_, builders_);
  const schema::Schema schema_;
  std::unique_ptr<Database> branch_;
  std::unique_ptr<Graph> graph_;
  std::mutex mutex_;
  Work work_;
  Names* phase_ = nullptr;
};

}  // namespace databuild::testing
