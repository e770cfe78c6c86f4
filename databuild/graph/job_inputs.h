// Gathers what a builder sees. Whatever goes into a job here must also go into its key, in
// source_hash.cpp. Any thread may call these.
#pragma once
#include "databuild/graph/graph.h"
#include "remote/batch_sender.h"

namespace databuild {

Result<Job> MakeSplitJob(Graph& graph, const Asset& asset);
Result<Job> MakeCompileJob(Graph& graph, const Asset& asset, const Settings& options,
                           std::string_view target);
/// The same for a worker. No file is read until a server asks for it.
Result<OutgoingJob> MakeOutgoingJob(Graph& graph, const Asset& asset, const Settings& options,
                                    std::string_view target);
Result<OutgoingJob> MakeOutgoingImport(Graph& graph, const Asset& asset);

}  // namespace databuild
