// Usage: list_bundle FILE, where FILE is from `databuild --bundle`.
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "runtime/bundle_reader.h"

int main(int argc, char** argv) {
  using databuild::runtime::BundleStatus;
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  const std::string bundle(std::istreambuf_iterator<char>(file), {});
  databuild::runtime::BundleReader reader;
  std::vector<databuild::runtime::BundleEntry> entries;
  if (reader.Add(bundle) != BundleStatus::kOk ||
      reader.bundles()[0].List(entries) != BundleStatus::kOk) {
    std::cerr << "that is not a plain bundle\n";
    return 1;
  }
  for (const databuild::runtime::BundleEntry& entry : entries) {
    std::string bytes;
    if (reader.Read(entry.guid, bytes) != BundleStatus::kOk) return 1;
    std::cout << entry.path << ": " << bytes.size() << " bytes\n";
  }
}
