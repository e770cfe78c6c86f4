#include "worker/options.h"

#include <CLI/CLI.hpp>

#include "core/platform/folder.h"
#include "core/platform/host.h"
#include "core/platform/system.h"

namespace databuild {
namespace {

constexpr const char* kDefaultTools = "/etc/databuild/tools.toml";
constexpr int64_t kDefaultJobSeconds = 1800;
constexpr uint64_t kLeastDefaultJobMemory = uint64_t{2} << 30;

constexpr const char* kExamples = R"(Examples:
  databuild-worker --listen 127.0.0.1:8980 --store ~/farm
  databuild-worker --listen 0.0.0.0:8980 --store /var/lib/databuild \
      --tls-cert cert.pem --tls-key key.pem --tokens tokens.txt --tools game/databuild.toml)";

int Refuse(const std::string& cause) {
  WriteError(Format(Error(codes::kUsage, cause, "see `databuild-worker --help`")));
  return 2;
}

void AddOptions(CLI::App& app, WorkerOptions& options) {
  const CLI::Validator size = CLI::AsSizeValue(true).description("");
  app.add_option("--listen", options.listen, "Where to serve; port 0 takes a free one")
      ->type_name("HOST:PORT");
  app.add_option("--store", options.store, "The folder of blobs and results")->type_name("DIR");
  app.add_option("--store-size", options.store_size, "Its bound (default: 50GiB)")
      ->transform(size)
      ->type_name("SIZE");
  app.add_option("--keep-days", options.keep_days,
                 "Drop what is unused for this long (default: 60)")
      ->check(CLI::Range(1, 36'500).description(""))
      ->type_name("N");
  app.add_option("-j,--jobs", options.slots, "Jobs at once (default: one per core; 0 for a cache)")
      ->check(CLI::Range(0, 512).description(""))
      ->type_name("N");
  app.add_option("--rate-limit", options.rate_limit,
                 "Requests a second from one address (default: " +
                     std::to_string(kMostRequestsPerSecond) + ")")
      ->check(CLI::Range(1, 1'000'000'000).description(""))
      ->type_name("N");
  app.add_option("--job-time", options.job_seconds, "Seconds that a job may take (default: 1800)")
      ->check(CLI::Range(1, 604'800).description(""))
      ->type_name("N");
  app.add_option("--memory", options.memory,
                 "Memory for the jobs that run at once (default: three quarters of it all)")
      ->transform(size)
      ->type_name("SIZE");
  app.add_option("--job-memory", options.job_memory,
                 "Memory that a job may use (default: its share, and 2GiB at least)")
      ->transform(size)
      ->type_name("SIZE");
  app.add_option(
         "--tools", options.tools_file,
         std::string("The [[command]] tables that may run (default: ") + kDefaultTools + ")")
      ->type_name("FILE");
  CLI::Option* certificate =
      app.add_option("--tls-cert", options.tls_certificate, "The certificate chain, as PEM")
          ->type_name("FILE");
  CLI::Option* key =
      app.add_option("--tls-key", options.tls_key, "Its private key")->type_name("FILE");
  certificate->needs(key);
  key->needs(certificate);
  app.add_option("--tokens", options.tokens_file,
                 "Lines of `read`, `execute` or `write`, and a token")
      ->type_name("FILE");
  app.add_flag("--insecure", options.insecure, "Listen beyond loopback without TLS or tokens");
  app.add_option("--metrics", options.monitor.metrics, MonitorOptions::kMetricsHelp)
      ->type_name("HOST:PORT");
  app.add_option("--log-level", options.monitor.log_level, MonitorOptions::kLogLevelHelp)
      ->type_name(MonitorOptions::kLogLevels);
}

}  // namespace

std::optional<int> ParseWorkerOptions(const std::vector<std::string>& words,
                                      WorkerOptions& options) {
  CLI::App app("Runs DataBuild's jobs and holds its shared cache, over the Remote Execution API.",
               "databuild-worker");
  app.allow_windows_style_options(false);
  options.slots = AvailableCores();
  if (kHost.has_etc && IsFile(kDefaultTools)) options.tools_file = kDefaultTools;
  app.set_version_flag("--version", "databuild-worker " DATABUILD_VERSION);
  AddOptions(app, options);
  const CLI::App* run =
      app.add_subcommand("run", "Run the jobs in the current folder, as an engine's action")
          ->fallthrough();
  app.footer(kExamples);
  try {
    app.parse(std::vector(words.rbegin(), words.rend() - 1));
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return Refuse(error.what());
  }
  for (std::string* path : {&options.tools_file, &options.store}) {
    if (!path->empty()) *path = AbsolutePath(*path);
  }
  options.runs_batch = run->parsed();
  if (options.runs_batch) return std::nullopt;
  if (options.listen.empty() || options.store.empty()) return Refuse("give --listen and --store");
  if (options.job_seconds == 0) options.job_seconds = kDefaultJobSeconds;
  if (options.memory == 0) options.memory = PhysicalMemory() / 4 * 3;
  if (options.job_memory == 0) {
    options.job_memory =
        std::max(kLeastDefaultJobMemory, PhysicalMemory() / std::max(options.slots, 1U));
  }
  return std::nullopt;
}

}  // namespace databuild
