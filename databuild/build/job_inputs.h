// Gathers what a builder sees. Whatever goes into a job here must also go into its key, in
// source_hash.cpp. Any thread may call these.
#pragma once
#include "databuild/build/workspace.h"
#include "remote/batch_sender.h"

namespace databuild {

Result<Job> MakeSplitJob(Workspace& workspace, const Asset& asset);
Result<Job> MakeCompileJob(Workspace& workspace, const Asset& asset, const Settings& options);
/// The same for a worker. No file is read until a server asks for it.
Result<OutgoingJob> MakeOutgoingJob(Workspace& workspace, const Asset& asset,
                                    const Settings& options);

}  // namespace databuild
