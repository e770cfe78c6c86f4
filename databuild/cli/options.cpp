#include "databuild/cli/options.h"

#include <CLI/CLI.hpp>

#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/manual/command_outline.h"
#include "databuild/cli/subcommand.h"

namespace databuild {
namespace {

constexpr const char* kExamples = R"(Examples:
  databuild init                                 start a project in this folder
  databuild --sourcepull --compile all           build what has changed
  databuild --compile ui/logo.png Sound          build one file, and one type
  databuild --compile all --targetplatform all   build for every target
  databuild --compiledpull --compile all --distribute --remote grpc://farm:8980
                                                 reuse others' results, and share the rest out
  databuild explain ui/logo.png                  why it was rebuilt, and what uses it
  databuild cat ui/logo.png > logo.ktx2          take out one compiled asset
  databuild --bundle --environment shipping      write what players get

PATH is relative to the assets folder.
Exit status: 0 success; 1 an asset or a check failed; 2 the command could not run.)";

// A CLI11 transform, which returns its complaint.
std::string ToBytes(std::string& size) {
  if (size.find_first_not_of("0123456789") == std::string::npos) size += "MiB";
  std::string complaint = CLI::AsSizeValue(false)(size);
  if (complaint.empty() && size.size() < 7) return "give 1MiB or more";
  return complaint;
}

std::string ArgumentOf(const CLI::Option& option) {
  const std::string name = option.get_name() + (option.get_expected_max() > 2 ? "..." : "");
  return option.get_required() ? name : "[" + name + "]";
}

FlagOutline OutlineOf(const CLI::Option& option) {
  FlagOutline flag{.value = option.get_expected_max() > 0 ? option.get_type_name() : "",
                   .help = option.get_description(),
                   .group = option.get_group()};
  for (const std::string& name : option.get_snames()) flag.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flag.names.push_back("--" + name);
  return flag;
}

CommandOutline OutlineOf(const CLI::App& app) {
  // A footer is a heading, the examples, a blank line and notes.
  std::string examples = app.get_footer();
  examples.erase(0, examples.find('\n') + 1);
  CommandOutline outline{.name = app.get_name(),
                         .help = app.get_description(),
                         .examples = examples.substr(0, examples.find("\n\n"))};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) {
      outline.arguments += " " + ArgumentOf(*option);
    } else if (option != app.get_help_ptr() || app.get_parent() == nullptr) {
      outline.flags.push_back(OutlineOf(*option));
    }
  }
  for (const CLI::App* subcommand : app.get_subcommands(nullptr))
    outline.subcommands.push_back(OutlineOf(*subcommand));
  return outline;
}

