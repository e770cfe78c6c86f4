#include "repository/server/carrier.h"

#include <fmt/core.h>

#include <set>

#include "core/platform/identity.h"
#include "core/text.h"
#include "repository/merge.h"
#include "repository/server/commit_writer.h"

namespace databuild::repository {
namespace {

std::optional<Content> ContentOf(const std::optional<Entry>& entry) {
  return entry && !entry->deleted ? std::optional(entry->content) : std::nullopt;
}

bool SameFile(const std::optional<Entry>& a, const std::optional<Entry>& b) {
  if (!a || !b) return !a && !b;
  return a->path == b->path && a->guid == b->guid && a->project_file == b->project_file &&
         a->content == b->content;
}

// What becomes of one asset.
struct Step {
  Identity asset;
  /// The source's version, and the commit as of which it is.
  Entry theirs;
  int64_t at = 0;
  /// The target's version before and after, or nullopt for none.
  std::optional<Entry> ours;
  std::optional<Entry> result;
  /// Why it is held, or "".
  std::string cause;
  std::optional<Hold> hold;

  bool changes() const { return !SameFile(ours, result); }
  bool vacates() const { return ours && (!result || result->path != ours->path); }
  void Block(std::string why) {
    cause = std::move(why);
    result = ours;
  }
};

class Carrier {
 public:
  Carrier(Edge& edge, const CarriedFolders& carried)
      : edge_(edge), transaction_(edge.transaction()), target_(edge.target()), carried_(carried) {}

  Result<CommitInfo> Run() {
    for (const auto& [asset, name] : carried_.assets) DB_TRY(Plan(asset));
    // Holding one step may take away the room or the id that another was to have.
    std::optional<CommitInfo> commit;
    while (!commit) {
      if (BlockOccupied()) continue;
      DB_ASSIGN(commit, TryToCommit());
    }
    for (const Step& step : steps_) {
      if (step.cause.empty()) {
        edge_.Settle(step.asset, step.theirs, step.at);
      } else if (step.asset != carried_.forced) {
        Keep(step);
      } else {
        if (step.hold) return CheckedOut(*step.hold);
        return Error(codes::kNameClash, step.cause, "rename or delete that one first")
            .In(step.theirs.path);
      }
    }
    return *std::move(commit);
  }

 private:
  Status Plan(const Identity& asset) {
    const MergeBase base = edge_.BaseOf(asset);
    // An earlier version would seem to undo what the source has since taken from the target.
    const int64_t at = edge_.Descendant(base, carried_.original.id);
    std::optional<Entry> theirs = transaction_.AssetAt(edge_.source(), at, asset);
    if (!theirs) {
      edge_.Release(asset);
      return {};
    }
    Step& step = steps_.emplace_back(
        Step{asset, *std::move(theirs), at, transaction_.LiveAsset(target_.id, asset)});
    if (!step.theirs.deleted) step.result = step.theirs;
    if (asset != carried_.forced) DB_TRY(Merge(base.entry, step));
    if (step.changes()) step.hold = edge_.HoldOn(asset, step.theirs.path);
    if (step.hold) step.Block(step.hold->user + " has it checked out there");
    return {};
  }

  // The content and the name merge apart.
  Status Merge(const Entry& base, Step& step) {
    const FileStore& files = transaction_.files;
    const Result<std::optional<Content>> merged = MergeContent(
        step.theirs.path, ContentOf(base), ContentOf(step.ours), ContentOf(step.theirs),
        {[&](const FileId& file) { return files.Read(file); },
         [&](ByteView bytes) { return files.Write(bytes); }});
    if (!merged.ok()) {
      if (merged.error().code != codes::kConflict) return merged.error();
      step.Block(merged.error().cause);
      return {};
    }
    if (!*merged) {
      step.result.reset();
      return {};
    }
    if (step.theirs.deleted || (step.ours && !base.deleted && step.theirs.path == base.path &&
                                step.ours->path != base.path)) {
      step.result = step.ours;
    } else if (step.ours && step.ours->path != step.theirs.path &&
               (base.deleted || step.ours->path != base.path)) {
      step.Block(fmt::format("both {} it, here as '{}'", base.deleted ? "added" : "renamed",
                             step.ours->path));
      return {};
    }
    step.result->content = **merged;
    return {};
  }

  // Holds each step whose new path another file has, and keeps. Says whether there was one.
  bool BlockOccupied() {
    std::set<std::string> vacated;
    for (const Step& step : steps_) {
      if (step.vacates()) vacated.insert(step.ours->path);
    }
    bool any = false;
    for (Step& step : steps_) {
      if (!step.result || (step.ours && !step.vacates()) || step.asset == carried_.forced ||
          vacated.contains(step.result->path) ||
          !transaction_.Live(target_.id, step.result->path)) {
        continue;
      }
      step.Block("another file has that name there");
      any = true;
    }
    return any;
  }

