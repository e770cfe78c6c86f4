#include "databuild/serve/page/release/release_routes.h"

#include <algorithm>
#include <set>

#include "core/date.h"
#include "core/diagnostic_json.h"
#include "databuild/serve/page/page_api.h"
#include "databuild/serve/page/paging.h"

namespace databuild::serve {
namespace {

constexpr size_t kFindingsInPage = 10;
constexpr size_t kLotsInPage = 10;
constexpr size_t kMostNamesGiven = 3;
constexpr size_t kDatesEachWay = 3;
constexpr size_t kMostStepsGiven = 50;

// The `total` of the rows, and as `rows` what `describe` makes of those of one page.
template <typename Row, typename Describe>
Json PageOfRows(const std::vector<Row>& rows, size_t skip, size_t size, const Describe& describe) {
  Json page = Json::Array();
  for (size_t i = skip; i < std::min(rows.size(), skip + size); ++i) page.Push(describe(rows[i]));
  return Json::Object().Add("total", rows.size()).Add("size", size).Add("rows", std::move(page));
}

Json FirstNames(const std::vector<std::string>& names) {
  return PageOfRows(names, 0, kMostNamesGiven, [](const std::string& name) { return Json(name); });
}

// What the address leaves out is as the server has it, but for the environment.
Result<ReleaseQuestion> QuestionIn(const HttpRequest& request, const LiveProject& live) {
  const auto given = [&](const std::string& name, std::string_view otherwise) {
    return request.Query(name).empty() ? std::string(otherwise) : request.Query(name);
  };
  const Configuration& own = live.configuration;
  ReleaseQuestion question{.date = given("date", Today()),
                           .target = given("target", own.target.name),
                           .environment = given("environment", "shipping"),
                           .assets_only = !request.Query("assets_only").empty()};
  DB_TRY(CheckDate(question.date));
  Specialization audience = own.audience;
  if (question.target != own.target.name) audience.platform = 0;
  for (size_t i = 0; i < question.audience.size(); ++i) {
    const Axis& axis = live.project().axes[i];
    question.audience[i] = given(axis.name, axis.NameOf(audience.*axis.field));
  }
  return question;
}

Json ChoicesAround(const Configuration& configuration, const Project& project) {
  Json choices = Json::Array();
  const auto add = [&](std::string_view name, std::string_view value,
                       const std::vector<std::string>& values) {
    choices.Push(
        Json::Object().Add("name", name).Add("value", value).Add("values", Json::Array(values)));
  };
  std::vector<std::string> targets;
  targets.reserve(project.targets.size());
  for (const Target& target : project.targets) targets.push_back(target.name);
  add("target", configuration.target.name, targets);
  add("environment", EnvironmentName(configuration.environment),
      {kEnvironmentNames.begin(), kEnvironmentNames.end()});
  for (const Axis& axis : project.axes) {
    std::vector<std::string> names =
        &axis == &project.platforms() ? configuration.target.platforms : axis.Names();
    names.emplace(names.begin(), kDevName);
    add(axis.name, axis.NameOf(configuration.audience.*axis.field), names);
  }
  return choices;
}

Json FindingJson(Diagnostic found, const Chains& chains) {
  const Chain chain = chains.Detach(found);
  // A leak is mended near the end of its chain.
  const size_t omitted = chain.files.size() - std::min(chain.files.size(), kMostStepsGiven);
  return ToJson(found)
      .Add("chain",
           Json::Array({chain.files.begin() + static_cast<ptrdiff_t>(omitted), chain.files.end()}))
      .Add("omitted_steps", omitted)
      .Add("ends_with_original", chain.ends_with_original);
}

Json LotJson(const ReleaseContents::Lot& lot) {
  Json json = Json::Object().Add("id", lot.id).Add("package", lot.package);
  json.Add("reason", lot.reason).Add("detail", lot.detail).Add("ships", lot.ships);
  json.Add("key", lot.key).Add("assets", lot.assets).Add("bytes", lot.bytes);
  return json.Add("elsewhere", lot.elsewhere);
}

Json GroupsJson(const ReleaseContents& contents, const HttpRequest& request) {
  Json groups = Json::Array();
  for (size_t standing = 0; standing < kStandingNames.size(); ++standing) {
    std::vector<const ReleaseContents::Lot*> lots;
    for (const ReleaseContents::Lot& lot : contents.lots) {
      if (lot.standing == static_cast<Standing>(standing)) lots.push_back(&lot);
    }
    std::ranges::stable_sort(lots, std::greater(), &ReleaseContents::Lot::bytes);
    const std::string name(kStandingNames[standing]);
    const auto [assets, bytes] = contents.totals[standing];
    Json group = Json::Object().Add("name", name).Add("assets", assets).Add("bytes", bytes);
    groups.Push(group.Add("lots", PageOfRows(lots, NumberIn(request, name + "_skip"), kLotsInPage,
                                             [](const auto* lot) { return LotJson(*lot); })));
  }
  return groups;
}

Json ItemsJson(const ReleaseContents& contents, const HttpRequest& request) {
  const auto* const named = std::ranges::find(kStandingNames, request.Query("group"));
  const size_t standing = named == kStandingNames.end() ? 0 : named - kStandingNames.begin();
  const auto found =
      contents.Search(static_cast<Standing>(standing), request.Query("lot"), request.Query("find"));
  const auto describe = [&](const ReleaseContents::Item* item) {
    Json json = Json::Object().Add("path", item->path).Add("type", item->type);
    json.Add("bytes", item->bytes ? Json(*item->bytes) : Json()).Add("failed", item->failed);
    return json.Add("lots", PageOfRows(contents.places[item->place].lots, 0, kMostNamesGiven,
                                       [&](uint32_t lot) { return LotJson(contents.lots[lot]); }));
  };
  return PageOfRows(found, NumberIn(request, "skip"), kPageOfRows, describe)
      .Add("group", kStandingNames[standing]);
}

Json DatesAround(const ReleaseContents& contents, const std::string& date) {
  auto first = contents.dates.upper_bound(date);
  auto end = first;
  for (size_t step = 0; step < kDatesEachWay; ++step) {
    if (first != contents.dates.begin()) --first;
    if (end != contents.dates.end()) ++end;
  }
  Json dates = Json::Array();
  for (; first != end; ++first)
    dates.Push(Json::Object().Add("date", first->first).Add("packages", FirstNames(first->second)));
  return dates;
}

Json AbsentKeys(const ReleaseContents& contents, const std::vector<std::string>& at_hand) {
  std::set<std::string> absent;
  for (const ReleaseContents::Lot& lot : contents.lots) {
    if (lot.standing == Standing::kEncrypted) absent.insert(lot.key);
  }
  for (const std::string& key : at_hand) absent.erase(key);
  return FirstNames({absent.begin(), absent.end()});
}

Json ReleaseJson(const Release& release, const std::string& date, const HttpRequest& request) {
  Json json = Json::Object().Add("passed", release.errors.empty());
  json.Add("errors", release.errors.size()).Add("warnings", release.warnings.size());
  json.Add("guarded_packages", release.gate.guarded_packages).Add("words", release.gate.words);
  json.Add("searched", release.gate.scanned + release.gate.unchanged);
  json.Add("findings",
           PageOfRows(request.Query("warnings").empty() ? release.errors : release.warnings,
                      NumberIn(request, "findings_skip"), kFindingsInPage,
                      [&](const Diagnostic& found) { return FindingJson(found, release.chains); }));
  if (!release.contents) return json.Add("contents", Json());
  const ReleaseContents& contents = *release.contents;
  return json.Add("contents", Json::Object()
                                  .Add("groups", GroupsJson(contents, request))
                                  .Add("items", ItemsJson(contents, request))
                                  .Add("dates", DatesAround(contents, date))
                                  .Add("absent_keys", AbsentKeys(contents, release.keys)));
}

Result<Json> AskAboutRelease(const LiveProject& live, Rehearsals& rehearsals,
                             const HttpRequest& request) {
  DB_ASSIGN(const ReleaseQuestion question, QuestionIn(request, live));
  DB_ASSIGN(const Configuration configuration, question.ConfigurationIn(live.project()));
  const auto [release, is_current, progress] = rehearsals.Ask(question);
  Json json = Json::Object().Add("date", question.date).Add("today", Today());
  json.Add("configuration", configuration.name);
  json.Add("choices", ChoicesAround(configuration, live.project()));
  json.Add("has_executables", !live.project().gate_executables.empty());
  json.Add("current", is_current);
  json.Add("progress", Json::Object()
                           .Add("verb", progress.verb)
                           .Add("done", progress.done)
                           .Add("total", progress.total));
  return json.Add("answer", release ? ReleaseJson(*release, question.date, request) : Json());
}

}  // namespace

void AddReleaseRoutes(HttpServer& server, LiveBuild& build, Rehearsals& rehearsals) {
  server.Get("/api/release", InJson([&](const HttpRequest& request) {
               return AskAboutRelease(*build.project(), rehearsals, request);
             }));
  server.Post("/api/release/again", [&](const HttpRequest&) {
    rehearsals.Distrust();
    return HttpReply::Of(Json::Object());
  });
}

}  // namespace databuild::serve
