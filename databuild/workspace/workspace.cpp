#include "databuild/workspace/workspace.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder.h"
#include "core/platform/lock_file.h"
#include "core/text.h"
#include "core/wire.h"
#include "databuild/project/project.h"
#include "databuild/workspace/journal.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

constexpr int64_t kFeedKept = 10'000;
constexpr size_t kMostAnnounced = 1000;
constexpr size_t kMostOfOneName = 100'000;

template <typename Record>
std::map<std::string, Record, std::less<>> LoadRecords(Database& database, const char* sql) {
  std::map<std::string, Record, std::less<>> records;
  for (Rows row = database.Query(sql); row.Next();) {
    if (!WireReader(row.Blob(1)).Read(records[std::string(row.Blob(0))]).done())
      database.ReportDamage();
  }
  return records;
}

template <typename Map>
bool HasKeyWithin(const Map& map, const std::string& path) {
  const auto below = map.lower_bound(path + '/');
  return map.contains(path) || (below != map.end() && IsWithin(below->first, path));
}

}  // namespace

Workspace::Workspace(Binding binding, File lock, std::unique_ptr<Database> database)
    : binding_(std::move(binding)),
      lock_(std::move(lock)),
      database_(std::move(database)),
      committed_(LoadRecords<Entry>(*database_, "SELECT path, record FROM committed_assets")),
      local_(LoadRecords<LocalAsset>(*database_, "SELECT path, record FROM local_assets")) {}

Result<std::unique_ptr<Workspace>> Workspace::Open(Binding binding) {
  DB_ASSIGN(File lock, WaitForLock(binding.Folder() + "/lock", nullptr));
  const std::string path = WorkspaceDatabasePath(binding);
  const auto with_fix = [&](Diagnostic error) {
    if (error.code != codes::kNewerFormat)
      error.fix =
          fmt::format("run `databuild repo init {}`, which keeps your files", binding.access.Url());
    return error;
  };
  if (!IsFile(path)) return with_fix(Error(codes::kNoWorkspace, path + " is gone", ""));
  Result<std::unique_ptr<Database>> database = repository::OpenWorkspaceDatabase(path);
  if (!database.ok()) return with_fix(database.error());
  (*database)->Begin();
  std::unique_ptr<Workspace> copy(new Workspace(binding, std::move(lock), *std::move(database)));
  if (!copy->database().status().ok()) return with_fix(copy->database().status().error());
  DB_TRY(FinishInterrupted(*copy));
  return copy;
}

Result<BranchlessStore*> Workspace::Kept() {
  if (kept_ == nullptr) {
    DB_ASSIGN(kept_, BranchlessStore::Open(binding_.Folder() + "/journal"));
  }
  return kept_.get();
}

Status Workspace::Stream(const repository::FileId& file, const ByteSink& sink) {
  DB_ASSIGN(BranchlessStore* const kept, Kept());
  return kept->Has(file.digest) ? kept->Stream(file.digest, sink) : downloads_.Stream(file, sink);
}

Result<Bytes> Workspace::Read(const repository::FileId& file) {
  Bytes bytes;
  DB_TRY(Stream(file, AppendTo(bytes)));
  return bytes;
}

Status Workspace::Commit() {
  if (kept_ != nullptr) DB_TRY(kept_->Flush());
  DB_TRY(database_->Commit());
  database_->Begin();
  return {};
}

std::optional<Entry> Workspace::Head(std::string_view path) {
  const auto own = committed_.find(path);
  std::optional<Entry> entry = own != committed_.end() ? own->second : snapshot_.Find(path);
  return entry && !entry->deleted ? entry : std::nullopt;
}

std::vector<Entry> Workspace::HeadsUnder(const std::string& path, bool archived) {
  std::vector<Entry> entries;
  if (std::optional<Entry> file = snapshot_.Find(path)) {
    entries.push_back(*std::move(file));
  } else {
    for (const auto& [folder, commit] : snapshot_.Folders()) {
      if (!IsWithin(folder, path)) continue;
      for (Entry& entry : snapshot_.InFolder(folder)) entries.push_back(std::move(entry));
    }
  }
  std::erase_if(entries, [&](const Entry& entry) { return committed_.contains(entry.path); });
  for (const auto& [own_path, entry] : committed_) {
    if (IsWithin(own_path, path)) entries.push_back(entry);
  }
  std::erase_if(entries,
                [&](const Entry& entry) { return archived ? !entry.archived : entry.deleted; });
  std::ranges::sort(entries, {}, &Entry::path);
  return entries;
}

void Workspace::AddCommitted(const Entry& entry) {
  database_->Run("REPLACE INTO committed_assets VALUES(?, ?)", entry.path, Encode(entry));
  committed_[entry.path] = entry;
}

void Workspace::ForgetCommittedThrough(int64_t commit) {
  std::erase_if(committed_, [&](const auto& own) {
    if (own.second.commit > commit) return false;
    database_->Run("DELETE FROM committed_assets WHERE path = ?", own.first);
    return true;
  });
}

