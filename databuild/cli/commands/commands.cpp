#include "databuild/cli/commands/commands.h"

#include "databuild/cli/subcommand.h"

namespace databuild {

std::vector<Subcommand> ProjectSubcommands() {
  return {
      {"init", "", "Write databuild.toml for the assets in this folder", RunInit, "-C my-game"},
      {"manifest", "", "List a manifest, or compare two"},
      {"manifest list", "", "List the compiled assets of a configuration", RunManifestList,
       "--locale de --json"},
      {"manifest diff", "A B",
       "Compare two manifests: configurations, digests, files or exported folders", RunManifestDiff,
       "yesterday.manifest desktop.development.dev.dev.dev"},
      {"cat",
       "PATH",
       "Print a compiled asset",
       RunCat,
       "ui/logo.png > logo.ktx2",
       {{"--as-json", "", "Print a declared type's data, or a shader's reflection, as JSON"},
        {"--as-msgpack", "", "Print it as MessagePack"}}},
      {"schema", "", "Generate files from the schemas"},
      {"schema json", "", "Write a JSON Schema of each type, for editors", RunSchemaJson,
       "--out .vscode/schemas"},
      {"schema cpp", "[DDL...]",
       "Write a C++ header of readers, writers and reflection, for these schemas or the project's",
       RunSchemaCpp, "--out game_data.h --environment shipping"},
      {"export", "DIR", "Write every compiled asset as a file", RunExport,
       "out --targetplatform mobile"},
      {"explain", "PATH", "Say why an asset was last rebuilt, and what depends on it", RunExplain,
       "shaders/water.frag"},
      {"locales", "", "List what each locale still lacks", RunLocales, "--locale de,fr"},
      {"mv", "OLD NEW", "Move a file or folder, keeping GUIDs and rewriting references", RunMove,
       "ui/logo.png brand/logo.png"}};
}

std::vector<Subcommand> PackageSubcommands() {
  return {
      {"package", "", "Inspect, audit, read and patch what ships"},
      {"package list", "", "List the packages, with their dates, keys and sizes", RunPackageList,
       "--environment shipping"},
      {"package show", "NAME", "List what is inside a package", RunPackageShow, "winter"},
      {"package why", "PATH [PACKAGE]", "Show the chain by which each package holds an asset",
       RunPackageWhy, "ui/logo.png"},
      {"package unused", "", "List the assets that no package holds", RunPackageUnused},
      {"package audit",
       "[FILE...]",
       "Run the leak gate, also on executables, bundles and folders that players get (default "
       "environment: shipping)",
       RunPackageAudit,
       "game.exe",
       {{"--assets-only", "",
         "Pass over the project file's executables, where the game is not built"}}},
      {"package report",
       "",
       "Report sizes, growth, patch bytes, budgets and load times",
       RunPackageReport,
       "--since released/ --format markdown",
       {{"--since", "BUILD", "An earlier manifest or bundle folder"},
        {"--format", "text|json|markdown", "Default: text"}}},
      {"package keygen", "NAME", "Make a key", RunPackageKeygen, "winter --keys ~/keys"},
      {"package verify", "[DIR]",
       "Check every byte of a bundle folder (default: the configuration's)", RunPackageVerify,
       "dist/ --keys ~/keys"},
      {"package extract", "[DIR] [OUT]", "Write a bundle folder's assets as files, in OUT or --out",
       RunPackageExtract, "dist/ --out files/"},
      {"package patch", "OLD NEW", "Write the patch from one bundle folder to another",
       RunPackagePatch, "1.0/ 1.1/ --out 1.1.patch"},
      {"package apply", "FILE DIR", "Apply a patch to a bundle folder", RunPackageApply,
       "1.1.patch 1.0/"}};
}

std::vector<Subcommand> FarmSubcommands() {
  return {{"farm", "", "Inspect the farm"},
          {"farm status", "", "Show each server's health, load and hit rate", RunFarmStatus,
           "--remote grpc://farm:8980"},
          {"fetch", "", "Download every compiled asset ahead, for offline work", RunFetch,
           "--targetplatform all"}};
}

}  // namespace databuild
