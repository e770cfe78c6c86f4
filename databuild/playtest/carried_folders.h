// Named folders of executables that travel with a playtest or a published build.
#pragma once
#include <map>

#include "core/json.h"
#include "remote/farm.h"

namespace databuild::serve {

struct CarriedFolders {
  struct Item {
    std::string path;
    BlobId blob;
    bool executable = false;
  };

  /// By name. Each word is NAME=FOLDER, and a folder is from `base`.
  static Result<std::map<std::string, std::string>> FoldersIn(const std::vector<std::string>& words,
                                                              const std::string& base);
  /// Puts their files in the store.
  static Result<CarriedFolders> Pack(const std::vector<std::string>& words, const std::string& base,
                                     BlobStore& store);
  /// Refuses a name or a path that would leave its folder.
  static Result<CarriedFolders> Parse(const Json& json);
  Json ToJson() const;

  using Download = std::function<Status(const BlobId&, const ByteSink&)>;
  /// Writes the chosen folders as `out`/NAME, each file checked, and passes over those that are
  /// there already. Returns how many it downloaded.
  Result<size_t> Unpack(const std::vector<std::string>& names, const std::string& out,
                        const Download& download) const;

  std::map<std::string, std::vector<Item>> folders;
};

/// `build` is a branch, or with `reserved` the name of a build that is kept for good.
Status PublishCarried(Farm& farm, const CarriedFolders& carried, BlobStore& store,
                      const std::string& build, bool reserved);
/// A reserved build of that name, or else the branch's last.
Result<CarriedFolders> PublishedCarried(Farm& farm, BlobStore& store, const std::string& build);

}  // namespace databuild::serve
