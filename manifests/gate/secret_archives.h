// Unpacks gzip, zstd and zip files for the secret scanner.
#pragma once
#include "store/blob_store.h"

namespace databuild::secret {

inline constexpr size_t kArchiveMagicSize = 4;
inline constexpr size_t kLongestMagic = 10;

/// By a file's first bytes.
bool IsArchive(ByteView start);
/// The error "unscannable" for the first bytes of a compressed format that Unpack does not read.
Status RefuseOtherArchive(ByteView start);
/// Hands each file of an archive to `visit`. One that cannot be read is the error "unscannable".
Status Unpack(ByteView archive, const std::function<Status(const ByteSource&)>& visit);
Diagnostic Unscannable(const std::string& reason);

}  // namespace databuild::secret
