#include "core/platform/host.h"
#include "core/platform/identity.h"
#include "repository/module/parts.h"
#include "repository/server/service.h"

namespace databuild::repository {
namespace {

class Implementation final : public Module {
 public:
  std::unique_ptr<Repository> MakeClient(const ClientOptions& options) const override {
    return MakeGrpcClient(options);
  }
  Result<std::unique_ptr<Repository>> OpenStore(const StoreLocation& store,
                                                bool create) const override {
    DB_ASSIGN(auto service, Service::Open(store, create));
    return CallsOf(std::move(service), {.user = UserName(), .has_store = true});
  }
  Status Serve(const ServeOptions& options) const override { return ServeGrpc(options); }
  Result<BackupCounts> Copy(const StoreLocation& from, const StoreLocation& to,
                            bool replace) const override {
    return CopyRepository(from, to, replace);
  }
  Delivery SendMail(const Relay& relay, const Mail& mail) const override {
    return SendBySmtp(relay, mail);
  }
  Delivery PostJson(const NoticeServer& webhook, const std::string& json) const override {
    return PostByHttp(webhook, json);
  }
};

}  // namespace

DATABUILD_EXPORT const Module* DataBuildRepositoryModule() {
  static const Implementation kModule;
  return &kModule;
}

}  // namespace databuild::repository
