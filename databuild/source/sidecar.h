// FILE.meta is ours when it is TOML. Unity's is YAML, and Cocos's JSON.
#pragma once
#include <string>

#include "core/bytes.h"

namespace databuild {

inline constexpr std::string_view kSidecarSuffix = ".meta";

/// Whether the text keeps an asset out of an environment or a region, in whatever syntax.
bool MentionsGuard(ByteView text);
/// Another engine's is versioned with its file, and not read. One with a guard in it counts as
/// ours, so that the guard is an error rather than lost.
bool IsAnotherEngines(ByteView sidecar);

}  // namespace databuild