class Parser {
 public:
  explicit Parser(Options& options) : options_(options) {
    // On Windows, /a/b would otherwise be an option.
    app_.allow_windows_style_options(false);
    app_.fallthrough();
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "databuild " DATABUILD_VERSION);
    app_.add_flag("--man-page", wants_man_page_, "Print the man page, as roff");
    AddCommonFlags();
    AddBuildFlags();
    AddFarmFlags();
    AddRepositoryFlags();
    for (const auto declare : {ProjectSubcommands, PackageSubcommands, FarmSubcommands,
                               RepoSubcommands, AssetSubcommands, BranchSubcommands, CiSubcommands,
                               ServeSubcommands, PlaytestSubcommands, UpkeepSubcommands}) {
      for (const Subcommand& subcommand : declare()) Declare(subcommand);
    }
    app_.footer(kExamples);
  }

  std::optional<int> Parse(const std::vector<std::string>& words) {
    // The shells' scripts pass a command line that is half typed, and so cannot be parsed.
    if (words.size() > 1 && words[1] == "--complete")
      return Print(Completions(OutlineOf(app_), {words.begin() + 2, words.end()}));
    try {
      app_.parse(std::vector(words.rbegin(), words.rend() - 1));
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      return Refuse(error.what());
    }
    if (wants_man_page_) return Print(ManPage(OutlineOf(app_), DATABUILD_VERSION));
    if ((options_.ship.bundle || options_.farm.publish) && options_.build.compile.empty())
      options_.build.compile = {"all"};
    options_.repository.pulls_commits = options_.build.source_pull;
    options_.build.source_pull |= options_.farm.compiled_pull && options_.command == nullptr;
    const bool builds = options_.build.source_pull || !options_.build.compile.empty();
    if (options_.command != nullptr && builds)
      return Refuse("a subcommand cannot follow --sourcepull or --compile");
    if (builds) options_.command = RunBuild;
    if (options_.command != nullptr) return std::nullopt;
    if (words.size() > 1)
      return Refuse("nothing to do without --sourcepull, --compile or a subcommand");
    WriteError(app_.help());
    return kCouldNotRun;
  }

 private:
  static int Print(const std::string& text) {
    return WriteOutput(text).ok() ? kSucceeded : kCouldNotRun;
  }

  static int Refuse(const std::string& cause) {
    WriteError(Format(Error(codes::kUsage, cause, "see `databuild --help`")));
    return kCouldNotRun;
  }

  void AddList(const std::string& flag, std::vector<std::string>& out, const std::string& help) {
    app_.add_option(flag, out, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME,...")
        ->group("Configuration (each takes a name, a comma list or all)");
  }

  void AddCommonFlags() {
    app_.add_option("-C", options_.folder, "Run as if started in DIR")->type_name("DIR");
    app_.add_flag("--json", options_.json, "Print the result as JSON");
    app_.add_flag("-q,--quiet", options_.quiet, "Print no progress and no summary");
    app_.add_option("-j,--jobs", options_.jobs, "Use N threads (default: one per core)")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
    app_.add_option("--cache-dir", options_.cache_folder,
                    "Keep the cache, which checkouts may share, in DIR")
        ->type_name("DIR");
    app_.add_option("--out", options_.out, "Where to write bundles, or what a subcommand makes")
        ->type_name("PATH");
    AddList("--targetplatform", options_.choice.targets,
            "How content is compiled (default: the first target)");
    AddList("--environment", options_.choice.environments,
            "development (default), future or shipping");
    AddList("--configuration", options_.choice.sets,
            "Sets of these flags, from [configurations.NAME]");
    AddList("--platform", options_.choice.audience[0], "Default: dev");
    AddList("--region", options_.choice.audience[1], "Default: dev");
    AddList("--locale", options_.choice.audience[2], "Default: dev");
  }

  void AddBuildFlags() {
    app_.option_defaults()->group("Building");
    app_.add_flag("--sourcepull", options_.build.source_pull,
                  "Bring the source table up to date; in a workspace, take new commits");
    app_.add_option("--compile", options_.build.compile,
                    "Compile these assets, and write the manifests")
        ->type_name("all|TYPE|PATH");
    app_.add_flag("--incremental,!--no-incremental", options_.build.incremental,
                  "Reuse earlier results (default)");
    app_.add_flag("!--no-server", options_.build.asks_server,
                  "List every folder, without asking a running server what has changed");
    app_.add_option("--audit", options_.build.recheck_percent,
                    "Compile this share of the reused results again, and compare them")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 100.0).description(""));
    app_.add_option("--shuffle", options_.build.shuffle,
                    "Run the jobs in an order that SEED decides")
        ->type_name("SEED");
    app_.add_option("--state-dir", options_.state_folder,
                    "Keep the state in DIR, instead of .databuild")
        ->type_name("DIR");
    app_.add_flag("--strict", options_.build.strict, "Treat warnings as errors");
    app_.add_flag("--frozen", options_.build.frozen, "Fail rather than change databuild.ids");
    app_.add_option(
            "--memory", options_.build.memory,
            "Run only as many jobs at once as fit in SIZE, such as 4GiB (a bare number is MiB)")
        ->transform(CLI::Validator(ToBytes, ""))
        ->type_name("SIZE");
    app_.add_option("--trace", options_.build.trace_file, "Write a Chrome trace of the build")
        ->type_name("FILE");
    app_.add_option("--junit", options_.build.junit_file, "Write the diagnostics as JUnit XML")
        ->type_name("FILE");
    app_.add_option("--sarif", options_.build.sarif_file, "Write the diagnostics as SARIF")
        ->type_name("FILE");
    app_.option_defaults()->group("Shipping");
    app_.add_flag("--bundle", options_.ship.bundle, "Write the bundles that players get");
    app_.add_option("--keys", options_.ship.keys, "The folder of NAME.key files")->type_name("DIR");
    app_.add_option("--date", options_.ship.date, "Build as of this day (default: today, in UTC)")
        ->type_name("YYYY-MM-DD");
    app_.add_option("--executable", options_.ship.executables,
                    "Have the leak gate read this file too")
        ->allow_extra_args(false)
        ->type_name("FILE");
    app_.option_defaults()->group("Options");
  }

  void AddFarmFlags() {
    app_.option_defaults()->group("The farm");
    app_.add_option("--remote", options_.farm.remotes,
                    "A server, instead of [remote]'s; may be repeated")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->type_name("grpc://HOST:PORT");
    app_.add_flag("--distribute", options_.farm.distribute, "Compile on the workers too");
    app_.add_flag("--compiledpull", options_.farm.compiled_pull,
                  "Reuse results that others published");
    CLI::Option* publish =
        app_.add_flag("--publish", options_.farm.publish, "Upload this build's results for others");
    app_.add_option("--reserve", options_.farm.reservation,
                    "Have them kept for good, as reserved:NAME")
        ->needs(publish)
        ->type_name("NAME");
    app_.add_option("--remote-branch", options_.farm.branch,
                    "Pull and publish as this branch (default: git's)")
        ->type_name("NAME");
    app_.add_option("--remote-ca", options_.farm.ca, "Trust this authority, for grpcs://")
        ->type_name("FILE");
    app_.add_option("--remote-token-file", options_.farm.token_file, "Instead of $DATABUILD_TOKEN")
        ->type_name("FILE");
    app_.add_option("--remote-cert", options_.farm.certificate, "Show this client certificate")
        ->type_name("FILE");
    app_.add_option("--remote-key", options_.farm.key, "The certificate's private key")
        ->type_name("FILE");
    app_.add_option("--remote-header", options_.farm.headers,
                    "Send this with every call; may be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME=VALUE");
    app_.add_option("--remote-credential-helper", options_.farm.helpers,
                    "Ask this program for headers, as Bazel does; may be repeated")
        ->allow_extra_args(false)
        ->type_name("[HOST=]PROGRAM");
    app_.add_flag("--remote-insecure", options_.farm.insecure,
                  "Send the token and headers without TLS");
    app_.add_option("--carry", options_.farm.carry,
                    "Add a folder of executables to a publish or a playtest")
        ->allow_extra_args(false)
        ->type_name("NAME=FOLDER");
    app_.option_defaults()->group("Options");
  }

  void AddRepositoryFlags() {
    app_.option_defaults()->group("The asset repository");
    app_.add_option("--repo", options_.repository.servers,
                    "Its servers, instead of the workspace's")
        ->type_name("grpc://HOST:PORT,...");
    app_.add_option("--repo-ca", options_.repository.ca, "Trust this authority, for grpcs://")
        ->type_name("FILE");
    app_.add_option("--repo-token-file", options_.repository.token_file,
                    "Instead of $DATABUILD_REPO_TOKEN")
        ->type_name("FILE");
    app_.add_flag("--repo-insecure", options_.repository.insecure, "Send the token without TLS");
    app_.option_defaults()->group("Options");
  }

  void Declare(const Subcommand& declared) {
    const std::vector<std::string_view> words = Split(declared.words, ' ');
    CLI::App* parent = &app_;
    for (size_t i = 0; i + 1 < words.size(); ++i)
      parent = parent->get_subcommand(std::string(words[i]));
    const std::string name(words.back());
    if (declared.command == nullptr) {
      parent->add_subcommand(name, declared.help)->require_subcommand(1);
      return;
    }
    CLI::App& app = *parent->add_subcommand(name, declared.help);
    app.footer("Example:\n  databuild " +
               std::string(Trim(declared.words + " " + declared.example)) +
               "\n\n-C, --json and the configuration flags apply here too.");
    app.callback([this, command = declared.command] { options_.command = command; });

    for (const std::string_view argument : Split(declared.arguments, ' ')) {
      if (argument.empty()) continue;
      const bool optional = argument.starts_with('[');
      const std::string_view bare = argument.substr(optional ? 1 : 0);
      CLI::Option* option = app.add_option_function<std::vector<std::string>>(
          std::string(bare.substr(0, bare.find_first_of(".]"))), [this](const auto& given) {
            options_.arguments.insert(options_.arguments.end(), given.begin(), given.end());
          });
      option->required(!optional)->type_name("");
      if (argument.find("...") == std::string_view::npos)
        option->expected(1)->allow_extra_args(false);
    }
    for (const Subcommand::Flag& flag : declared.flags) {
      const std::string key(Split(flag.names, ',').back());
      if (flag.value.empty()) {
        app.add_flag_callback(
            flag.names, [this, key] { options_.flags[key]; }, flag.help);
        continue;
      }
      CLI::Option* option = app.add_option_function<std::string>(
          flag.names, [this, key](const std::string& value) { options_.flags[key] = value; },
          flag.help);
      option->type_name(flag.value)->required(flag.required);
      if (flag.value.ends_with(",...")) option->delimiter(',')->join();
      const std::vector<std::string_view> choices = Split(flag.value, '|');
      if (choices.size() > 1)
        option->check(CLI::IsMember(std::vector<std::string>(choices.begin(), choices.end()))
                          .description(""));
    }
  }

  Options& options_;
  CLI::App app_{"Builds a game's assets: incrementally, on every core, and never stale.",
                "databuild"};

  bool wants_man_page_ = false;
};

}  // namespace

std::string Options::PathOnDisk(const std::string& written) const {
  return written.empty() ? "" : AbsolutePath(written, AbsolutePath(folder));
}

std::optional<int> ParseOptions(const std::vector<std::string>& words, Options& options) {
  return Parser(options).Parse(words);
}

}  // namespace databuild
