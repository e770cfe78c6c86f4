// One file, as runs copied from another and new bytes.
#pragma once
#include "core/platform/file.h"

namespace databuild {

Status WriteDelta(ByteView before, ByteView after, const ByteSink& sink);

/// Takes a delta that gives `size` bytes off the front of `patch`. Safe on any bytes.
Status ApplyDelta(ByteView before, uint64_t size, ByteView& patch, const ByteSink& sink);

Diagnostic DamagedPatch();

}  // namespace databuild
