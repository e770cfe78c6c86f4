#pragma once
#include "formats/id_file.h"
#include "repository/server/transaction.h"

namespace databuild::repository {

/// A version of databuild.ids. No version, or a deleted one, is an empty file.
Result<IdFile> ReadIds(const Transaction& transaction, const std::optional<Entry>& entry);

/// Writes `entries` as the branch's next commit, and saves the branch. Each asset gets its id as it
/// would in a folder whose databuild.ids is `ids`, and that file is committed too if it changes.
/// `commit` brings the user, message and token; its id stays 0 when there is nothing to write.
///
/// With `misfits`, the entries come from another branch and must keep their ids. Each one that
/// cannot, or whose name clashes, is listed there and left out.
Result<CommitReply> WriteCommit(Transaction& transaction, Branch& branch,
                                std::vector<Entry> entries, IdFile ids, CommitInfo commit,
                                std::vector<Diagnostic>* misfits = nullptr);

}  // namespace databuild::repository
