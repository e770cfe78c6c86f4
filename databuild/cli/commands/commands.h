// Each returns its exit status, or the error that kept it from running.
#pragma once
#include "databuild/cli/options.h"

namespace databuild {

Result<int> RunBuild(const Options& options);

Result<int> RunFetch(const Options& options);
Result<int> RunFarmStatus(const Options& options);
Result<int> RunInit(const Options& options);
Result<int> RunExplain(const Options& options);
Result<int> RunMove(const Options& options);

Result<int> RunSchemaJson(const Options& options);
Result<int> RunSchemaCpp(const Options& options);

Result<int> RunLocales(const Options& options);
Result<int> RunPackageList(const Options& options);
Result<int> RunPackageShow(const Options& options);
Result<int> RunPackageWhy(const Options& options);
Result<int> RunPackageUnused(const Options& options);
Result<int> RunPackageAudit(const Options& options);
Result<int> RunPackageReport(const Options& options);
Result<int> RunPackageKeygen(const Options& options);
Result<int> RunPackageVerify(const Options& options);
Result<int> RunPackageExtract(const Options& options);
Result<int> RunPackagePatch(const Options& options);
Result<int> RunPackageApply(const Options& options);

Result<int> RunManifestList(const Options& options);
Result<int> RunManifestDiff(const Options& options);
Result<int> RunCat(const Options& options);
Result<int> RunExport(const Options& options);

}  // namespace databuild
