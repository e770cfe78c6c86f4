#include "databuild/jobs/stream_files.h"

#include <utility>

#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "core/platform/mapped_file.h"
#include "core/platform/memory.h"

namespace databuild {
namespace {

class MappedStream final : public JobStream {
 public:
  MappedStream(MappedFile source, File output)
      : source_(std::move(source)), output_(std::move(output)) {}

  ByteView source() const override { return source_.bytes(); }
  void Forget() override { ForgetMappedPages(source_.bytes()); }
  Status Write(ByteView bytes) override {
    return output_.WriteAt(std::exchange(written_, written_ + bytes.size()), bytes);
  }

 private:
  MappedFile source_;
  File output_;
  uint64_t written_ = 0;
};

}  // namespace

StreamFiles::StreamFiles(const std::string& folder)
    : paths_{TemporaryPath(folder), TemporaryPath(folder)} {
  RemoveHalfWritten(folder);
}

StreamFiles::~StreamFiles() {
  static_cast<void>(RemovePath(paths_.source));
  static_cast<void>(RemovePath(paths_.output));
}

Status StreamFiles::WriteSource(const ByteSource& source) const {
  // A killed build may have had this one's process number.
  DB_TRY(RemovePath(paths_.source));
  DB_TRY(RemovePath(paths_.output));
  DB_ASSIGN(File file, File::OpenToWrite(paths_.source));
  uint64_t written = 0;
  return source([&](ByteView piece) {
    return file.WriteAt(std::exchange(written, written + piece.size()), piece);
  });
}

Result<std::pair<Digest, uint64_t>> StreamFiles::StoreOutput(BlobStore& store) const {
  DB_ASSIGN(const File file, File::OpenToRead(paths_.output));
  DB_ASSIGN(const uint64_t size, file.Size());
  DB_ASSIGN(const Digest digest, DigestOfFile(paths_.output));
  DB_TRY(store.PutStream(digest, [&](const ByteSink& sink) { return file.Stream(sink); }));
  return std::pair(digest, size);
}

Result<std::unique_ptr<JobStream>> OpenJobStream(const StreamPaths& paths) {
  DB_ASSIGN(MappedFile source, MappedFile::Open(paths.source));
  DB_ASSIGN(File output, File::OpenToWrite(paths.output));
  return std::make_unique<MappedStream>(std::move(source), std::move(output));
}

}  // namespace databuild
