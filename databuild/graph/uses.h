// What an asset is used for sets its defaults. So edges that point at it are inputs too.
#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "databuild/graph/intake.h"

namespace databuild {

/// Under which those that use an asset in one way are found.
uint64_t UseName(const Asset& target, std::string_view use);

class Uses {
 public:
  Uses(Graph& graph, Intake& intake) : graph_(graph), intake_(intake) {}

  /// For when every edited asset has been analysed. Gives each asset whose users may have changed
  /// its traits and its variants. Returns the assets that must be analysed again. It may open
  /// others too.
  std::vector<AssetKey> Settle();

 private:
  /// By use: the edited assets that have it, each with the id that it is linked to.
  using EditedUsers = std::map<std::string, std::vector<std::pair<AssetKey, uint32_t>>>;

  std::map<uint32_t, EditedUsers> Touched();
  std::vector<AssetKey> UneditedUsers(const Asset& original, std::string_view use, size_t most);
  void SettleFamily(uint32_t id, const EditedUsers& edited);
  std::vector<ServedUse> Serve(const std::vector<const Asset*>& members,
                               const std::set<std::string>& uses);
  void RemoveVariants(const std::vector<ServedUse>& earlier,
                      const std::vector<const Asset*>& members, const std::vector<ServedUse>& now);
  void PutVariant(const Asset& original, const ServedUse& served);

  Graph& graph_;
  Intake& intake_;
  /// By id: the uses as last saved, which unedited users are linked by, and as last settled.
  std::map<uint32_t, std::vector<ServedUse>> saved_;
  std::map<uint32_t, std::vector<ServedUse>> settled_;
  std::vector<AssetKey> again_;
  std::vector<AssetKey> opened_;
};

}  // namespace databuild
