#include "databuild/cli/options.h"

#include <CLI/CLI.hpp>

#include <deque>

#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/command_outline.h"
#include "databuild/cli/commands.h"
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
    app_.fallthrough();
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "databuild " DATABUILD_VERSION);
    app_.add_flag("--man-page", wants_man_page_, "Print the man page, as roff");
    AddCommonFlags();
    AddBuildFlags();
    AddFarmFlags();
    AddSubcommands();
    AddPackageSubcommands();
    AddFarmSubcommands();
    AddRepositoryFlags();
    for (const auto declare : {RepoSubcommands, AssetSubcommands, BranchSubcommands, CiSubcommands,
                               ServeSubcommands, PlaytestSubcommands, UpkeepSubcommands}) {
      for (const Subcommand& subcommand : declare()) Declare(subcommand);
    }
    app_.footer(kExamples);
  }

  std::optional<int> Parse(int argc, const char* const* argv) {
    // The shells' scripts pass a command line that is half typed, and so cannot be parsed.
    if (argc > 1 && std::string_view(argv[1]) == "--complete")
      return Print(Completions(OutlineOf(app_), {argv + 2, argv + argc}));
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      return Refuse(error.what());
    }
    if (wants_man_page_) return Print(ManPage(OutlineOf(app_), DATABUILD_VERSION));
    if ((options_.bundle || options_.publish) && options_.compile.empty())
      options_.compile = {"all"};
    options_.pulls_commits = options_.source_pull;
    options_.source_pull |= options_.compiled_pull && options_.command == nullptr;
    const bool builds = options_.source_pull || !options_.compile.empty();
    if (options_.command != nullptr && builds)
      return Refuse("a subcommand cannot follow --sourcepull or --compile");
    if (builds) options_.command = RunBuild;
    if (options_.command != nullptr) return std::nullopt;
    if (argc > 1) return Refuse("nothing to do without --sourcepull, --compile or a subcommand");
    WriteError(app_.help());
    return kCouldNotRun;
  }

 private:
  static int Print(const std::string& text) {
    return WriteOutput(text).ok() ? kSucceeded : kCouldNotRun;
  }

  static int Refuse(const std::string& cause) {
    WriteError(Format(Error("usage", cause, "see `databuild --help`")));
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
    app_.add_flag("--sourcepull", options_.source_pull,
                  "Bring the source table up to date; in a workspace, take new commits");
    app_.add_option("--compile", options_.compile, "Compile these assets, and write the manifests")
        ->type_name("all|TYPE|PATH");
    app_.add_flag("--incremental,!--no-incremental", options_.incremental,
                  "Reuse earlier results (default)");
    app_.add_flag("!--no-server", options_.asks_server,
                  "List every folder, without asking a running server what has changed");
    app_.add_option("--audit", options_.audit_percent,
                    "Compile this share of the reused results again, and compare them")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 100.0).description(""));
    app_.add_option("--shuffle", options_.shuffle, "Run the jobs in an order that SEED decides")
        ->type_name("SEED");
    app_.add_option("--state-dir", options_.state_folder,
                    "Keep the state in DIR, instead of .databuild")
        ->type_name("DIR");
    app_.add_flag("--strict", options_.strict, "Treat warnings as errors");
    app_.add_flag("--frozen", options_.frozen, "Fail rather than change databuild.ids");
    app_.add_option(
            "--memory", options_.memory,
            "Run only as many jobs at once as fit in SIZE, such as 4GiB (a bare number is MiB)")
        ->transform(CLI::Validator(ToBytes, ""))
        ->type_name("SIZE");
    app_.add_option("--trace", options_.trace_file, "Write a Chrome trace of the build")
        ->type_name("FILE");
    app_.add_option("--junit", options_.junit_file, "Write the diagnostics as JUnit XML")
        ->type_name("FILE");
    app_.add_option("--sarif", options_.sarif_file, "Write the diagnostics as SARIF")
        ->type_name("FILE");
    app_.option_defaults()->group("Shipping");
    app_.add_flag("--bundle", options_.bundle, "Write the bundles that players get");
    app_.add_option("--keys", options_.keys, "The folder of NAME.key files")->type_name("DIR");
    app_.add_option("--date", options_.date, "Build as of this day (default: today, in UTC)")
        ->type_name("YYYY-MM-DD");
    app_.add_option("--executable", options_.executables, "Have the leak gate read this file too")
        ->allow_extra_args(false)
        ->type_name("FILE");
    app_.option_defaults()->group("Options");
  }

  void AddFarmFlags() {
    app_.option_defaults()->group("The farm");
    app_.add_option("--remote", options_.remotes,
                    "A server, instead of [remote]'s; may be repeated")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->type_name("grpc://HOST:PORT");
    app_.add_flag("--distribute", options_.distribute, "Compile on the workers too");
    app_.add_flag("--compiledpull", options_.compiled_pull, "Reuse results that others published");
    CLI::Option* publish =
        app_.add_flag("--publish", options_.publish, "Upload this build's results for others");
    app_.add_option("--reserve", options_.reservation, "Have them kept for good, as reserved:NAME")
        ->needs(publish)
        ->type_name("NAME");
    app_.add_option("--remote-branch", options_.remote_branch,
                    "Pull and publish as this branch (default: git's)")
        ->type_name("NAME");
    app_.add_option("--remote-ca", options_.remote_ca, "Trust this authority, for grpcs://")
        ->type_name("FILE");
    app_.add_option("--remote-token-file", options_.remote_token_file,
                    "Instead of $DATABUILD_TOKEN")
        ->type_name("FILE");
    app_.add_flag("--remote-insecure", options_.remote_insecure, "Send the token without TLS");
    app_.add_option("--carry", options_.carry,
                    "Add a folder of executables to a publish or a playtest")
        ->allow_extra_args(false)
        ->type_name("NAME=FOLDER");
    app_.option_defaults()->group("Options");
  }

  void AddRepositoryFlags() {
    app_.option_defaults()->group("The asset repository");
    app_.add_option("--repo", options_.repo, "Its servers, instead of the workspace's")
        ->type_name("grpc://HOST:PORT,...");
    app_.add_option("--repo-ca", options_.repo_ca, "Trust this authority, for grpcs://")
        ->type_name("FILE");
    app_.add_option("--repo-token-file", options_.repo_token_file,
                    "Instead of $DATABUILD_REPO_TOKEN")
        ->type_name("FILE");
    app_.add_flag("--repo-insecure", options_.repo_insecure, "Send the token without TLS");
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
    CLI::App& app = *Add(*parent, name, declared.help, declared.command, {},
                         std::string(Trim(declared.words + " " + declared.example)));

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
      const std::vector<std::string_view> choices = Split(flag.value, '|');
      if (choices.size() > 1)
        option->check(CLI::IsMember(std::vector<std::string>(choices.begin(), choices.end()))
                          .description(""));
    }
  }

  void AddFarmSubcommands() {
    CLI::App& farm = *app_.add_subcommand("farm", "Inspect the farm")->require_subcommand(1);
    Add(farm, "status", "Show each server's health, load and hit rate", RunFarmStatus, {},
        "farm status --remote grpc://farm:8980");
    Add(app_, "fetch", "Download every compiled asset ahead, for offline work", RunFetch, {},
        "fetch --targetplatform all");
  }

  CLI::App* Add(CLI::App& parent, const std::string& name, const std::string& help, Command command,
                const std::vector<std::string>& positionals, const std::string& example) {
    CLI::App* subcommand = parent.add_subcommand(name, help);
    subcommand->footer("Example:\n  databuild " + example +
                       "\n\n-C, --json and the configuration flags apply here too.");
    std::vector<std::string>& values = values_.emplace_back(positionals.size());
    for (size_t i = 0; i < positionals.size(); ++i)
      subcommand->add_option(positionals[i], values[i])->required();
    subcommand->callback([this, command, &values] {
      options_.command = command;
      if (!values.empty()) options_.arguments = values;
    });
    return subcommand;
  }

  void AddPackageSubcommands() {
    CLI::App& package = *app_.add_subcommand("package", "Inspect, audit, read and patch what ships")
                             ->require_subcommand(1);
    const auto take = [&](CLI::App* command, const std::string& name, const std::string& help,
                          int least, int most) {
      command->add_option(name, options_.arguments, help)
          ->expected(std::max(least, 1), most)
          ->required(least > 0);
    };
    Add(package, "list", "List the packages, with their dates, keys and sizes", RunPackageList, {},
        "package list --environment shipping");
    Add(package, "show", "List what is inside a package", RunPackageShow, {"NAME"},
        "package show winter");
    take(Add(package, "why", "Show the chain by which each package holds an asset", RunPackageWhy,
             {}, "package why ui/logo.png"),
         "PATH", "An asset, and optionally a package", 1, 2);
    Add(package, "unused", "List the assets that no package holds", RunPackageUnused, {},
        "package unused");
    take(Add(package, "audit", "Run the leak gate (default environment: shipping)", RunPackageAudit,
             {}, "package audit game.exe"),
         "FILE", "Executables, bundles and folders that players get too", 0, -1);
    CLI::App* report =
        Add(package, "report", "Report sizes, growth, patch bytes, budgets and load times",
            RunPackageReport, {}, "package report --since released/ --format markdown");
    report->add_option("--since", options_.since, "An earlier manifest or bundle folder")
        ->type_name("BUILD");
    report->add_option("--format", options_.format, "Default: text")
        ->type_name("text|json|markdown")
        ->check(CLI::IsMember({"text", "json", "markdown"}).description(""));
    Add(package, "keygen", "Make a key", RunPackageKeygen, {"NAME"},
        "package keygen winter --keys ~/keys");
    take(Add(package, "verify", "Check every byte of a bundle folder", RunPackageVerify, {},
             "package verify dist/ --keys ~/keys"),
         "DIR", "Default: the configuration's bundles", 0, 1);
    take(Add(package, "extract", "Write a bundle folder's assets as files", RunPackageExtract, {},
             "package extract dist/ --out files/"),
         "DIR", "The bundles, and then the output folder unless --out gives it", 0, 2);
    Add(package, "patch", "Write the patch from one bundle folder to another", RunPackagePatch,
        {"OLD", "NEW"}, "package patch 1.0/ 1.1/ --out 1.1.patch");
    Add(package, "apply", "Apply a patch to a bundle folder", RunPackageApply, {"FILE", "DIR"},
        "package apply 1.1.patch 1.0/");
  }

  void AddSubcommands() {
    Add(app_, "init", "Write databuild.toml for the assets in this folder", RunInit, {},
        "-C my-game init");
    CLI::App* manifest =
        app_.add_subcommand("manifest", "List a manifest, or compare two")->require_subcommand(1);
    Add(*manifest, "list", "List the compiled assets of a configuration", RunManifestList, {},
        "manifest list --locale de --json");
    Add(*manifest, "diff",
        "Compare two manifests: configurations, digests, files or exported folders",
        RunManifestDiff, {"A", "B"},
        "manifest diff yesterday.manifest desktop.development.dev.dev.dev");
    CLI::App* cat =
        Add(app_, "cat", "Print a compiled asset", RunCat, {"PATH"}, "cat ui/logo.png > logo.ktx2");
    cat->add_flag("--as-json", options_.as_json, "Print a declared type's data as JSON");
    cat->add_flag("--as-msgpack", options_.as_msgpack, "Print it as MessagePack")
        ->excludes("--as-json");
    CLI::App* schema =
        app_.add_subcommand("schema", "Generate files from the schemas")->require_subcommand(1);
    Add(*schema, "json", "Write a JSON Schema of each type, for editors", RunSchemaJson, {},
        "schema json --out .vscode/schemas");
    Add(*schema, "cpp", "Write a C++ header of readers, writers and reflection", RunSchemaCpp, {},
        "schema cpp --out game_data.h")
        ->add_option("DDL", options_.arguments, "Schema files (default: the project's)");
    Add(app_, "export", "Write every compiled asset as a file", RunExport, {"DIR"},
        "export out --targetplatform mobile");
    Add(app_, "explain", "Say why an asset was last rebuilt, and what depends on it", RunExplain,
        {"PATH"}, "explain shaders/water.frag");
    Add(app_, "locales", "List what each locale still lacks", RunLocales, {},
        "locales --locale de,fr");
    Add(app_, "mv", "Move a file or folder, keeping GUIDs and rewriting references", RunMove,
        {"OLD", "NEW"}, "mv ui/logo.png brand/logo.png");
  }

  Options& options_;
  CLI::App app_{"Builds a game's assets: incrementally, on every core, and never stale.",
                "databuild"};
  std::deque<std::vector<std::string>> values_;
  bool wants_man_page_ = false;
};

}  // namespace

std::string Options::PathOnDisk(const std::string& written) const {
  return written.empty() ? "" : AbsolutePath(written, AbsolutePath(folder));
}

std::optional<int> ParseOptions(int argc, const char* const* argv, Options& options) {
  return Parser(options).Parse(argc, argv);
}

}  // namespace databuild
