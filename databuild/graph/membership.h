#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// Settles what edited assets take from others. A specialization goes no further than its base, and
/// a part no further than its parents, and a derived asset no further than its inputs. A part
/// without a parent is removed. Runs after hashing: it changes nothing that is in a key.
void SettleMembership(Graph& graph);

/// The assets that a part was cut from, as last saved, in path order.
std::vector<const Asset*> ParentsOf(Graph& graph, const Asset& part);

}  // namespace databuild
