#pragma once
#include "runtime/client/snapshot.h"
#include "runtime/client/source.h"

namespace databuild::client {

/// Reads each shard when it is first needed, and shares those that `previous` has too. That is
/// null, or came from here.
Result<SnapshotPointer> MakeManifestSnapshot(ByteView root, Source& source,
                                             const Snapshot* previous);

}  // namespace databuild::client
