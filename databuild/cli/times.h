// A build's slowest assets and its critical path, for its summary.
#pragma once
#include <string>

#include "core/json.h"
#include "databuild/jobs/timeline.h"

namespace databuild {

Json AddTimes(Json summary, const Timeline& timeline);
std::string DescribeTimes(const Timeline& timeline);

}  // namespace databuild
