#pragma once
#include "databuild/build/workspace.h"

namespace databuild {

/// Settles what edited assets take from others. A specialization goes no further than its base, and
/// a part no further than its parents. A part without a parent is removed, and a feeder is wanted
/// only while something refers to it. Runs after hashing: it changes nothing that is in a key.
void SettleDemand(Workspace& workspace);

/// The assets that a part was cut from, as last saved, in path order.
std::vector<const Asset*> ParentsOf(Workspace& workspace, const Asset& part);

}  // namespace databuild
