#include "databuild/playtest/sync_target.h"

#include <fmt/core.h>

#include <charconv>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild::serve {
namespace {

constexpr std::string_view kAdbPrefix = "adb:";
constexpr std::chrono::minutes kLongestTransfer(30);

Status WriteWhole(const std::string& path, const ByteSource& source, Durability durability) {
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  DB_TRY(source([&](ByteView piece) { return file.Append(piece); }));
  return file.Commit(durability);
}

class FolderTarget final : public SyncTarget {
 public:
  explicit FolderTarget(std::string folder) : folder_(std::move(folder)) {}

  Result<std::map<std::string, uint64_t>> List() override {
    DB_TRY(MakeFolders(folder_));
    std::map<std::string, uint64_t> sizes;
    for (std::vector<std::string> folders = {""}; !folders.empty();) {
      const std::string folder = std::move(folders.back());
      folders.pop_back();
      DB_ASSIGN(const std::vector<FolderEntry> entries, ListFolder(JoinPath(folder_, folder)));
      for (const auto& [name, status] : entries) {
        const std::string path = JoinPath(folder, name);
        if (status.kind == FileKind::kFile) sizes[path] = status.size;
        if (status.kind == FileKind::kFolder && IsWithin(path, "blobs")) folders.push_back(path);
        if (name.ends_with(".tmp")) RemoveHalfWritten(JoinPath(folder_, folder));
      }
    }
    return sizes;
  }

  Result<Bytes> Read(const std::string& path) override { return ReadFile(JoinPath(folder_, path)); }

  Status Send(const std::vector<OutgoingFile>& files) override {
    for (const OutgoingFile& file : files) {
      if (Interrupted()) return InterruptedError();
      DB_TRY(WriteWhole(JoinPath(folder_, file.path), file.source,
                        IsWithin(file.path, "blobs") ? Durability::kLazy : Durability::kSynced));
    }
    return SyncFileSystem(folder_);
  }

  Status Remove(const std::vector<std::string>& paths) override {
    for (const std::string& path : paths) DB_TRY(RemovePath(JoinPath(folder_, path)));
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

  Result<std::map<std::string, uint64_t>> List() override {
    DB_ASSIGN(const Bytes listing,
              Shell("find . -maxdepth 1 -type f -exec stat -c '%s %n' {} + && "
                    "{ [ ! -d blobs ] || find ./blobs -type f -exec stat -c '%s %n' {} +; }"));
    std::map<std::string, uint64_t> sizes;
    for (const std::string_view line : Split(listing, '\n')) {
      const size_t name = line.find(" ./");
      if (name != std::string_view::npos)
        std::from_chars(line.data(), line.data() + name,
                        sizes[std::string(Trim(line.substr(name + 3)))]);
    }
    return sizes;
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
    return PushAndRun(fmt::format("tar -xmof {} && sync{}", kBatch, renames));
  }

  Status Remove(const std::vector<std::string>& paths) override {
    DB_TRY(WriteFile(scratch_.path() + "/batch", Join(paths, "\n") + "\n", Durability::kLazy));
    return PushAndRun(fmt::format("xargs rm -f < {}", kBatch));
  }

 private:
  static constexpr std::string_view kBatch = ".databuild-batch";

  // Its output goes through a file, as only the end of a program's own is kept.
  Result<Bytes> Run(const std::vector<std::string>& words) {
    std::vector<std::string> command = {"/bin/sh", "-c", R"(exec env "$@" > out)", "sh"};
    for (const char* name : {"HOME", "ANDROID_SERIAL", "ADB_SERVER_SOCKET",
                             "ANDROID_ADB_SERVER_PORT", "ADB_VENDOR_KEYS"}) {
      if (!EnvironmentVariable(name).empty())
        command.push_back(name + ("=" + EnvironmentVariable(name)));
    }
    command.insert(command.end(), words.begin(), words.end());
    DB_ASSIGN(const ProgramExit exit, RunProgram(command, scratch_.path(), kLongestTransfer));
    DB_ASSIGN(Bytes output, ReadFile(scratch_.path() + "/out"));
    if (exit.succeeded) return output;
    return Error(codes::kSyncFailed,
                 fmt::format("`{}` {}: {}", words[0], exit.how,
                             Trim(exit.output.empty() ? output.substr(0, 1000) : exit.output)),
                 "see `adb devices`, and run this again; it goes on where it stopped");
  }

  Result<Bytes> Adb(std::vector<std::string> words) {
    if (!serial_.empty()) words.insert(words.begin(), {"-s", serial_});
    words.insert(words.begin(), "adb");
    return Run(words);
  }

  Result<Bytes> Shell(const std::string& script) {
    return Adb(
        {"shell", "-T", fmt::format("mkdir -p {0} && cd {0} && {1}", Quoted(folder_), script)});
  }

  Status PushAndRun(const std::string& script) {
    DB_TRY(Adb({"push", "batch", JoinPath(folder_, kBatch)}));
    DB_TRY(Shell(fmt::format("{} && rm {}", script, kBatch)));
    return {};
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
