#include "databuild/move/reference_repair.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/path.h"
#include "core/text.h"
#include "databuild/graph/parts.h"

namespace databuild {

ReferenceRepair::ReferenceRepair(Graph& graph, PathChange root, MovePlan& plan)
    : graph_(graph), root_(std::move(root)), plan_(plan) {
  for (const auto& [from, to] : plan.report.moved) old_paths_[to] = from;
}

PathChange ReferenceRepair::ChangeOf(const std::string& file) const {
  const auto old = old_paths_.find(file);
  return {old != old_paths_.end() ? old->second : file, file};
}

std::string ReferenceRepair::NewPath(const std::string& path) const {
  const std::string root = Fold(root_.before);
  if (IsWithin(Fold(path), root)) return Rerooted(path, root_);
  for (size_t mark = path.find('#'); mark != std::string::npos; mark = path.find('#', mark + 1)) {
    if (Fold(path.substr(0, mark)) == root) return root_.after + path.substr(mark);
  }
  return path;
}

Resolution ReferenceRepair::ResolveFrom(const std::string& file, const Request& request) {
  Asset from;
  from.file.path = file;
  return Resolve(graph_, from, 0, request);
}

// An importer may have no files until its own names are repaired, so finding it is enough.
bool ReferenceRepair::Leads(const Builder& builder, const std::string& file,
                            const Request& request) {
  const Resolution found = ResolveFrom(file, request);
  if (found.target != nullptr || found.importer != nullptr) return true;
  const bool is_pattern =
      builder.info().type_id == kPackageType || Glob::HasWildcards(request.name);
  return is_pattern &&
         std::ranges::any_of(ReadingsOf(file, request.name),
                             [&](const auto& reading) { return matcher_.MatchesAnyFile(reading); });
}

std::optional<std::string> ReferenceRepair::NewName(const Builder& builder, const std::string& file,
                                                    const Request& request) {
  if (request.kind == LinkKind::kPart || Leads(builder, file, request)) return std::nullopt;
  const PathChange change = ChangeOf(file);
  for (const std::string_view folder : {FolderOf(change.before), std::string_view()}) {
    if (const std::optional<std::string> old = ResolveName(folder, request.name)) {
      const std::string target = NewPath(*old);
      Request rooted = request;
      rooted.name = "/" + target;
      if (Leads(builder, file, rooted)) return NameAfterMove(request, change, {*old, target});
    }
    if (!request.search_root) break;
  }
  return std::nullopt;
}

void ReferenceRepair::CheckListed(const Builder& builder, const std::string& file,
                                  const Traits& traits) {
  std::set<std::string> outdated;
  for (const std::string& name : traits.references) {
    if (const auto now = NewName(builder, file, {.name = name, .search_root = true})) {
      plan_.report.warnings.push_back(ListedNameOutdated(file, {name, *now}));
      outdated.insert(name);
    }
  }
  outdated_names_ += outdated.size();
  glob_losses_.Warn(traits.references, outdated, ChangeOf(file));
}

Status ReferenceRepair::Add(const Asset& asset, const Traits& traits) {
  const Builder* builder = graph_.builders.Find(traits.type);
  if (builder == nullptr || asset.kind == AssetKind::kVariant) return {};
  if (asset.IsSource()) CheckListed(*builder, asset.file.path, traits);
  if (traits.type != asset.traits->type ||
      traits.reference_pattern != asset.traits->reference_pattern) {
    if (!builder->info().scans && traits.reference_pattern.empty()) return {};
    return Scan(*builder, {asset.file, traits.suffix, traits.reference_pattern, asset.file.path});
  }
  for (size_t index = 0; index < asset.tree_size(); ++index) {
    NamingFile file{asset.FileAt(index), asset.SuffixAt(index), asset.RoleAt(index),
                    asset.FileAt(index).path};
    if (!seen_.emplace(file.source.path, file.role).second) continue;
    if (IsInStore(asset, index)) {
      file.place = JoinPath(FolderOfNames(graph_, asset, index),
                            FileNameOf(SourceFileOf(graph_, asset).file.path));
    }
    std::vector<Request> requests;
    for (Link& link : asset.LinksAt(index)) {
      if (!link.target && !link.file && !link.IsImplied() && link.request.role != kListedRole)
        requests.push_back(std::move(link.request));
    }
    DB_TRY(Repair(*builder, file, std::move(requests)));
  }
  return {};
}

Status ReferenceRepair::Scan(const Builder& builder, const NamingFile& file) {
  if (!seen_.emplace(file.source.path, file.role).second) return {};
  ScanInput input{.suffix = file.suffix, .role = file.role};
  DB_ASSIGN(input.bytes, graph_.reader.Read(file.source));
  Result<ScanOutput> scan = graph_.runner.Scan(builder, input);
  if (scan.ok()) return Repair(builder, file, std::move(scan->requests));
  plan_.report.warnings.push_back(NotLookedAt(file.source.path));
  return {};
}

Status ReferenceRepair::Repair(const Builder& builder, const NamingFile& file,
                               std::vector<Request> requests) {
  std::vector<Rename> renames;
  std::unordered_set<std::string> renamed;
  for (Request& request : requests) {
    if (std::optional<std::string> name = NewName(builder, file.place, request)) {
      if (renamed.insert(request.name).second) renames.push_back({request.name, *name});
      request.name = *std::move(name);
    }
    if (request.kind != LinkKind::kInclude || request.role.empty()) continue;
    const Asset* included = ResolveFrom(file.place, request).target;
    if (included == nullptr || !included->IsSource()) continue;
    DB_TRY(Scan(builder,
                {included->file, included->traits->suffix, request.role, included->file.path}));
  }
  outdated_names_ += renames.size();
  return renames.empty() ? Status() : Rewrite(builder, file, renames);
}

Status ReferenceRepair::Rewrite(const Builder& builder, const NamingFile& file,
                                const std::vector<Rename>& renames) {
  const std::string& path = file.source.path;
  if (plan_.rewrites.contains(path)) return {};
  std::string obstacle = "this file is imported, and so cannot be edited";
  if (path == file.place) {
    ScanInput input{.suffix = file.suffix, .role = file.role};
    DB_ASSIGN(input.bytes, graph_.reader.Read(file.source));
    Result<Bytes> edited = builder.Rewrite(input, renames);
    if (edited.ok()) {
      plan_.rewrites[path] = {std::move(input.bytes), *std::move(edited)};
      return {};
    }
    obstacle = edited.error().cause;
  }
  for (const Rename& rename : renames) {
    plan_.report.warnings.push_back(
        Warning(codes::kNotRewritten, obstacle,
                fmt::format("have it name '{}' for '{}'", rename.to, rename.from))
            .In(path));
  }
  return {};
}

}  // namespace databuild
