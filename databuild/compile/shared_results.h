// Results as the shared cache holds them.
#pragma once
#include <optional>
#include <string>

#include "databuild/compile/results.h"
#include "remote/index_format.h"
#include "remote/settings.h"

namespace databuild {

/// Completes "the shared cache missed, as". The graph's cache must have published indexes.
std::string ExplainMiss(const Graph& graph, const Hash& key, const Compiler& compiler,
                        const Asset& asset);

/// An index's entries, besides scans and splits: a result, and a summary of an asset's inputs.
Bytes EncodeSharedResult(const CompiledResult& result);
std::optional<CompiledResult> DecodeSharedResult(ByteView bytes);
IndexEntry OutlineOf(const Asset& asset);

/// A build that takes results from a farm leaves their bytes there, so it notes where that is.
Status RememberLender(const Project& project, const RemoteSettings& settings);
/// Nullopt when no build of this project has.
std::optional<RemoteSettings> LastLender(const Project& project);

}  // namespace databuild
