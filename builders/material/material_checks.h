#pragma once
#include "builders/job.h"
#include "builders/material/material_file.h"

namespace databuild {

/// Checks the slots against the shaders, and each stage's inputs against the outputs before them.
/// `shaders` are all the material's permutations, named by their paths.
void CheckMaterial(const MaterialFile& material, const std::vector<Part>& shaders,
                   std::vector<JobDiagnostic>& diagnostics);

}  // namespace databuild