  // Nullopt when steps did not fit, which are then held, and nothing is written.
  Result<std::optional<CommitInfo>> TryToCommit() {
    std::map<std::string, Step*> written;
    std::vector<Entry> entries;
    for (Step& step : steps_) {
      if (!step.changes() || !step.result) continue;
      if (!written.emplace(step.result->path, &step).second) {
        step.Block("another file has that name there");
        return std::nullopt;
      }
      entries.push_back(*step.result);
    }
    for (const Step& step : steps_) {
      if (step.vacates() && !written.contains(step.ours->path))
        entries.push_back(DeletionOf(*step.ours, step.theirs.archived));
    }
    DB_ASSIGN(IdFile ids, Ids());
    const Branch before = target_;
    std::vector<Diagnostic> misfits;
    transaction_.sql.Run("SAVEPOINT carry");
    DB_ASSIGN(CommitReply reply, WriteCommit(transaction_, target_, std::move(entries),
                                             std::move(ids), Description(), &misfits));
    if (!misfits.empty()) transaction_.sql.Run("ROLLBACK TO carry");
    transaction_.sql.Run("RELEASE carry");
    if (misfits.empty()) return std::move(reply.commit);
    target_ = before;
    for (const Diagnostic& misfit : misfits) written.at(misfit.path)->Block(misfit.cause);
    return std::nullopt;
  }

  // The target's, with the commit's changes, except that each asset keeps its id under whichever
  // name it has there.
  Result<IdFile> Ids() {
    DB_ASSIGN(IdFile ids, ReadIds(transaction_, transaction_.Live(target_.id, kIdFile)));
    if (carried_.ids) {
      const auto as_of = [&](int64_t commit) {
        return ReadIds(transaction_, transaction_.VersionAt(edge_.source(), commit, kIdFile));
      };
      DB_ASSIGN(const IdFile before, as_of(carried_.original.id - 1));
      DB_ASSIGN(const IdFile after, as_of(carried_.original.id));
      ids = IdFile::Merge(before, std::move(ids), after);
    }
    // What is held goes last, so that it is what passes that turns out not to fit.
    for (const bool held : {false, true}) {
      for (const Step& step : steps_) {
        if (step.cause.empty() == held || !step.result) continue;
        for (const std::string& name :
             {carried_.assets.at(step.asset), step.theirs.name, step.ours ? step.ours->name : ""}) {
          if (name != step.result->name && ids.Recorded(name) == step.result->guid.id())
            ids.Erase(name);
        }
      }
      for (const Step& step : steps_) {
        if (step.cause.empty() == held) continue;
        Pin(ids, step.result);
        if (held) Pin(ids, transaction_.Live(target_.id, step.theirs.path));
      }
    }
    return ids;
  }

  static void Pin(IdFile& ids, const std::optional<Entry>& entry) {
    if (!entry || entry->name.empty()) return;
    const uint32_t id = entry->guid.id();
    if (ids.IdOf(entry->name) == id || ids.Reserves(id, entry->name)) return;
    ids.Erase(entry->name);
    if (id != IdFile::NaturalId(entry->name)) ids.Record(entry->name, id);
  }

  CommitInfo Description() const {
    const CommitInfo& original = carried_.original;
    return {.user = carried_.forced ? transaction_.caller.name : original.user,
            .message = original.integrates != 0
                           ? original.message
                           : fmt::format("{} (commit {} of {})", Split(original.message, '\n')[0],
                                         original.id, edge_.source().name),
            .token = RandomHex(16),
            .integrates = original.id};
  }

  void Keep(const Step& step) {
    const int64_t our_commit = edge_.OurCommit(step.asset, step.theirs.path);
    std::set<std::string> authors = {
        carried_.original.user,
        step.hold ? step.hold->user : transaction_.CommitById(our_commit).user};
    authors.erase("");
    edge_.Keep({step.asset,
                {target_.name,
                 edge_.source().name,
                 step.theirs.path,
                 step.cause,
                 {authors.begin(), authors.end()},
                 carried_.original.id,
                 our_commit,
                 step.hold.has_value()}});
  }

  Edge& edge_;
  Transaction& transaction_;
  Branch& target_;
  const CarriedFolders& carried_;
  std::vector<Step> steps_;
};

}  // namespace

Result<CommitInfo> Carry(Edge& edge, const CarriedFolders& carried) {
  return Carrier(edge, carried).Run();
}

}  // namespace databuild::repository
