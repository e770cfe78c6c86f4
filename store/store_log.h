// A second copy of the branchless database's rows, so that losing the database costs no compile.
#pragma once
#include <functional>
#include <vector>

#include "store/blob_files.h"
#include "store/database.h"

namespace databuild {

struct LoggedBlob {
  Digest digest;
  int64_t pack = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  DATABUILD_FIELDS(digest, pack, offset, size)
};

struct LoggedResult {
  Hash key;
  Bytes result;
  Bytes references;
  DATABUILD_FIELDS(key, result, references)
};

struct LoggedBatch {
  /// Seconds since 1970.
  int64_t time = 0;
  std::vector<LoggedBlob> blobs;
  std::vector<LoggedResult> results;
  DATABUILD_FIELDS(time, blobs, results)
};

Result<std::unique_ptr<Database>> OpenStoreDatabase(const std::string& folder,
                                                    Opening opening = Opening::kToWrite);
std::string StoreLogPath(const std::string& folder);

Bytes EncodeLogRecord(const LoggedBatch& batch);
/// Not synced, as the database is. The caller keeps other writers out.
Status AppendToLog(const std::string& folder, const LoggedBatch& batch);
/// Oldest first, and passing over what is damaged. Returns how many bytes that was.
Result<uint64_t> ReadLog(const std::string& folder, const std::function<void(LoggedBatch&)>& visit);

/// Within the caller's transaction.
void InsertRows(Database& database, const LoggedBatch& batch);

}  // namespace databuild
