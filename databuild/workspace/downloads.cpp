#include "databuild/workspace/downloads.h"

#include <algorithm>

#include "repository/transfer.h"

namespace databuild {

Downloads::~Downloads() {
  // A failure costs another download.
  if (store_ != nullptr) static_cast<void>(store_->Flush());
}

Result<repository::Repository*> Downloads::Server() {
  const std::lock_guard lock(mutex_);
  DB_TRY(away_);
  if (server_ == nullptr) {
    DB_ASSIGN(server_, repository::Connect(binding_.access));
  }
  return server_.get();
}

Result<BranchlessStore*> Downloads::Store() {
  const std::lock_guard lock(mutex_);
  if (store_ == nullptr) {
    DB_ASSIGN(store_, BranchlessStore::Open(FolderIn(binding_.root)));
  }
  return store_.get();
}

Status Downloads::Fetch(std::vector<repository::FileId> files) {
  if (files.empty()) return {};
  DB_ASSIGN(BranchlessStore* const store, Store());
  std::erase_if(files, [&](const repository::FileId& file) { return store->Has(file.digest); });
  if (files.empty()) return {};
  DB_ASSIGN(repository::Repository* const server, Server());
  Status fetched = DownloadInto(*server, files, *store);
  std::ranges::sort(files);
  count_ += std::count_if(files.begin(), std::unique(files.begin(), files.end()),
                          [&](const repository::FileId& file) { return store->Has(file.digest); });
  store->FlushIfDue();
  const std::lock_guard lock(mutex_);
  if (!fetched.ok() && fetched.error().code == repository::kUnavailable) away_ = fetched;
  return fetched;
}

Status Downloads::Stream(const repository::FileId& file, const ByteSink& sink) {
  DB_TRY(Fetch({file}));
  DB_ASSIGN(BranchlessStore* const store, Store());
  return store->Stream(file.digest, sink);
}

}  // namespace databuild
