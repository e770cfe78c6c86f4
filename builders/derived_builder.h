// The SDK for a builder that adds a transform or a check to a declared type. See docs/extending.md.
#pragma once
#include <map>
#include <memory>
#include <string>

#include "core/configuration.h"
#include "core/json.h"
#include "core/platform/host.h"
#include "core/settings.h"

namespace databuild {

/// What a derived builder may see and say, for one asset.
class DerivedContext {
 public:
  virtual ~DerivedContext() = default;

  /// What DerivedBuilder::Options returned.
  virtual const Settings& options() const = 0;
  /// The data of a declared asset that `reference` names, as written, with its bases and defaults
  /// applied. The schema must say that this type `dependson` that one.
  virtual Result<Json> Dependency(const Json& reference) = 0;
  /// The source file of any asset that this type `dependson`.
  virtual Result<ByteView> DependencyBytes(const Json& reference) = 0;

  /// An error fails the asset; a warning is replayed with it. Pass a value's `at` as its position.
  virtual void Report(Diagnostic diagnostic) = 0;
  /// A measurement that rules can set budgets on.
  virtual void SetFact(std::string name, SettingValue value) = 0;
};

/// Its methods must be pure functions of their arguments.
class DerivedBuilder {
 public:
  virtual ~DerivedBuilder() = default;

  /// As Builder::Options: the values of a configuration that Transform uses.
  virtual Settings Options(const Target& /*target*/, Environment /*environment*/) const {
    return {};
  }
  /// `data` has every field, with bases and defaults applied and references as GUID strings. It is
  /// checked against the schema again afterwards.
  virtual Status Transform(Json& data, DerivedContext& context) const = 0;
};

/// By the name of the asset type.
using DerivedBuilders = std::map<std::string, std::unique_ptr<DerivedBuilder>>;

/// Goes up when anything that a plug-in shares with the program changes its layout.
inline constexpr int kPluginAbi = 1;

}  // namespace databuild

/// Opens a plug-in's one entry point:
/// `DATABUILD_PLUGIN(builders) { builders["Weapon"] = std::make_unique<WeaponBuilder>(); }`
#define DATABUILD_PLUGIN(builders)                                            \
  DATABUILD_EXPORT int DataBuildPluginAbi() { return databuild::kPluginAbi; } \
  DATABUILD_EXPORT void DataBuildPluginRegister(databuild::DerivedBuilders& builders)
