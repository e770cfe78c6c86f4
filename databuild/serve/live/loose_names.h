// From the name of the file that `export` writes back to its asset. Each guess is checked by making
// the name again, so core/made_names.h alone says what the names are.
#pragma once
#include "databuild/serve/live/live_set.h"

namespace databuild::serve {

/// The name of an asset's file in a configuration.
std::string LooseFileOf(Engine& engine, const Configuration& configuration, const std::string& path,
                        Guid guid);

/// The asset of the configuration whose file has this name. It looks only at what is made from the
/// sources that the name can start with.
std::optional<Guid> FindLooseFile(Engine& engine, const Configuration& configuration,
                                  const std::string& name);
/// The same among what the last good versions of broken assets refer to, which the graph may have
/// lost.
const ManifestEntry* FindLastGoodFile(Engine& engine, const LiveSet& live, const std::string& name);

}  // namespace databuild::serve
