#pragma once
#include <memory>
#include <string>

#include "builders/command/command_spec.h"
#include "core/known_digests.h"

namespace databuild {

/// Wraps a studio's tool, whose files are looked for from `project_root`.
Result<std::unique_ptr<Builder>> MakeCommandBuilder(CommandSpec spec,
                                                    const std::string& project_root,
                                                    KnownDigests& digests);

}  // namespace databuild
