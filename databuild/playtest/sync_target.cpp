#include "databuild/playtest/sync_target.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/hard_link.h"
#include "core/platform/leftovers.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/platform/user_program.h"
#include "core/text.h"

namespace databuild::serve {
namespace {

constexpr std::string_view kAdbPrefix = "adb:";
constexpr std::chrono::minutes kLongestTransfer(30);
// A copy is made here, and then renamed.
constexpr std::string_view kUnfinishedCopy = ".databuild-copy";

// Each comes before the one that holds it.
std::set<std::string, std::greater<>> NamedFoldersAbove(const std::vector<std::string>& paths) {
  std::set<std::string, std::greater<>> folders;
  for (const std::string& path : paths) {
    for (std::string_view above = FolderOf(path); IsWithin(above, kNamedFolder);
         above = FolderOf(above))
      folders.emplace(above);
  }
  return folders;
}

Status WriteWhole(const std::string& path, const ByteSource& source, Durability durability) {
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  DB_TRY(source([&](ByteView piece) { return file.Append(piece); }));
  return file.Commit(durability);
}

class FolderTarget final : public SyncTarget {
 public:
  explicit FolderTarget(std::string folder) : folder_(std::move(folder)) {}

  Result<Listing> List() override {
    DB_TRY(MakeFolders(folder_));
    Listing sizes;
    for (std::vector<std::string> folders = {""}; !folders.empty();) {
      const std::string folder = std::move(folders.back());
      folders.pop_back();
      DB_ASSIGN(const std::vector<FolderEntry> entries, ListFolder(JoinPath(folder_, folder)));
      for (const auto& [name, status] : entries) {
        const std::string path = JoinPath(folder, name);
        const bool named = IsWithin(path, kNamedFolder);
        if (status.kind == FileKind::kFolder) {
          if (named || IsWithin(path, "blobs")) folders.push_back(path);
        } else if (named || status.kind == FileKind::kFile) {
          sizes[path] = status.kind == FileKind::kFile ? status.size : kNotAFile;
        }
        if (!named && name.ends_with(".tmp")) RemoveHalfWritten(JoinPath(folder_, folder));
      }
    }
    return sizes;
  }

  Result<std::vector<Digest>> DigestsOf(const std::vector<std::string>& paths) override {
    std::vector<Digest> digests;
    for (const std::string& path : paths) {
      DB_ASSIGN(digests.emplace_back(), DigestOfFile(JoinPath(folder_, path)));
    }
    return digests;
  }

  Result<Bytes> Read(const std::string& path) override { return ReadFile(JoinPath(folder_, path)); }

  Status Send(const std::vector<OutgoingFile>& files) override {
    for (const OutgoingFile& file : files) {
      if (Interrupted()) return InterruptedError();
      DB_TRY(WriteWhole(JoinPath(folder_, file.path), file.source,
                        IsWithin(file.path, "blobs") ? Durability::kLazy : Durability::kSynced));
    }
    return SyncTree(folder_);
  }

  Status Copy(const std::vector<LocalCopy>& copies) override {
    const std::string unfinished = JoinPath(folder_, kUnfinishedCopy);
    DB_TRY(RemovePath(unfinished));
    for (const LocalCopy& copy : copies) {
      if (Interrupted()) return InterruptedError();
      const std::string from = JoinPath(folder_, copy.from);
      if (!MakeHardLink(from, unfinished)) {
        DB_ASSIGN(const File file, File::OpenToRead(from));
        DB_TRY(WriteWhole(
            unfinished, [&](const ByteSink& sink) { return file.Stream(sink); },
            Durability::kLazy));
      }
      RemoveEmptyFolder(JoinPath(folder_, copy.to));
      DB_TRY(MovePath(unfinished, JoinPath(folder_, copy.to)));
    }
    return SyncTree(folder_);
  }

  Status Remove(const std::vector<std::string>& paths) override {
    for (const std::string& path : paths) DB_TRY(RemovePath(JoinPath(folder_, path)));
    for (const std::string& folder : NamedFoldersAbove(paths))
      RemoveEmptyFolder(JoinPath(folder_, folder));
    return {};
  }

 private:
  const std::string folder_;
};

std::string Quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

// A transfer is one tar file, as adb spends milliseconds on each file that it pushes.
class AdbTarget final : public SyncTarget {
 public:
  AdbTarget(std::string serial, std::string folder, TemporaryFolder scratch)
      : serial_(std::move(serial)), folder_(std::move(folder)), scratch_(std::move(scratch)) {}

  // An entry ends with //, which no path holds, though one may hold a line's end.
  Result<Listing> List() override {
    DB_ASSIGN(const Bytes listing,
              Shell("files() { find \"$@\" -type f -exec stat -c '%s %n//' {} +; } && "
                    "files . -maxdepth 1 && { [ ! -d blobs ] || files ./blobs; } && "
                    "if [ -e assets ] || [ -L assets ]; then files ./assets && "
                    "find ./assets ! -type f ! -type d -exec stat -c '- %n//' {} +; fi"));
    Listing sizes;
    for (size_t at = 0, end = 0; (end = listing.find("//", at)) != Bytes::npos; at = end + 2) {
      const std::string_view entry = std::string_view(listing).substr(at, end - at);
      const size_t name = entry.find(" ./");
      if (name == std::string_view::npos) continue;
      const std::string_view size = Trim(entry.substr(0, name));
      std::from_chars(size.data(), size.data() + size.size(),
                      sizes[std::string(entry.substr(name + 3))] = kNotAFile);
    }
    return sizes;
  }

