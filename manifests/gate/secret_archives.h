// Unpacks archives for the secret scanner.
#pragma once
#include "store/blob_store.h"

namespace databuild::secret {

inline constexpr size_t kLongestMagic = 10;

enum class Packing : uint8_t { kZip, kGzip, kZstd, kXz, kBzip2, kLz4 };
using FileVisitor = std::function<Status(const ByteSource&)>;

/// By a file's first bytes. Nullopt for one that is no archive.
std::optional<Packing> PackingOf(ByteView start);
/// The error "unscannable" for the first bytes of a compressed format that Unpack does not read.
Status RefuseOtherArchive(ByteView start);
/// Hands each file of an archive to `visit`. One that cannot be read is the error "unscannable".
Status Unpack(ByteView archive, Packing packing, const FileVisitor& visit);

inline Diagnostic Unscannable(const std::string& reason) {
  return Error(codes::kUnscannable, "this archive cannot be searched for secrets: " + reason,
               "ship its files unpacked, pack them again as a plain zip file, or add its path to "
               "`allow` under [audit]");
}

/// What the module that holds libarchive exports.
using Unpacker = void (*)(ByteView archive, Packing packing, const FileVisitor& visit,
                          Status& outcome);

}  // namespace databuild::secret
