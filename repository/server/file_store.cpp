#include "repository/server/file_store.h"

#include <fmt/core.h>

#include <map>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/identity.h"

namespace databuild::repository {
namespace {

// Past this many files, syncing the whole file system is quicker than syncing each.
constexpr size_t kMostSyncedAlone = 16;

Diagnostic WrongDigest(const FileId& file) {
  return Error(
      codes::kWrongDigest,
      fmt::format("the upload of {} does not have that digest and size", file.digest.Hex()),
      "run the command again");
}

}  // namespace

std::string FileStore::PathOf(const Digest& digest) const {
  const std::string hex = digest.Hex();
  return fmt::format("{}/files/{}/{}/{}", folder_, hex.substr(60, 2), hex.substr(62), hex);
}

bool FileStore::Has(const FileId& file) const {
  const std::optional<FileStatus> status = StatusOf(PathOf(file.digest));
  return status && status->size == file.size;
}

Result<Bytes> FileStore::Read(const FileId& file) const {
  Result<Bytes> bytes = ReadFile(PathOf(file.digest));
  if (bytes.ok() && Sha256(*bytes) == file.digest) return bytes;
  return Error(codes::kDamagedFile, fmt::format("{} is absent or damaged", PathOf(file.digest)),
               "restore it from a backup");
}

Status FileStore::Write(ByteView bytes) const {
  return Receive({RandomHex(16), {{FileId::Of(bytes), 0, Bytes(bytes)}}});
}

Status FileStore::Receive(const UploadRequest& request) const {
  DB_TRY(MakeFolders(Incoming()));
  const std::string upload = Hash128(request.upload).Hex();
  std::map<std::string, Digest> whole;
  const auto receive = [&](const Piece& piece) -> Status {
    const bool at_once = piece.offset == 0 && piece.data.size() == piece.file.size;
    if (at_once ? Sha256(piece.data) != piece.file.digest
                : piece.offset > piece.file.size ||
                      piece.data.size() > piece.file.size - piece.offset) {
      return WrongDigest(piece.file);
    }
    // A repeat of a call whose answer was lost.
    if (!at_once && Has(piece.file)) return {};
    // A whole file gets a name that a repeat of this call, on another server, cannot have open.
    const std::string path = fmt::format("{}/{}-{}", Incoming(), at_once ? RandomHex(8) : upload,
                                         piece.file.digest.Hex());
    DB_ASSIGN(File file, File::OpenToWrite(path));
    if (piece.offset + piece.data.size() == piece.file.size) whole[path] = piece.file.digest;
    if (at_once) return file.WriteAt(0, piece.data);
    DB_ASSIGN(const uint64_t size, file.Size());
    if (piece.offset > size) return WrongDigest(piece.file);
    DB_TRY(file.WriteAt(piece.offset, piece.data));
    if (!whole.contains(path)) return {};
    DB_ASSIGN(const Digest digest, DigestOfFile(path));
    return digest == piece.file.digest ? Status() : WrongDigest(piece.file);
  };
  for (const Piece& piece : request.pieces) {
    Status received = receive(piece);
    if (received.ok()) continue;
    for (const auto& [path, digest] : whole) static_cast<void>(RemovePath(path));
    return received;
  }
  return Admit({whole.begin(), whole.end()});
}

Status FileStore::Admit(const std::vector<std::pair<std::string, Digest>>& files) const {
  const bool many = files.size() > kMostSyncedAlone;
  if (many) DB_TRY(SyncTree(folder_));
  for (const auto& [path, digest] : files) {
    if (!many) DB_TRY(SyncPath(path));
    std::string place = PathOf(digest);
    DB_TRY(MovePath(path, place));
    while (!many && place != folder_) {
      place = std::string(FolderOf(place));
      DB_TRY(SyncPath(place));
    }
  }
  return many ? SyncTree(folder_) : Status();
}

Status FileStore::Sweep(const std::function<bool(const Digest&)>& is_needed, int64_t before,
                        bool dry_run, PruneReply& counts) const {
  for (const std::string& folder : {folder_ + "/files", Incoming()}) {
    if (!IsFolder(folder)) continue;
    DB_ASSIGN(const std::vector<std::string> paths, ListTree(folder));
    for (const std::string& path : paths) {
      // What is on its way in is named WHAT-DIGEST.
      const std::string_view name = FileNameOf(path);
      const std::optional<Digest> digest = Digest::Parse(name.substr(name.rfind('-') + 1));
      if (!digest) continue;
      if (folder != Incoming() && (JoinPath(folder, path) != PathOf(*digest) || is_needed(*digest)))
        continue;
      const std::optional<FileStatus> status = StatusOf(JoinPath(folder, path));
      if (!status || status->modified >= before) continue;
      if (!dry_run) DB_TRY(RemovePath(JoinPath(folder, path)));
      ++counts.files;
      counts.bytes += status->size;
    }
  }
  return {};
}

}  // namespace databuild::repository
