// Unpacks gzip, zstd and zip files for the secret scanner.
#pragma once
#include "store/blob_store.h"

namespace databuild::secret {

inline constexpr size_t kArchiveMagicSize = 4;

/// By a file's first bytes.
bool IsArchive(ByteView start);
/// Hands each file of an archive to `visit`. One that cannot be read is the error "unscannable".
Status Unpack(ByteView archive, const std::function<Status(const ByteSource&)>& visit);
Diagnostic Unscannable(const std::string& reason);

}  // namespace databuild::secret
