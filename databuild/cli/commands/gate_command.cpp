// Checks that a release engineer runs alone. Each brings the build up to date first.
#include <fmt/core.h>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/current_build.h"
#include "databuild/cli/output.h"
#include "databuild/cli/progress.h"
#include "databuild/cli/session.h"
#include "databuild/driver/build.h"
#include "databuild/inspect/locale_report.h"

namespace databuild {
namespace {

Json GapsJson(const LocaleGaps& gaps) {
  Json missing = Json::Array();
  for (const LocaleGaps::Missing& asset : gaps.missing)
    missing.Push(Json::Object().Add("path", asset.path).Add("has_fallback", asset.has_fallback));
  Json untranslated = Json::Array();
  for (const LocaleGaps::Untranslated& file : gaps.untranslated)
    untranslated.Push(Json::Object().Add("path", file.path).Add("strings", file.strings));
  return Json::Object()
      .Add("locale", gaps.locale)
      .Add("localized_assets", gaps.localized_assets)
      .Add("missing", missing)
      .Add("untranslated", untranslated);
}

std::string GapsText(const LocaleGaps& gaps) {
  std::string text =
      fmt::format("{}: has {} of {}\n", gaps.locale, gaps.localized_assets - gaps.missing.size(),
                  Counted(gaps.localized_assets, "localized asset"));
  for (const LocaleGaps::Missing& asset : gaps.missing) {
    text += fmt::format("  lacks {}{}\n", Printable(asset.path),
                        asset.has_fallback ? "" : " (no fallback)");
  }
  for (const LocaleGaps::Untranslated& file : gaps.untranslated) {
    text += fmt::format("  {} has {}\n", Printable(file.path),
                        Counted(static_cast<size_t>(file.strings), "untranslated string"));
  }
  return text;
}

}  // namespace

Result<int> RunPackageAudit(const Options& asked) {
  Options options = asked;
  if (options.choice.environments.empty() && options.choice.sets.empty())
    options.choice.environments = {"shipping"};
  options.ship.executables.insert(options.ship.executables.end(), options.arguments.begin(),
                                  options.arguments.end());
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(ShipRequest ship, options.Shipping(WayOut::kCheckAll));
  ship.reads_project_executables = !options.Has("--assets-only");
  DB_ASSIGN(const BuildReport report,
            BuildNow(session, progress, {.strict = options.build.strict, .ship = ship}));
  DB_TRY(session.Report(report.diagnostics));
  const bool passed = !HasErrors(report.diagnostics);
  const GateCounts& gate = report.shipped.gate;
  DB_TRY(options.json
             ? PrintJson(Json::Object()
                             .Add("passed", passed)
                             .Add("date", ship.date)
                             .Add("guarded_packages", gate.guarded_packages)
                             .Add("words", gate.words)
                             .Add("scanned", gate.scanned)
                             .Add("unchanged", gate.unchanged)
                             .Add("diagnostics", ToJson(report.diagnostics)))
             : WriteSummary(fmt::format(
                   "Audit as of {} {}: {}, {}, {} searched{}\n", ship.date,
                   passed ? "passed" : "failed", Counted(gate.guarded_packages, "guarded package"),
                   Counted(gate.words, "word"), Counted(gate.scanned, "file"),
                   gate.unchanged == 0 ? "" : fmt::format(", {} unchanged", gate.unchanged))));
  return passed ? kSucceeded : kFailed;
}

Result<int> RunLocales(const Options& asked) {
  Options options = asked;
  if (options.choice.audience[2].empty() && options.choice.sets.empty())
    options.choice.audience[2] = {"all"};
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(Engine* const engine, session.Lock(progress));
  DB_ASSIGN(const BuildReport report, Build(*engine, {.compile = {"Strings"},
                                                      .configurations = session.configurations,
                                                      .links = false}));
  DB_TRY(session.Report(report.diagnostics));
  for (const LocaleGaps& gaps :
       FindLocaleGaps(engine->graph, engine->results, session.configurations)) {
    DB_TRY(options.json ? PrintJson(GapsJson(gaps)) : WriteOutput(GapsText(gaps)));
  }
  return HasErrors(report.diagnostics) ? kFailed : kSucceeded;
}

}  // namespace databuild
