#include "builders/package/package_builder.h"

#include <algorithm>

#include "builders/rename_index.h"
#include "core/json_limit.h"
#include "core/text_file.h"
#include "formats/package_file.h"

namespace databuild {
namespace {

static_assert(kPackageType == kPackageTypeNumber);

class PackageBuilder final : public Builder {
 public:
  PackageBuilder()
      : Builder({.type = "Package",
                 .type_id = kPackageType,
                 .suffixes = {"package.json"},
                 .output_suffix = "json",
                 .versions = {{"builder", "1"}},
                 .scans = true,
                 .size_limits = {{"", kMaxJsonBytes}},
                 .text_suffixes = {""}}) {}

  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = size / 50, .memory_bytes = size * 32};
  }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    DB_ASSIGN(const PackageFile file, ReadPackageFile(input.bytes));
    ScanOutput output{.stage = file.stage};
    const auto request = [&](const Json& pattern, std::string_view role) {
      output.requests.push_back({.kind = LinkKind::kWeakReference,
                                 .name = pattern.text,
                                 .at = pattern.at,
                                 .if_missing = IfMissing::kIgnore,
                                 .role = std::string(role),
                                 .search_root = true});
    };
    for (const Json& pattern : file.roots) request(pattern, kRootRole);
    for (const Json& pattern : file.private_patterns) request(pattern, kPrivateRole);
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    DB_ASSIGN(const PackageFile file, ReadPackageFile(job.source().bytes));
    return CompileOutput{.bytes = WritePackageFile(file)};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    DB_ASSIGN(const PackageFile file, ReadPackageFile(input.bytes));
    const RenameIndex index(renames);
    std::vector<TextEdit> edits;
    for (const std::vector<Json>* patterns : {&file.roots, &file.private_patterns}) {
      for (const Json& pattern : *patterns) {
        const Rename* rename = index.Find(pattern.text);
        if (rename != nullptr)
          edits.push_back({pattern.offset, pattern.length, WriteJson(rename->to)});
      }
    }
    return EditText(input.bytes, std::move(edits));
  }
};

}  // namespace

std::unique_ptr<Builder> MakePackageBuilder() { return std::make_unique<PackageBuilder>(); }

}  // namespace databuild
