// What a large build keeps out of memory.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "core/wire.h"
#include "databuild/graph/asset_table.h"
#include "databuild/graph/branch_database.h"

namespace databuild::testing {
namespace {

constexpr uint32_t kStowedAssets = 3000;

std::vector<Link> LongLinksOf(uint32_t id) {
  return {{{.name = fmt::format("{:500}", id)}}, {{.name = fmt::format("{:501}", id)}}};
}

void FillAndReadBack(const std::string& scratch_folder) {
  const std::unique_ptr<Database> database = *OpenBranchFile(":memory:");
  AssetTable assets(*database, 4096, scratch_folder);
  for (uint32_t id = 0; id < kStowedAssets; ++id) {
    Asset& asset = assets.Change(KeyOf(id, {}));
    asset.analysis.links.Add(LongLinksOf(id));
    asset.analysis.lookups.Add({{id + 1}, {id}, {id + 1}});
    assets.Stow(asset);
  }
  assets.Save();
  for (const bool loaded_again : {false, true}) {
    if (loaded_again) assets.Unload();
    for (uint32_t id = 0; id < kStowedAssets; ++id) {
      const Asset copy = *assets.Find(KeyOf(id, {}));
      ASSERT_EQ(Encode(copy.LinksAt(0)), Encode(LongLinksOf(id)));
      ASSERT_EQ(copy.analysis.lookups.Unpack(), (std::vector<Lookup>{{id}, {id + 1}}));
    }
  }
  EXPECT_EQ(assets.UsersOf(7).size(), 2U);
}

TEST(Stowing, LinksComeBackFromTheDisk) {
  FillAndReadBack(std::filesystem::temp_directory_path().string());
}

TEST(Stowing, LinksStayInMemoryWhereNothingCanBeWritten) { FillAndReadBack("/dev/null/none"); }

TEST(Stowing, AllButTheLastMegabyteIsWritten) {
  ScratchFile file(std::filesystem::temp_directory_path().string());
  for (int piece = 0; piece < 5000; ++piece) file.Append(Bytes(1000, 'x'));
  EXPECT_GT(file.written(), 5'000'000U - (1U << 20));
}

TEST(Stowing, AnAssetInMemoryStaysSmall) { EXPECT_LE(sizeof(AssetNode), 352U); }

}  // namespace
}  // namespace databuild::testing
