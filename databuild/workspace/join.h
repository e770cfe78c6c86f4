// Making a folder a workspace.
#pragma once
#include "databuild/workspace/workspace.h"

namespace databuild {

/// Starts from the branch's seed, and pulls the rest. A file of the folder that is an earlier
/// version is brought up to date, and any other stays as it is, as a local edit. A folder that is a
/// sound workspace of this branch already only takes the new address.
Result<std::unique_ptr<Workspace>> JoinRepository(Binding binding);

/// The same, for a folder that must be new or empty. A failure leaves it so.
Result<std::unique_ptr<Workspace>> CloneRepository(Binding binding);

/// Makes a new id, and tells the server of it.
Status Introduce(repository::Repository& server, Binding& binding);
/// JoinRepository's last part, for a binding that the server knows.
Result<std::unique_ptr<Workspace>> StartFromSeed(repository::Repository& server, Binding binding);

}  // namespace databuild
