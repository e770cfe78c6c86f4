// Where each of a configuration's assets stands on one date, and why.
#pragma once
#include <array>
#include <map>

#include "databuild/graph/graph.h"
#include "manifests/packages/packages.h"

namespace databuild::serve {

enum class Standing : uint8_t { kReadable, kEncrypted, kWithheld };
inline constexpr std::array<std::string_view, 3> kStandingNames = {"readable", "encrypted",
                                                                   "withheld"};

/// A file that a configuration does not take, and so does not compile.
struct LeftOutFile {
  std::string path;
  std::string type;
  Guid guid;
  /// "stage", "region" or "audience"; and the stage's or the region's name.
  std::string reason;
  std::string detail;
};
std::vector<LeftOutFile> ListLeftOut(Graph& graph, const Configuration& configuration);

struct ReleaseContents {
  struct Tally {
    size_t assets = 0;
    uint64_t bytes = 0;
  };
  /// The assets that have one standing for one reason. Every package is a lot.
  struct Lot : Tally {
    /// A package's name, or else the reason and the detail, with a slash, which no name has.
    std::string id;
    Standing standing = Standing::kWithheld;
    /// Of what is withheld: LeftOutFile's, or "date", "unpackaged" or "unreadable".
    std::string reason;
    std::string detail;
    /// Only a package has these.
    std::string package;
    std::string ships;
    std::string key;
    /// Its other members, which other packages send out more openly.
    size_t elsewhere = 0;
  };
  /// Many files have the same.
  struct Place {
    Standing standing = Standing::kWithheld;
    std::vector<uint32_t> lots;
  };
  struct Item {
    std::string path;
    std::string type;
    /// Nullopt when it is left out, or has failed.
    std::optional<uint64_t> bytes;
    uint32_t place = 0;
    bool failed = false;
  };

  static ReleaseContents Of(const ManifestReader& manifest, const PackageSet& set,
                            const std::vector<LeftOutFile>& left_out, std::string_view date);

  /// In order, the items of a standing, and of a lot unless that is empty, whose paths hold each
  /// word of `query`.
  std::vector<const Item*> Search(Standing standing, std::string_view lot,
                                  std::string_view query) const;

  /// By standing. An asset counts once, however many lots it is in.
  std::array<Tally, kStandingNames.size()> totals;
  std::vector<Lot> lots;
  std::vector<Place> places;
  /// In path order.
  std::vector<Item> items;
  /// The days on which packages are released, and their names.
  std::map<std::string, std::vector<std::string>> dates;
};

}  // namespace databuild::serve
