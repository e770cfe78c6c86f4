#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/output.h"
#include "databuild/cli/repository_session.h"
#include "databuild/cli/session.h"
#include "databuild/workspace/workflow/data_ci.h"

namespace databuild {
namespace {

Result<CiSettings> SettingsOf(const Options& options) {
  const NoticeSettings notices{options.Value("--smtp"),
                               options.Value("--webhook", EnvironmentVariable("DATABUILD_WEBHOOK")),
                               options.Value("--mail-from"), options.Value("--mail-domain")};
  const auto has_scheme = [](const std::string& url, const std::string& scheme) {
    return url.empty() || url.starts_with(scheme + "://") || url.starts_with(scheme + "s://");
  };
  if (!has_scheme(notices.smtp, "smtp"))
    return Error(codes::kUsage, "--smtp is not a mail server's address",
                 "write smtp://HOST:PORT or smtps://HOST:PORT");
  if (!has_scheme(notices.webhook, "http"))
    return Error(codes::kUsage, "--webhook is not an address", "start it with https:// or http://");
  if (!notices.smtp.empty() && notices.mail_from.empty())
    return Error(codes::kUsage, "--smtp needs a sender", "add --mail-from ADDRESS");
  if (!notices.smtp.empty()) DB_TRY(repository::CheckEmail(notices.mail_from));
  return CiSettings{notices, options.farm.distribute, options.build.strict};
}

Status Print(const Options& options, const CiRound& round) {
  const BuildReport& report = round.report;
  PrintDiagnostics(report.diagnostics);
  PrintDiagnostics(round.warnings);
  if (round.commit.id == 0 && round.told.empty()) return {};
  std::string text =
      round.commit.id == 0
          ? ""
          : fmt::format(
                "Commit {} by {}: {} compiled, {}, in {}{}\n", round.commit.id,
                Printable(round.commit.user), report.compiled,
                Counted(std::ranges::count_if(report.diagnostics, &Diagnostic::is_error), "error"),
                Counted(report.roots.size(), "configuration"),
                report.published.servers.empty() ? "" : "; published");
  if (!round.told.empty()) text += "Told " + Printable(Join(round.told, ", ")) + "\n";
  DB_TRY(Answer(options,
                Json::Object()
                    .Add("commit", round.commit.id)
                    .Add("compiled", report.compiled)
                    .Add("failed", report.failed)
                    .Add("configurations", report.roots.size())
                    .Add("published", !report.published.servers.empty())
                    .Add("told", Json::Array(round.told))
                    .Add("diagnostics", ToJson(report.diagnostics)),
                text));
  return {};
}

Result<int> RunCi(const Options& options) {
  DB_ASSIGN(const CiSettings settings, SettingsOf(options));
  DB_ASSIGN(const int64_t interval, options.Number("--interval", 10));
  DB_ASSIGN(const Binding binding, FindBinding(options));
  CatchInterrupts();
  while (!Interrupted()) {
    const Result<CiRound> round = RunCiRound(binding, EngineOf(options), settings);
    if (!round.ok() && (options.Has("--once") || round.error().code != repository::kUnavailable))
      return round.error();
    if (round.ok()) {
      DB_TRY(Print(options, *round));
      if (round->commit.id != 0) continue;
      if (options.Has("--once")) return round->failing || round->unpublished ? kFailed : kSucceeded;
    } else {
      PrintDiagnostics(
          {Warning(round.error().code, round.error().cause, "Data CI will try again")});
    }
    for (int64_t tenths = std::max<int64_t>(1, interval * 10); tenths > 0 && !Interrupted();
         --tenths)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return kSucceeded;
}

}  // namespace

std::vector<Subcommand> CiSubcommands() {
  return {{"ci",
           "",
           "Build each new commit in all configurations, publish it, and tell who broke what",
           RunCi,
           "--remote grpc://farm:8980 --smtp smtp://mail:25 --mail-from ci@example.com",
           {{"--once", "", "Stop when there is no new commit"},
            {"--interval", "SECONDS", "Between looks. Default: 10"},
            {"--smtp", "URL", "Send mail through this server"},
            {"--mail-from", "ADDRESS", "The mail's sender"},
            {"--mail-domain", "DOMAIN", "For users who have no address"},
            {"--webhook", "URL", "Post notices here. Default: $DATABUILD_WEBHOOK"}}}};
}

}  // namespace databuild
