#include "builders/command/command_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/command/depfile.h"
#include "builders/command/input_layout.h"
#include "builders/command/tool_products.h"
#include "builders/command/tool_runner.h"
#include "core/glob.h"
#include "core/path.h"
#include "core/platform/file.h"
#include "core/settings_json.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr const char* kScannedRole = "scanned";
constexpr size_t kLinesQuoted = 5;

std::string LastLines(ByteView output) {
  const std::vector<std::string_view> lines = Split(Trim(output), '\n');
  std::vector<std::string> last;
  for (size_t i = lines.size() - std::min(lines.size(), kLinesQuoted); i < lines.size(); ++i)
    last.emplace_back(Trim(lines[i]));
  return Join(last, " | ");
}

// What an import leaves for the asset's own result.
struct Summary {
  Settings facts;
  std::optional<Bytes> output;
  DATABUILD_FIELDS(facts, output)
};

struct Products {
  /// Of {output} or {depfile}.
  std::optional<Bytes> file;
  std::vector<Part> outputs;
  ToolReport report;
};

Result<CompileOutput> CompileSummary(const InputFile& source) {
  std::optional<Summary> summary = Decode<Summary>(source.bytes);
  if (!summary)
    return Error(codes::kBuilderCrashed, "the import's record is damaged",
                 "run `databuild verify --repair`");
  CompileOutput output{.facts = std::move(summary->facts)};
  Json files = Json::Object();
  Json references = Json::Object();
  for (const InputLink& link : source.links) {
    const bool is_own = link.kind == LinkKind::kPart;
    (is_own ? files : references).Add(link.name, link.guid.ToString());
    output.references.push_back({.target = link.guid, .slot = is_own ? "files" : "references"});
  }
  output.bytes = summary->output
                     ? *std::move(summary->output)
                     : WriteJson(Json::Object().Add("files", files).Add("references", references));
  return output;
}

class CommandBuilder final : public Builder {
 public:
  CommandBuilder(BuilderInfo info, CommandSpec spec, Tool tool)
      : Builder(std::move(info)), spec_(std::move(spec)), tool_(std::move(tool)) {}

