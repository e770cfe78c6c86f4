#include "databuild/graph/uses.h"

#include <algorithm>
#include <utility>

#include "core/made_names.h"
#include "core/text.h"
#include "core/wire.h"
#include "databuild/graph/asset_layers.h"

namespace databuild {

uint64_t UseName(const Asset& target, std::string_view use) {
  return Hash64(Fold(VariantName(target.name(), use)));
}

std::map<uint32_t, Uses::EditedUsers> Uses::Touched() {
  std::map<uint32_t, EditedUsers> touched;
  const auto for_each_use = [&](const Asset* user, const auto& visit) {
    if (user == nullptr || !user->analysis.has_uses) return;
    ForEachLink(*user, [&](const Link& link) {
      if (link.IsUse() && graph_.builders.Find(link.guid.type()) != nullptr &&
          graph_.builders.Find(link.guid.type())->info().has_uses)
        visit(touched[IdOf(*link.target)], link);
    });
  };
  for (const AssetTable::Edit& edit : graph_.assets.edits()) {
    for_each_use(edit.before.get(), [](EditedUsers&, const Link&) {});
    for_each_use(edit.after, [&](EditedUsers& users, const Link& link) {
      users[link.request.role].emplace_back(edit.key, link.guid.id());
    });
    if (edit.before == nullptr || edit.before->uses.empty()) continue;
    touched[IdOf(edit.key)];
    saved_.try_emplace(IdOf(edit.key), edit.before->uses);
  }
  for (const auto& [id, uses] : settled_) touched[id];
  return touched;
}

std::vector<AssetKey> Uses::UneditedUsers(const Asset& original, std::string_view use,
                                          size_t most) {
  std::vector<AssetKey> users;
  for (const AssetTable::User& user : graph_.assets.UsersOf(UseName(original, use))) {
    if (users.size() == most) break;
    if (!graph_.assets.IsEdited(user.key)) users.push_back(user.key);
  }
  return users;
}

// Uses that come to the same settings, as they do under a rule, share an asset.
std::vector<ServedUse> Uses::Serve(const std::vector<const Asset*>& members,
                                   const std::set<std::string>& uses) {
  std::vector<ServedUse> served;
  std::vector<std::vector<Traits>> traits;
  for (const std::string& use : uses) {
    std::vector<Traits>& own = traits.emplace_back();
    for (const Asset* member : members) {
      if (uses.size() > 1) own.push_back(TraitsFor(graph_, *member, use));
    }
    const auto equal = static_cast<size_t>(std::ranges::find(traits, own) - traits.begin());
    served.push_back({use, equal < served.size() ? served[equal].variant : equal == 0 ? "" : use});
  }
  return served;
}

void Uses::RemoveVariants(const std::vector<ServedUse>& earlier,
                          const std::vector<const Asset*>& members,
                          const std::vector<ServedUse>& now) {
  std::vector<AssetKey> gone;
  for (const ServedUse& old : earlier) {
    if (old.variant != old.use) continue;
    const bool kept = std::ranges::count(now, old.variant, &ServedUse::variant) > 0;
    for (const Asset* variant : graph_.assets.FamilyOf(old.id)) {
      const auto is_original = [&](const Asset* member) {
        return member->specialization() == variant->specialization() &&
               member->name() == OriginalName(variant->name());
      };
      if (variant->kind == AssetKind::kVariant &&
          !(kept && std::ranges::any_of(members, is_original)))
        gone.push_back(variant->key);
    }
  }
  for (const AssetKey key : gone) graph_.assets.Remove(key);
}

void Uses::PutVariant(const Asset& original, const ServedUse& served) {
  const AssetKey key = KeyOf(served.id, original.specialization());
  Traits traits = TraitsFor(graph_, original, served.use);
  const Asset* known = graph_.assets.Find(key);
  // Whatever opened the original, such as its base's stage, bears on this too.
  if (known != nullptr && graph_.assets.IsEdited(key) == graph_.assets.IsEdited(original.key) &&
      Encode(known->file) == Encode(original.file) && *known->traits == traits)
    return;
  graph_.assets.Change(original.key);
  Asset& variant = graph_.assets.Change(key);
  variant.kind = AssetKind::kVariant;
  variant.file = original.file;
  variant.base_name = VariantName(original.name(), served.use);
  variant.importer = original.importer;
  variant.traits = std::move(traits);
  variant.builder_version = original.builder_version;
  again_.push_back(key);
}

void Uses::SettleFamily(uint32_t id, const EditedUsers& edited) {
  std::vector<const Asset*> members;
  for (const Asset* member : graph_.assets.FamilyOf(id)) {
    if (member->kind != AssetKind::kFile && member->kind != AssetKind::kImported) continue;
    members.push_back(member);
    if (!graph_.assets.IsEdited(member->key)) saved_.try_emplace(id, member->uses);
  }
  const std::vector<ServedUse>& saved = saved_[id];
  std::set<std::string> uses;
  if (!members.empty()) {
    for (const auto& [use, users] : edited) uses.insert(use);
    for (const ServedUse& old : saved) {
      if (!uses.contains(old.use) && !UneditedUsers(*members[0], old.use, 1).empty())
        uses.insert(old.use);
    }
  }
  std::vector<ServedUse> now = Serve(members, uses);
  std::vector<ServedUse>& settled = settled_.try_emplace(id, saved).first->second;
  RemoveVariants(settled, members, now);
  for (ServedUse& served : now)
    served.id = served.variant.empty() ? id : intake_.VariantId(*members[0], served.variant);
  settled = now;

  for (const Asset* member : members) {
    if (member->uses != now || graph_.assets.IsEdited(member->key)) {
      Asset& changed = graph_.assets.Change(member->key);
      changed.uses = now;
      changed.traits = TraitsFor(graph_, changed, changed.Use());
    }
    for (const ServedUse& served : now) {
      if (served.variant == served.use) PutVariant(*member, served);
    }
  }
  for (const ServedUse& served : now) {
    if (const auto users = edited.find(served.use); users != edited.end()) {
      for (const auto& [user, linked] : users->second) {
        if (linked != served.id) again_.push_back(user);
      }
    }
    const auto old = std::ranges::find(saved, served.use, &ServedUse::use);
    if (old == saved.end() || *old == served) continue;
    for (const AssetKey user : UneditedUsers(*members[0], served.use, SIZE_MAX))
      opened_.push_back(user);
  }
}

std::vector<AssetKey> Uses::Settle() {
  for (const auto& [id, edited] : Touched()) SettleFamily(id, edited);
  // Only now, or they would have been taken for edited users without uses.
  for (const AssetKey user : std::exchange(opened_, {})) graph_.assets.Change(user);
  return std::exchange(again_, {});
}

}  // namespace databuild
