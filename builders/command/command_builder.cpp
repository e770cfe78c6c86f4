#include "builders/command/command_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/command/depfile.h"
#include "builders/command/input_layout.h"
#include "builders/command/tool.h"
#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/watched_program.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr const char* kScannedRole = "scanned";
constexpr size_t kLinesQuoted = 5;

using Placeholders = std::map<std::string, std::string>;

// In one pass, so that a value is never itself expanded.
std::string Expand(std::string_view word, const Placeholders& values) {
  std::string out;
  while (!word.empty()) {
    const size_t end = word.starts_with('{') ? word.find('}') : std::string_view::npos;
    const auto found = end == std::string_view::npos
                           ? values.end()
                           : values.find(std::string(word.substr(1, end - 1)));
    out += found != values.end() ? found->second : std::string(word.substr(0, 1));
    word.remove_prefix(found != values.end() ? end + 1 : 1);
  }
  return out;
}

bool Mentions(const std::vector<std::string>& words, std::string_view placeholder) {
  return std::ranges::any_of(
      words, [&](const std::string& word) { return word.find(placeholder) != std::string::npos; });
}

std::string LastLines(ByteView output) {
  const std::vector<std::string_view> lines = Split(Trim(output), '\n');
  std::vector<std::string> last;
  for (size_t i = lines.size() - std::min(lines.size(), kLinesQuoted); i < lines.size(); ++i)
    last.emplace_back(Trim(lines[i]));
  return Join(last, " | ");
}

class CommandBuilder final : public Builder {
 public:
  CommandBuilder(BuilderInfo info, CommandSpec spec, Tool tool)
      : Builder(std::move(info)), spec_(std::move(spec)), tool_(std::move(tool)) {}

