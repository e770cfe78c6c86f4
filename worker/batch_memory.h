#pragma once
#include <map>
#include <string>

#include "worker/disk_store.h"

namespace databuild {

/// What `run` will take for a batch, whose files these are by name: as much as its largest job.
/// 0 when `run` will refuse it.
uint64_t BatchMemory(DiskStore& store, const std::map<std::string, BlobId>& files);

}  // namespace databuild