  Result<std::vector<Digest>> DigestsOf(const std::vector<std::string>& paths) override {
    std::string script;
    for (const std::string& path : paths) script += fmt::format("sha256sum < {}\n", Quoted(path));
    DB_ASSIGN(const Bytes lines, RunScript(script));
    std::vector<Digest> digests;
    for (const std::string_view line : Split(lines, '\n')) {
      if (const auto digest = Digest::Parse(line.substr(0, line.find(' '))))
        digests.push_back(*digest);
    }
    if (digests.size() == paths.size()) return digests;
    return Error(codes::kSyncFailed, "the device's `sha256sum` did not give a digest for each file",
                 "see that `adb shell sha256sum FILE` works");
  }

  Result<Bytes> Read(const std::string& path) override { return Shell("cat " + Quoted(path)); }

  Status Send(const std::vector<OutgoingFile>& files) override {
    const std::string staged = scratch_.path() + "/staged";
    DB_TRY(RemovePath(staged));
    // Blobs land in place: one that is cut short has the wrong size, and is sent again.
    std::string renames;
    for (const OutgoingFile& file : files) {
      const bool is_blob = IsWithin(file.path, "blobs");
      const std::string name = is_blob ? file.path : ".databuild-new-" + file.path;
      DB_TRY(WriteWhole(JoinPath(staged, name), file.source, Durability::kLazy));
      if (!is_blob) renames += fmt::format(" && mv {} {}", Quoted(name), Quoted(file.path));
    }
    DB_TRY(Run({"tar", "--format=ustar", "-cf", "batch", "-C", staged, "."}));
    DB_TRY(PushAndRun(fmt::format("tar -xmof {} && sync{}", kBatch, renames)));
    return {};
  }

  Status Copy(const std::vector<LocalCopy>& copies) override {
    // `mv` would put a file inside a folder that has its name.
    std::string script = fmt::format(
        "put() {{ [ -d \"${{2%/*}}\" ] || mkdir -p \"${{2%/*}}\"; [ ! -d \"$2\" ] || rmdir \"$2\"; "
        "cp \"$1\" {0}; mv -f {0} \"$2\"; }}\nrm -f {0}\n",
        kUnfinishedCopy);
    for (const LocalCopy& copy : copies)
      script += fmt::format("put {} {}\n", Quoted(copy.from), Quoted(copy.to));
    DB_TRY(RunScript(script + "sync\n"));
    return {};
  }

  Status Remove(const std::vector<std::string>& paths) override {
    std::string script;
    for (size_t i = 0; i < paths.size(); ++i)
      script += (i % kMostRemovedAtOnce == 0 ? "\nrm -f " : " ") + Quoted(paths[i]);
    for (const std::string& folder : NamedFoldersAbove(paths))
      script += fmt::format("\nrmdir {} 2> /dev/null || true", Quoted(folder));
    DB_TRY(RunScript(script + "\n"));
    return {};
  }

 private:
  static constexpr std::string_view kBatch = ".databuild-batch";
  static constexpr size_t kMostRemovedAtOnce = 100;

  Result<Bytes> Run(std::vector<std::string> words) {
    const std::string name = words[0];
    words[0] = FindProgram(name).value_or(name);
    DB_ASSIGN(UserProgramExit exit, UserProgram::Run({.arguments = std::move(words),
                                                      .folder = scratch_.path(),
                                                      .variables = {{"TAR_OPTIONS", std::nullopt}},
                                                      .patience = kLongestTransfer}));
    if (exit.succeeded()) return std::move(exit.output);
    return Error(codes::kSyncFailed,
                 fmt::format("`{}` {}: {}", name, exit.how,
                             Trim(exit.errors.empty() ? exit.output.substr(0, 1000) : exit.errors)),
                 "see `adb devices`, and run this again; it goes on where it stopped");
  }

  Result<Bytes> Adb(std::vector<std::string> words) {
    if (!serial_.empty()) words.insert(words.begin(), {"-s", serial_});
    words.insert(words.begin(), "adb");
    return Run(std::move(words));
  }

  Result<Bytes> Shell(const std::string& script) {
    return Adb(
        {"shell", "-T", fmt::format("mkdir -p {0} && cd {0} && {1}", Quoted(folder_), script)});
  }

  Result<Bytes> PushAndRun(const std::string& script) {
    DB_TRY(Adb({"push", "batch", JoinPath(folder_, kBatch)}));
    return Shell(fmt::format("{} && rm {}", script, kBatch));
  }

  // For one that may be too long for a command line.
  Result<Bytes> RunScript(const std::string& script) {
    DB_TRY(WriteFile(scratch_.path() + "/batch", script, Durability::kLazy));
    return PushAndRun(fmt::format("sh -e {}", kBatch));
  }

  const std::string serial_;
  const std::string folder_;
  const TemporaryFolder scratch_;
};

}  // namespace

Result<std::unique_ptr<SyncTarget>> SyncTarget::Open(const std::string& destination) {
  if (!destination.starts_with(kAdbPrefix))
    return std::unique_ptr<SyncTarget>(std::make_unique<FolderTarget>(destination));
  // A serial may be HOST:PORT.
  const size_t colon = destination.find(":/");
  if (colon == std::string::npos)
    return Error(codes::kUsage, fmt::format("'{}' has no absolute folder", destination),
                 "write adb:/sdcard/game, or adb:SERIAL:/sdcard/game");
  if (!FindProgram("adb"))
    return Error(codes::kSyncFailed, "there is no `adb` on the PATH",
                 "install Android's platform tools");
  DB_ASSIGN(TemporaryFolder scratch, TemporaryFolder::Create());
  const std::string serial = colon < kAdbPrefix.size()
                                 ? ""
                                 : destination.substr(kAdbPrefix.size(), colon - kAdbPrefix.size());
  return std::unique_ptr<SyncTarget>(
      std::make_unique<AdbTarget>(serial, destination.substr(colon + 1), std::move(scratch)));
}

}  // namespace databuild::serve
