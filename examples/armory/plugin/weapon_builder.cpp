#include "builders/derived_builder.h"

using databuild::Json;

class WeaponBuilder final : public databuild::DerivedBuilder {
  databuild::Status Transform(Json& data, databuild::DerivedContext& context) const override {
    const Json& swing = data["seconds_per_swing"];
    if (*swing.AsDouble() <= 0) {
      return databuild::Error("weapon-swing", "a swing takes no time", "raise seconds_per_swing",
                              swing.at);
    }
    const double rate = *data["damage"].AsDouble() / *swing.AsDouble();
    data.Set("damage_per_second", rate);
    context.SetFact("damage_per_second", rate);
    return {};
  }
};

DATABUILD_PLUGIN(builders) { builders["Weapon"] = std::make_unique<WeaponBuilder>(); }