  Settings Options(const Target& target, Environment environment) const override {
    Settings options;
    if (spec_.Mentions("{target}")) options.Set("target", target.name);
    if (spec_.Mentions("{texture}")) options.Set("texture", target.texture);
    if (spec_.Mentions("{environment}"))
      options.Set("environment", std::string(EnvironmentName(environment)));
    return options;
  }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    ScanOutput output;
    const auto kind_of = [](const std::string& name) {
      return Glob::HasWildcards(name) ? LinkKind::kGlob : LinkKind::kInclude;
    };
    if (input.role.empty()) {
      for (const std::string& name : spec_.inputs) output.requests.push_back({kind_of(name), name});
      for (const std::string& name : spec_.results)
        output.requests.push_back({LinkKind::kResult, name});
      for (const std::string& name : spec_.facts)
        output.requests.push_back({LinkKind::kFacts, name});
    }
    if (spec_.scan.empty()) return output;
    DB_ASSIGN(const Products made,
              Run(scanner_, "depfile", {.files = {{input.bytes, input.suffix}}}));
    DB_ASSIGN(const std::string text, NormalizeText(made.file.value_or("")));
    const Result<std::string> source = NormalizeText(input.bytes);
    for (const std::string& name : ParseDepfile(text)) {
      if (ResolveName("", name) == InputName(input.suffix)) continue;
      output.requests.push_back({.kind = kind_of(name),
                                 .name = name,
                                 .at = FirstMention(source, name),
                                 .role = IsOwnFormat(name) ? kScannedRole : ""});
    }
    return output;
  }

  Result<SplitOutput> Split(const Job& job) const override {
    DB_ASSIGN(Products made, Run(runner_, "output", job));
    SplitOutput output{std::move(made.outputs), std::move(made.report.diagnostics)};
    output.parts.push_back(
        {.type = spec_.type,
         .bytes = Encode(Summary{std::move(made.report.facts), std::move(made.file)})});
    const Result<std::string> source =
        NormalizeText(made.report.references.empty() ? "" : job.source().bytes);
    for (const std::string& name :
         std::set(made.report.references.begin(), made.report.references.end()))
      output.requests.push_back({LinkKind::kReference, name, FirstMention(source, name)});
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    if (info().imports) return CompileSummary(job.source());
    DB_ASSIGN(Products made, Run(runner_, "output", job));
    if (!made.report.references.empty()) {
      return Error(codes::kBadReport,
                   "a tool that runs for each configuration cannot report references",
                   "leave {target}, {texture} and {environment} out of `run`");
    }
    return CompileOutput{.bytes = std::move(made.file).value_or(""),
                         .facts = std::move(made.report.facts),
                         .diagnostics = std::move(made.report.diagnostics)};
  }

 private:
  static Position FirstMention(const Result<std::string>& source, const std::string& name) {
    const size_t mention = source.ok() ? source->find(name) : std::string::npos;
    return mention == std::string::npos ? Position{} : PositionAt(*source, mention);
  }

  bool IsOwnFormat(const std::string& name) const {
    const auto ends = [lower = AsciiLower(name)](const std::string& suffix) {
      return lower.ends_with("." + suffix);
    };
    return std::ranges::any_of(spec_.suffixes, ends) ||
           std::ranges::any_of(spec_.feeder_suffixes, ends);
  }

  // Writes what the job's placeholders stand for, in `folder`, and names them.
  Status AddJobPlaceholders(const Job& job, const std::string& folder, Placeholders& values) const {
    values.insert({{"outputs", "databuild-outputs"},
                   {"settings", "databuild-settings.json"},
                   {"report", "databuild-report.json"}});
    for (const auto& [name, value] : job.options.values)
      values.try_emplace(name, std::get<std::string>(value));
    Settings settings = job.settings;
    const std::string& name = values["name"] = settings.String(kNameSetting);
    if (name.starts_with('-') || name.find('/') != std::string::npos) {
      return Error(codes::kCommandFailed, "the tool would take this file's name for an option",
                   "rename the file, so that it does not start with -");
    }
    settings.values.erase(std::string(kNameSetting));
    if (spec_.Mentions("{outputs}")) DB_TRY(MakeFolders(JoinPath(folder, values["outputs"])));
    if (!spec_.Mentions("{settings}")) return {};
    return WriteFile(JoinPath(folder, values["settings"]), WriteJson(ToJson(settings)),
                     Durability::kLazy);
  }

  Diagnostic Failed(const ProgramExit& exit, const std::string& product) const {
    const std::string said = LastLines(exit.output);
    return Error(
        exit.timed_out ? codes::kBuilderTimeout : codes::kCommandFailed,
        fmt::format("the {} tool {}{}{}", spec_.type,
                    exit.succeeded ? "did not write {" + product + "}" : exit.how,
                    said.empty() ? "" : ": ", said),
        exit.timed_out
            ? "correct the file, or raise the command's `timeout`"
            : "correct the file; the tool sees only the inputs that are declared or scanned");
  }

  // Runs a command among the job's files and no others.
  Result<Products> Run(ToolRunner& runner, const std::string& product, const Job& job) const {
    const bool scans = &runner == &scanner_;
    DB_ASSIGN(const TemporaryFolder root, TemporaryFolder::Create());
    DB_ASSIGN(const std::string below, LayOutInputs(job, root.path()));
    const std::string folder = JoinPath(root.path(), below);
    Placeholders values = {
        {"input", InputName(job.source().suffix)},
        {product, "databuild-" + product + "." + (scans ? "d" : spec_.output_suffix)},
        {"root", RelativeName(below, ".")}};
    if (!scans) DB_TRY(AddJobPlaceholders(job, folder, values));
    DB_ASSIGN(const ProgramExit exit, runner.Run(values, root.path(), folder));

    Products made;
    if (!scans && spec_.Mentions("{report}")) {
      DB_ASSIGN(const auto bytes, ReadProduct(root.path(), JoinPath(folder, values["report"])));
      Result<ToolReport> report = bytes ? ParseToolReport(*bytes) : ToolReport{};
      // One that crashed may have left half a report.
      if (!report.ok() && exit.succeeded) return report.error();
      if (report.ok()) made.report = *std::move(report);
      if (std::ranges::any_of(made.report.diagnostics, &Diagnostic::is_error,
                              &JobDiagnostic::diagnostic))
        return made;
    }
    if (!exit.succeeded) return Failed(exit, product);
    if (scans || spec_.Mentions("{output}")) {
      DB_ASSIGN(made.file, ReadProduct(root.path(), JoinPath(folder, values[product])));
      if (!made.file) return Failed(exit, product);
    }
    if (!scans && spec_.Mentions("{outputs}")) {
      DB_ASSIGN(made.outputs, CollectOutputs(JoinPath(folder, values["outputs"])));
    }
    return made;
  }

  const CommandSpec spec_;
  const Tool tool_;
  mutable ToolRunner runner_{spec_, tool_, spec_.run};
  mutable ToolRunner scanner_{spec_, tool_, spec_.scan};
};

}  // namespace

Result<std::unique_ptr<Builder>> MakeCommandBuilder(CommandSpec spec,
                                                    const std::string& project_root,
                                                    KnownDigests& digests) {
  // As written, so that the project's folder is not in the compiler ID.
  const Hash command =
      Hash128(Encode(spec.run, spec.scan, spec.inputs, spec.results, spec.facts, spec.settings,
                     spec.suffixes, spec.feeder_suffixes, spec.output_suffix, spec.persistent));
  Tool tool(project_root);
  DB_TRY(tool.Locate(spec.run, digests));
  DB_TRY(tool.Locate(spec.scan, digests));
  for (const std::string& file : spec.tool_files) DB_TRY(tool.Add(file, digests));

  const bool scans =
      !spec.scan.empty() || !spec.inputs.empty() || !spec.results.empty() || !spec.facts.empty();
  BuilderInfo info{.type = spec.type,
                   .type_id = spec.id,
                   .suffixes = spec.suffixes,
                   .output_suffix = spec.output_suffix,
                   .versions = tool.versions(),
                   .feeder_suffixes = spec.feeder_suffixes,
                   .scans = scans,
                   .splits = spec.Imports(),
                   .owner = spec.owner,
                   .distributable = true,
                   .imports = spec.Imports(),
                   .takes_name = spec.Mentions("{name}"),
                   .gathers = scans};
  for (const auto& [name, value] : spec.settings.values) info.settings.push_back({name, value});
  info.versions.insert({{"builder", std::to_string(static_cast<int>(spec.check_inputs))},
                        {"command", command.Hex()}});
  return std::make_unique<CommandBuilder>(std::move(info), std::move(spec), std::move(tool));
}

}  // namespace databuild
