// Making a folder a workspace.
#pragma once
#include "databuild/working_copy/working_copy.h"

namespace databuild {

/// Starts from the branch's seed, and pulls the rest. The folder's files stay as they are, and
/// those that differ from the branch's become local edits. A folder that is a sound workspace of
/// this branch already only takes the new address.
Result<std::unique_ptr<WorkingCopy>> JoinRepository(Binding binding);

/// The same, for a folder that must be new or empty. A failure leaves it so.
Result<std::unique_ptr<WorkingCopy>> CloneRepository(Binding binding);

/// Makes a new id, and tells the server of it.
Status Introduce(repository::Repository& server, Binding& binding);
/// JoinRepository's last part, for a binding that the server knows.
Result<std::unique_ptr<WorkingCopy>> StartFromSeed(repository::Repository& server, Binding binding);

}  // namespace databuild
