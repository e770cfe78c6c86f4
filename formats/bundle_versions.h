// Tells shipped files that a later DataBuild wrote from damaged ones.
#pragma once
#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// Fails for a bundle, catalog or patch of a later version whose closing digest is sound.
Status RefuseNewerShippedFile(ByteView bytes);

}  // namespace databuild
