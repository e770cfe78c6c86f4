// A build's diagnostics, in the forms that CI systems show.
#pragma once
#include <string>
#include <vector>

#include "databuild/project/project.h"

namespace databuild {

/// A test suite per owner and a test case per file. A clean build has one passing case.
std::string ToJunit(const Project& project, const std::vector<Diagnostic>& diagnostics);
/// SARIF 2.1.0, with paths from the project's folder.
std::string ToSarif(const Project& project, const std::vector<Diagnostic>& diagnostics);

}  // namespace databuild
