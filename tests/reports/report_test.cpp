#include <gmock/gmock.h>

#include "manifests/reports/report_history.h"
#include "manifests/reports/report_render.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const ManifestRoot kRoot{{{1, "Texture"}, {2, "Sound"}}};

ManifestEntry Entry(TypeId type, uint32_t id, const std::string& path, uint64_t size,
                    const std::string& content = "") {
  ManifestEntry entry;
  entry.guid = Guid::Make(type, id);
  entry.path = path;
  entry.size = size;
  entry.digest = Sha256(content + std::to_string(size));
  return entry;
}

PackageSet Set(std::vector<ManifestEntry> entries,
               const std::vector<std::pair<std::string, std::vector<uint32_t>>>& packages) {
  PackageSet set;
  set.entries = std::move(entries);
  set.packages_of.resize(set.entries.size());
  for (const auto& [name, members] : packages) {
    for (const uint32_t member : members) {
      set.packages_of[member].push_back(static_cast<uint32_t>(set.packages.size()));
    }
    Package& package = set.packages.emplace_back();
    package.name = name;
    package.members = members;
  }
  return set;
}

Report Example() {
  const PackageSet before = Set({Entry(1, 1, "shared.png", 1000), Entry(1, 2, "old.png", 10),
                                 Entry(1, 3, "a.png", 5), Entry(2, 4, "gone.wav", 300)},
                                {{"base", {0, 1, 2}}, {"demo", {3}}});
  PackageSet after = Set({Entry(1, 1, "shared.png", 3048), Entry(1, 2, "moved.png", 10),
                          Entry(1, 3, "a.png", 5, "edited"), Entry(1, 5, "unused.png", 9999),
                          Entry(2, 6, "ana.wav", 100)},
                         {{"base", {0, 1, 2}}, {"hero", {0, 4}}});
  after.packages[1].ships = "2031-03-01";
  after.packages[1].key = "spring";
  Report report = MeasureSizes(kRoot, after);
  CompareManifests(kRoot, before, kRoot, after, report);
  report.configuration = "pc";
  report.date = "2031-01-01";
  report.since = "v1";
  report.budgets = {{"base", "", 3063, 3063}, {"hero", "Sound", 100, 80}};
  report.bundles = BundleState::kCurrent;
  report.patch_bytes = 1536;
  report.loads = {{"aaa", "2030-12-01", 900, 100, {{"base", 1000}}},
                  {"bbb", "2031-01-01", 1 << 20, 250, {{"base", 1500}, {"hero", 2000}}}};
  return report;
}

TEST(Report, CountsSharedAssetsOnceAndUnusedOnesNever) {
  EXPECT_EQ(RenderText(Example()), R"(Packages of pc on 2031-01-01, since v1
Size: 3.1 KiB in 4 assets.
Growth: +1.8 KiB. Files: 1 new, 1 removed, 2 changed, 1 moved.
Patch: 1.5 KiB.
OVER BUDGET: 1 of 2.

Budgets
  Package  Type      Size    Limit  Used  Over by
  hero     Sound    100 B     80 B  125%     20 B
  base            3.0 KiB  3.0 KiB  100%

Packages
  Package  Ships       Key      Assets     Size    Growth
  hero     2031-03-01  spring        2  3.1 KiB  +3.1 KiB
  base                               3  3.0 KiB  +2.0 KiB
  demo                         removed      0 B    -300 B

Types
  Type     Assets     Size    Growth
  Texture       3  3.0 KiB  +2.0 KiB
  Sound         1    100 B    -200 B

Types by package
  Package  Type     Assets     Size    Growth
  hero     Texture       1  3.0 KiB  +3.0 KiB
  hero     Sound         1    100 B    +100 B
  base     Texture       3  3.0 KiB  +2.0 KiB
  demo     Sound         0      0 B    -300 B

Largest assets
  File        Type        Size
  shared.png  Texture  3.0 KiB
  ana.wav     Sound      100 B
  moved.png   Texture     10 B
  a.png       Texture      5 B

New files
  File     Type    Size
  ana.wav  Sound  100 B

Removed files
  File      Type   Growth
  gone.wav  Sound  -300 B

Changed files
  File        Type        Size    Growth
  shared.png  Texture  3.0 KiB  +2.0 KiB
  a.png       Texture      5 B         0

Moved files
  File       Was      Type     Size  Growth
  moved.png  old.png  Texture  10 B       0

Load times
  Build    Bundles  Timed       On disk     Open     Read
  this     bbb      2031-01-01  1.0 MiB  0.25 ms  3.50 ms
  earlier  aaa      2030-12-01    900 B  0.10 ms  1.00 ms

Load times by package
  Package     Read   Before
  hero     2.00 ms
  base     1.50 ms  1.00 ms
)");
}

