// What each call does, once its caller is known and its transaction has begun. After an error the
// transaction is rolled back.
#pragma once
#include "repository/server/transaction.h"

namespace databuild::repository {

#define DATABUILD_DECLARE_HANDLER(name, role, writes) \
  Result<name##Reply> Handle##name(Transaction& transaction, const name##Request& request);
DATABUILD_REPOSITORY_CALLS(DATABUILD_DECLARE_HANDLER)
#undef DATABUILD_DECLARE_HANDLER

/// Whether some commit or held change has yet to flow along an automatic edge. Only reads.
bool HasWorkToFlow(Transaction& transaction);
/// Integrates along every automatic edge once. An edge that fails is rolled back and reported, and
/// stops no other.
std::vector<Diagnostic> FlowOnce(Transaction& transaction);

/// Calls `visit` with every file that something in the repository names, some more than once.
void ForEachNeededFile(Sql& sql, const std::function<void(const FileId&)>& visit);

}  // namespace databuild::repository
