#pragma once
#include "builders/texture/composed/composition.h"
#include "builders/texture/surfaces.h"

namespace databuild::texture {

/// From the job's includes. `color_space` is not "auto". What is wrong with an image is reported
/// where the composition names it.
Result<Surfaces> Compose(const Composition& composition, const Job& job, const Settings& settings,
                         std::vector<Diagnostic>& warnings);

}  // namespace databuild::texture
