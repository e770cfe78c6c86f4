#include "databuild/cli/commands/serve_commands.h"

#include <fmt/core.h>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "core/token.h"
#include "databuild/cli/current_build.h"
#include "databuild/cli/output.h"
#include "databuild/cli/progress.h"
#include "databuild/cli/repository_session.h"
#include "databuild/playtest/sync.h"
#include "databuild/serve/live/server_hints.h"
#include "databuild/serve/page/release/release_routes.h"
#include "databuild/serve/routes.h"

namespace databuild {
namespace {

constexpr const char* kDefaultAddress = "127.0.0.1:8982";

Result<int> Serve(const Options& options) {
  CatchInterrupts();
  DB_ASSIGN(const std::string token, ServeToken(options));
  DB_ASSIGN(const ShipRequest rehearsal, options.Shipping(WayOut::kRehearsal));
  DB_ASSIGN(const auto server, BindServer(options, kDefaultAddress));
  DB_ASSIGN(
      const auto build,
      serve::LiveBuild::Start(
          {.folder = options.folder,
           .choice = options.choice,
           .engine = [&](const Project& project) { return EngineOptionsOf(options, project); },
           .binding = [&](const Project& project) { return BindingOf(options, project); },
           .pull = options.farm.compiled_pull,
           .jobs = options.jobs,
           .report = PrintDiagnostics}));
  const std::shared_ptr<const serve::LiveProject> first = build->project();
  serve::Blobs blobs(CacheFolderOf(first->project(), first->options), first->options.remote);
  AddLiveRoutes(*server, *build, blobs);
  AddFeedbackRoutes(
      *server, [&] { return build->project(); }, [&] { return build->state().root; }, blobs);
  AddPageRoutes(*server, *build, blobs);
  serve::Rehearsals rehearsals(*build, blobs,
                               {.strict = options.build.strict,
                                .ship = rehearsal,
                                .farm = {.pull = options.farm.compiled_pull}});
  AddReleaseRoutes(*server, *build, rehearsals);
  DB_TRY(OfferHints(*server, token, first->project(), build->watcher()));
  const Status served = ServeUntilInterrupted(options, *server);
  WithdrawHints(*server, first->project());
  build->Stop();
  server->Stop();
  DB_TRY(served);
  return kSucceeded;
}

// As `sync .` would do, in the usual layout.
Status RefuseWritingAmongSources(const Project& project, const std::string& destination) {
  const std::optional<std::string> named = RealPath(JoinPath(destination, serve::kNamedFolder));
  if (!named || !IsWithin(RealPath(project.assets_folder).value_or(""), *named)) return {};
  return Error(codes::kFolderInUse,
               fmt::format("a sync writes to {}, which holds the project's sources", *named),
               "choose another folder");
}

Result<int> Sync(const Options& options) {
  const std::string& written = options.arguments[0];
  const std::string destination =
      written.starts_with("adb:") ? written : options.PathOnDisk(written);
  DB_ASSIGN(const auto target, serve::SyncTarget::Open(destination));
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_TRY(RefuseWritingAmongSources(session.project(), destination));
  DB_ASSIGN(const LooseBuild built, BuildLooseFiles(session, progress, true));
  BranchlessStore& store = *session.engine->store;
  DB_ASSIGN(const serve::FrozenSource source, serve::FrozenSource::Of(built.files, store));
  DB_ASSIGN(const serve::SyncReport report, serve::Sync(source, store, *target));
  DB_TRY(Answer(
      options,
      Json::Object()
          .Add("manifest", Sha256(source.manifest).Hex())
          .Add("sent", Json::Array(report.sent))
          .Add("bytes", report.bytes)
          .Add("transfers", report.transfers)
          .Add("removed", report.removed)
          .Add("assets_written", report.assets_written)
          .Add("assets_removed", report.assets_removed),
      fmt::format("Sent {}, {} bytes, in {}; removed {}\n", Counted(report.sent.size(), "file"),
                  report.bytes, Counted(report.transfers, "transfer"), report.removed)));
  return built.failed ? kFailed : kSucceeded;
}

}  // namespace

std::vector<Subcommand::Flag> WithListenFlags(std::vector<Subcommand::Flag> flags,
                                              const std::string& address) {
  flags.push_back({"--listen", "HOST:PORT", "Default: " + address});
  flags.push_back(
      {"--token-file", "FILE", "Instead of $DATABUILD_SERVE_TOKEN. Needed beyond loopback"});
  flags.push_back({"--tls-cert", "FILE", "Serve HTTPS with this certificate chain, as PEM"});
  flags.push_back({"--tls-key", "FILE", "Its private key"});
  flags.push_back({"--insecure", "", "Listen beyond loopback without TLS"});
  flags.push_back({"--allow-origin", "URL,...",
                   "Admit a game's page from this origin. One on loopback may read without it"});
  flags.push_back(RateLimitFlag());
  return flags;
}

Result<std::string> ServeToken(const Options& options) {
  return ReadToken(options.PathOnDisk(options.Value("--token-file")), "DATABUILD_SERVE_TOKEN");
}

Result<std::unique_ptr<serve::HttpServer>> BindServer(const Options& options,
                                                      const std::string& address) {
  serve::ListenOptions listen{.chain_file = options.PathOnDisk(options.Value("--tls-cert")),
                              .key_file = options.PathOnDisk(options.Value("--tls-key")),
                              .insecure = options.Has("--insecure")};
  // An empty name, as from a variable that is not set, must not mean plain HTTP.
  if ((options.Has("--tls-cert") || options.Has("--tls-key")) &&
      (listen.chain_file.empty() || listen.key_file.empty()))
    return Error(codes::kUsage, "--tls-cert and --tls-key go together", "give both");
  DB_ASSIGN(listen.address, HostPort::Parse(options.Value("--listen", address)));
  DB_ASSIGN(listen.token, ServeToken(options));
  DB_ASSIGN(listen.most_per_second, RateLimitOf(options));
  // Taking it for no token would leave the server open.
  if (listen.token.empty() && options.Has("--token-file"))
    return Error(codes::kBadToken, "the file is empty", "write the token in it")
        .In(options.Value("--token-file"));
  if (options.Has("--allow-origin")) {
    const std::string urls = options.Value("--allow-origin");
    for (const std::string_view url : Split(urls, ',')) DB_TRY(listen.origins.Allow(Trim(url)));
  }
  return serve::HttpServer::Bind(std::move(listen));
}

Status ServeUntilInterrupted(const Options& options, serve::HttpServer& server) {
  server.Start();
  DB_TRY(Answer(options, Json::Object().Add("url", server.Url()),
                fmt::format("Listening on {}\n", server.Url())));
  while (!Interrupted()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  return {};
}

std::vector<Subcommand> ServeSubcommands() {
  return {{"serve", "", "Give a running game its assets, built on demand and reloaded on save",
           Serve, "", WithListenFlags({}, kDefaultAddress)},
          {"sync", "DEST", "Build, and send what changed to a folder or to adb:[SERIAL:]FOLDER",
           Sync, "adb:/sdcard/game --targetplatform mobile"}};
}

Subcommand::Flag RateLimitFlag() {
  return {"--rate-limit", "N",
          fmt::format("Requests a second from one address. Default: {}", kMostRequestsPerSecond)};
}

Result<size_t> RateLimitOf(const Options& options) {
  DB_ASSIGN(const int64_t rate, options.Number("--rate-limit", kMostRequestsPerSecond));
  if (rate == 0)
    return Error(codes::kUsage, "--rate-limit 0 would refuse every request", "give 1 or more");
  return static_cast<size_t>(rate);
}

}  // namespace databuild
