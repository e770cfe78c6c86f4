// Passing a KTX2 or DDS file's blocks on, without encoding them again.
#pragma once
#include "builders/job.h"
#include "builders/texture/containers/container.h"

namespace databuild::texture {

/// Whether the blocks suit a family of targets and the settings, or there is nothing else to do.
bool KeepsBlocks(const Container& container, const Settings& settings, std::string_view family);

/// `source` is the container's file. `color_space` is not "auto".
Result<CompileOutput> KeepBlocks(Container container, ByteView source, const Settings& settings,
                                 std::string_view family);

}  // namespace databuild::texture