TEST(Report, JsonHasExactFigures) {
  const Json json = ToJson(Example());
  EXPECT_EQ(WriteJson(json["total"]), R"({"assets": 4, "bytes": 3163, "growth": 1848})");
  EXPECT_EQ(
      WriteJson(json["changes"].items.at(1)),
      R"({"change": "removed", "path": "gone.wav", "old_path": null, "type": "Sound", "bytes": 0, )"
      R"("growth": -300})");
  EXPECT_EQ(json["packages"].items.at(2)["key"].text, "spring");
  EXPECT_EQ(json["patch_bytes"].AsInt(), 1536);
  EXPECT_TRUE(ToJson(Report())["total"]["growth"].is_null());
}

TEST(Report, ABudgetMayBeFullButNotExceeded) {
  Report report = Example();
  EXPECT_TRUE(report.OverBudget());
  report.budgets.pop_back();
  EXPECT_FALSE(report.OverBudget());
}

TEST(Report, StaleBundlesGiveNoTimesAsThisBuilds) {
  Report report = Example();
  report.bundles = BundleState::kStale;
  const std::string text = RenderText(report);
  EXPECT_THAT(text, HasSubstr("older than the manifest"));
  EXPECT_THAT(text, HasSubstr("earlier  bbb"));
  EXPECT_THAT(text, Not(HasSubstr("Load times by package")));
}

TEST(Markdown, CutsLongListsAndNames) {
  Report report;
  for (int i = 0; i < 5000; ++i) {
    report.changes.push_back({.path = std::string(900, '|') + std::to_string(i), .type = "Raw"});
  }
  const std::string markdown = RenderMarkdown(report);
  EXPECT_THAT(markdown, HasSubstr("|9` |"));
  EXPECT_THAT(markdown, HasSubstr("\n\nAnd 4990 more.\n"));
  EXPECT_LT(markdown.size(), 4000U);
}

TEST(Markdown, NamesStayTextInGitHubsParser) {
  const Sandbox box;
  if (box.Shell("command -v cmark-gfm").status != 0) GTEST_SKIP() << "cmark-gfm is absent";
  const std::vector<std::pair<std::string, std::string>> names = {
      {"a|b", "a|b"},
      {"a\\|b", "a\\\\x7cb"},
      {"`a``b`", "`a``b`"},
      {" a ", " a "},
      {"<img src=x>&amp;", "&lt;img src=x&gt;&amp;amp;"},
      {"@team #1 :+1: me@example.com", "@team #1 :+1: me@example.com"},
      {"[a](b) www.example.com **c**", "[a](b) www.example.com **c**"},
      {"a\n# b\\", "a\\x0a# b\\"},
  };
  Report report;
  report.since = "<b>`";
  for (const auto& [name, html] : names) report.changes.push_back({.path = name, .type = "Raw"});
  box.Write("report.md", RenderMarkdown(report));
  const std::string page = box.Shell("cmark-gfm --unsafe -e table -e autolink report.md").out;
  EXPECT_THAT(page, HasSubstr("since <code>&lt;b&gt;`</code></h3>"));
  for (const auto& [name, html] : names) {
    EXPECT_THAT(page, HasSubstr("<td><code>" + html + "</code></td>\n<td><code>Raw</code></td>"));
  }
}

TEST(LoadHistory, KeepsOneRecordForEachSetOfBundlesUpToItsLimit) {
  const Sandbox box;
  const std::string path = box.root() / "state/loads.jsonl";
  for (size_t i = 0; i <= kKeptLoadRecords; ++i) {
    ASSERT_TRUE(RecordLoad(path, {std::to_string(i), "2031-01-01", 1, 2, {{"a\n", 3}}}).ok());
  }
  ASSERT_TRUE(RecordLoad(path, {"7", "2031-01-02", 4, 5, {{"a\n", 6}}}).ok());
  const std::vector<LoadRecord> records = *ReadLoadHistory(path);
  ASSERT_EQ(records.size(), kKeptLoadRecords);
  EXPECT_EQ(records.front().bundles, "1");
  EXPECT_EQ(WriteJson(ToJson(records.back())),
            R"({"bundles": "7", "day": "2031-01-02", "bundle_bytes": 4, "open_microseconds": 5, )"
            R"("read_microseconds": {"a\n": 6}})");
}

TEST(LoadHistory, PassesOverDamagedLinesAndOtherVersions) {
  const Sandbox box;
  const std::string path = box.root() / "loads.jsonl";
  ASSERT_TRUE(RecordLoad(path, {"good", "2031-01-01", 1, 2, {}}).ok());
  const std::string line = box.Read("loads.jsonl");
  const std::string newer = line.substr(0, line.rfind(':')) + ":2}\n";
  box.Write("loads.jsonl", "\xff\xfe\n[1]\n{\"version\":1}\n" + newer + line + line.substr(0, 30));
  EXPECT_EQ(RecordLoad(path, {"next", "2031-01-02", 1, 2, {}})->size(), 2U);
}

}  // namespace
}  // namespace databuild::testing