LocalAsset Workspace::Local(const std::string& path) {
  const auto found = local_.find(path);
  return found != local_.end() ? found->second : LocalAsset{Head(path)};
}

void Workspace::SetLocal(const std::string& path, const LocalAsset& asset) {
  if (asset.mark != Mark::kNone || asset.checked_out ||
      CommitOf(asset.base) != CommitOf(Head(path)))
    return PinLocal(path, asset);
  if (local_.erase(path) > 0) database_->Run("DELETE FROM local_assets WHERE path = ?", path);
}

void Workspace::PinLocal(const std::string& path, const LocalAsset& asset) {
  const auto [row, added] = local_.try_emplace(path, asset);
  if (!added && Encode(row->second) == Encode(asset)) return;
  row->second = asset;
  database_->Run("REPLACE INTO local_assets VALUES(?, ?)", path, Encode(asset));
}

PullPoint Workspace::Pulled() {
  return Decode<PullPoint>(Property(kPulledProperty)).value_or(PullPoint{});
}

Bytes Workspace::Property(std::string_view name) {
  return database_->QueryBlob("SELECT value FROM properties WHERE name = ?", name).value_or("");
}

void Workspace::SetProperty(std::string_view name, ByteView value) {
  if (Property(name) != value) database_->Run("REPLACE INTO properties VALUES(?, ?)", name, value);
}

void Workspace::Announce(const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  for (const std::string& path :
       paths.size() > kMostAnnounced ? std::vector<std::string>(1) : paths)
    database_->Run("INSERT INTO feed(path) VALUES(?)", path);
  database_->Run("DELETE FROM feed WHERE sequence <= (SELECT max(sequence) FROM feed) - ?",
                 kFeedKept);
}

const std::string& Workspace::Assets() {
  if (assets_) return *assets_;
  const Result<Bytes> bytes = ReadFile(OnDisk(kProjectFile));
  const Result<Json> settings = bytes.ok() ? ParseToml(*bytes) : bytes.error();
  if (settings.ok() && (*settings)["project"]["assets"].is_string())
    return assets_.emplace(ResolveName("", (*settings)["project"]["assets"].text).value_or(""));
  return assets_.emplace(Knows("assets") ? "assets" : "");
}

std::string Workspace::Shown(const std::string& path) {
  return path == Assets() ? "." : RelativeName(Assets(), path);
}

Diagnostic Workspace::Shown(const Diagnostic& error) {
  // The project's own files are named from its folder, as in a build's diagnostics.
  return error.path.empty() || !IsWithin(error.path, Assets()) ? error
                                                               : error.In(Shown(error.path));
}

std::string Workspace::OnDisk(std::string_view path) const { return JoinPath(binding_.root, path); }

bool Workspace::Knows(const std::string& path) {
  return StatusOf(OnDisk(path)) || snapshot_.Find(path) || HasKeyWithin(local_, path) ||
         HasKeyWithin(committed_, path) || HasKeyWithin(snapshot_.Folders(), path);
}

std::optional<std::string> Workspace::InAnotherCase(const std::string& path) {
  const std::string folded = Fold(path);
  for (const std::string& known : snapshot_.Named(FileNameOf(folded), kMostOfOneName)) {
    if (Fold(known) == folded) return known;
  }
  for (const auto& [folder, commit] : snapshot_.Folders()) {
    if (Fold(folder) == folded) return folder;
  }
  return std::nullopt;
}

Result<std::string> Workspace::PathOf(const std::string& word) {
  const std::string absolute = AbsolutePath(word);
  const bool inside = IsWithin(absolute, binding_.root);
  std::vector<std::optional<std::string>> readings;
  if (IsAbsolute(WithSlashes(word)) && inside) {
    readings = {ResolveName("", absolute.substr(binding_.root.size()))};
  } else if (word.starts_with('/')) {
    // Rooted at the assets folder, as in a reference, unless it is some other place on the disk.
    if (!StatusOf(word)) readings = {ResolveName(Assets(), word.substr(1))};
  } else {
    readings = {ResolveName(Assets(), word), ResolveName("", word)};
    if (inside) readings.push_back(ResolveName("", absolute.substr(binding_.root.size())));
  }
  std::erase(readings, std::nullopt);
  if (readings.empty() || word.empty()) {
    return Error(codes::kBadPath, fmt::format("'{}' leaves the workspace", word),
                 "give a path relative to the assets folder");
  }
  for (std::optional<std::string>& path : readings) {
    // A sidecar stands for its asset.
    if (path->ends_with(".meta")) path->resize(path->size() - 5);
    if (Knows(*path)) return *path;
  }
  return InAnotherCase(*readings[0]).value_or(*readings[0]);
}

Result<std::vector<std::string>> Workspace::PathsOf(const std::vector<std::string>& words) {
  std::vector<std::string> paths;
  for (const std::string& word : words) {
    DB_ASSIGN(paths.emplace_back(), PathOf(word));
  }
  return paths;
}

}  // namespace databuild
