// Moving files and large commits through the repository's calls, in batches.
#pragma once
#include <functional>

#include "repository/calls.h"
#include "store/blob_store.h"

namespace databuild::repository {

struct OutgoingFile {
  FileId id;
  /// Named in an error.
  std::string path;
  ByteSource source;
};

/// Uploads those that the repository lacks.
Status UploadMissing(Repository& repository, const std::vector<OutgoingFile>& files);
/// The check against the digest comes after the last piece.
Status DownloadFile(Repository& repository, const FileId& file, const ByteSink& sink);
/// Stores each that arrives whole, and then reports the first that did not.
Status DownloadInto(Repository& repository, std::vector<FileId> files, BlobStore& store);

/// Stages all but the last page of the request's changes, and commits.
Result<CommitReply> SendCommit(Repository& repository, CommitRequest request);

}  // namespace databuild::repository
