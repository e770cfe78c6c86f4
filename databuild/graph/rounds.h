#pragma once
#include "databuild/graph/graph_update.h"
#include "databuild/graph/intake.h"

namespace databuild {

/// Analyses every asset that is edited or affected. That takes rounds, since an import adds assets
/// that others name, and may itself wait for another's files or for a compiled result.
Status AnalyzeEdited(Graph& graph, Executor& executor, Intake& intake, const GraphRequest& request);

}  // namespace databuild