  Settings Options(const Target& target, Environment environment) const override {
    Settings options;
    if (Mentions(spec_.run, "{target}")) options.Set("target", target.name);
    if (Mentions(spec_.run, "{texture}")) options.Set("texture", target.texture);
    if (Mentions(spec_.run, "{environment}"))
      options.Set("environment", std::string(EnvironmentName(environment)));
    return options;
  }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    ScanOutput output;
    if (input.role.empty()) {
      for (const std::string& name : spec_.inputs)
        output.requests.push_back({LinkKind::kInclude, name});
    }
    if (spec_.scan.empty()) return output;
    DB_ASSIGN(const Bytes depfile,
              Run(spec_.scan, "depfile", {.files = {{input.bytes, input.suffix}}}));
    DB_ASSIGN(const std::string text, NormalizeText(depfile));
    const Result<std::string> source = NormalizeText(input.bytes);
    for (const std::string& name : ParseDepfile(text)) {
      if (ResolveName("", name) == InputName(input.suffix)) continue;
      const size_t mention = source.ok() ? source->find(name) : std::string::npos;
      output.requests.push_back(
          {.kind = LinkKind::kInclude,
           .name = name,
           .at = mention == std::string::npos ? Position{} : PositionAt(*source, mention),
           .role = IsOwnFormat(name) ? kScannedRole : ""});
    }
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    DB_ASSIGN(Bytes bytes, Run(spec_.run, "output", job));
    return CompileOutput{.bytes = std::move(bytes)};
  }

 private:
  bool IsOwnFormat(const std::string& name) const {
    const auto ends = [lower = AsciiLower(name)](const std::string& suffix) {
      return lower.ends_with("." + suffix);
    };
    return std::ranges::any_of(spec_.suffixes, ends) ||
           std::ranges::any_of(spec_.feeder_suffixes, ends);
  }

  // A file that no key covers would leave old results when it changes.
  Result<ProgramExit> Start(const std::vector<std::string>& words, const std::string& root,
                            const std::string& folder) const {
    if (!spec_.check_inputs) return RunProgram(words, JoinPath(root, folder), spec_.timeout);
    const std::string own = RealPath(root).value_or(root);
    std::set<std::string> undeclared;
    Result<ProgramExit> exit = RunWatchedProgram(words, JoinPath(root, folder), spec_.timeout,
                                                 [&](const std::string& path) {
                                                   if (!IsWithin(path, own) && !tool_.MayRead(path))
                                                     undeclared.insert(tool_.Shown(path));
                                                 });
    if (!exit.ok() && exit.error().code == codes::kUnwatchable) {
      return Error(codes::kUndeclaredInput, exit.error().cause,
                   "check `tool_files` yourself, and set `check_inputs = false` in the command");
    }
    if (!exit.ok() || undeclared.empty()) return exit;
    return Error(
        codes::kUndeclaredInput,
        fmt::format(
            "the {} tool read '{}'{}, which it does not declare", spec_.type, *undeclared.begin(),
            undeclared.size() > 1 ? " and " + Counted(undeclared.size() - 1, "more file") : ""),
        "list it, or its folder, in the command's `tool_files`; name an asset in `inputs`, and "
        "read that copy");
  }

  // Runs a command among the job's files and no others, and returns the file that it wrote.
  Result<Bytes> Run(const std::vector<std::string>& command, const std::string& product,
                    const Job& job) const {
    DB_ASSIGN(const TemporaryFolder root, TemporaryFolder::Create());
    DB_ASSIGN(const std::string folder, LayOutInputs(job, root.path()));
    const std::string product_name =
        "databuild-" + product + "." + (product == "output" ? spec_.output_suffix : "d");
    Placeholders values = {{"input", InputName(job.source().suffix)},
                           {product, product_name},
                           {"root", RelativeName(folder, ".")}};
    for (const auto& [name, value] : job.options.values)
      values.try_emplace(name, std::get<std::string>(value));
    std::vector<std::string> words = {command[0]};
    for (size_t i = 1; i < command.size(); ++i) words.push_back(Expand(command[i], values));

    DB_ASSIGN(const ProgramExit exit, Start(words, root.path(), folder));
    if (tool_.HasChanged())
      return Error(codes::kProjectChanged, "the tool changed during the build", "build again");
    const std::string path = JoinPath(JoinPath(root.path(), folder), product_name);
    if (exit.succeeded && IsFile(path)) return ReadFile(path);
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

  const CommandSpec spec_;
  const Tool tool_;
};

}  // namespace

Result<std::unique_ptr<Builder>> MakeCommandBuilder(CommandSpec spec,
                                                    const std::string& project_root) {
  if (!Mentions(spec.run, "{output}") ||
      (!spec.scan.empty() && !Mentions(spec.scan, "{depfile}"))) {
    return Error(codes::kBadCommand, "`run` must mention {output}, and `scan` {depfile}",
                 R"(write, for example, run = ["tools/bake", "{input}", "{output}"])");
  }
  // As written, so that the project's folder is not in the compiler ID.
  const Hash command = Hash128(Encode(spec.run, spec.scan, spec.inputs, spec.suffixes,
                                      spec.feeder_suffixes, spec.output_suffix));
  Tool tool(project_root);
  DB_TRY(tool.Locate(spec.run));
  DB_TRY(tool.Locate(spec.scan));
  for (const std::string& file : spec.tool_files) DB_TRY(tool.Add(file));

  BuilderInfo info{.type = spec.type,
                   .type_id = spec.id,
                   .suffixes = spec.suffixes,
                   .output_suffix = spec.output_suffix,
                   .versions = tool.versions(),
                   .feeder_suffixes = spec.feeder_suffixes,
                   .scans = !spec.scan.empty() || !spec.inputs.empty(),
                   .owner = spec.owner,
                   .distributable = true};
  info.versions.insert({{"builder", spec.check_inputs ? "2" : "1"}, {"command", command.Hex()}});
  return std::make_unique<CommandBuilder>(std::move(info), std::move(spec), std::move(tool));
}

}  // namespace databuild
