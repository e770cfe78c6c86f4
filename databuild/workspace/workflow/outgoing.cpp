#include "databuild/workspace/workflow/outgoing.h"

#include "core/path.h"
#include "databuild/source/sidecar.h"
#include "databuild/source/source_reader.h"
#include "repository/transfer.h"

namespace databuild {

void EntryNamer::Name(Entry& entry) const {
  const uint32_t id = entry.guid.id();
  entry.name.clear();
  entry.guid = {};
  if (!IsWithin(entry.path, prefix_)) return;
  const std::string path = entry.path.substr(prefix_.empty() ? 0 : prefix_.size() + 1);
  if (filter_.SkipsFolderOrAbove(FolderOf(path)) || filter_.SkipsFile(path)) return;
  const Identity identity = open_.classifier().Identify(path);
  entry.name = identity.folded;
  const ByteView sidecar =
      IsAnotherEngines(entry.content.sidecar) ? "" : ByteView(entry.content.sidecar);
  entry.guid = Guid::Make(open_.classifier().Classify(path, identity, sidecar).type, id,
                          identity.specialization);
}

ByteSource CheckedFile(const std::string& root, const std::string& path,
                       const repository::FileId& id) {
  return [&root, path, id](const ByteSink& sink) -> Status {
    const Status streamed = SourceReader(root, 0, "")
                                .Stream({.path = path, .digest = id.digest, .size = id.size}, sink);
    return streamed.ok() || streamed.error().code == repository::kUnavailable
               ? streamed
               : streamed.error().In(path);
  };
}

Result<std::vector<repository::Change>> SendFiles(Workspace& copy, const EntryNamer& namer,
                                                  const std::vector<LocalChange>& changes) {
  std::vector<repository::Change> outgoing;
  std::vector<repository::OutgoingFile> files;
  for (const LocalChange& change : changes) {
    DB_TRY(repository::CheckPath(change.path));
    Entry entry{.path = change.path,
                .deleted = !change.content,
                .archived = change.kind == ChangeKind::kArchived,
                .project_file = change.project_file,
                .content = change.content.value_or(Content{})};
    namer.Name(entry);
    if (change.content) {
      files.push_back({entry.content.file, entry.path,
                       CheckedFile(copy.binding().root, entry.path, entry.content.file)});
    }
    outgoing.push_back({std::move(entry), CommitOf(change.base)});
  }
  DB_ASSIGN(repository::Repository* const server, copy.downloads().Server());
  DB_TRY(UploadMissing(*server, files));
  return outgoing;
}

}  // namespace databuild
