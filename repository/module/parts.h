// What the module's entry point puts together.
#pragma once
#include "repository/connect.h"

namespace databuild::repository {

std::unique_ptr<Repository> MakeGrpcClient(const ClientOptions& options);
Status ServeGrpc(const ServeOptions& options);
Status SendBySmtp(const Mail& mail);
Status PostByHttp(const std::string& url, const std::string& json);

}  // namespace databuild::repository
