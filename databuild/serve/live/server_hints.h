// How a command-line build learns from a running server what has changed.
#pragma once
#include "databuild/serve/http/http.h"
#include "databuild/serve/live/watcher.h"

namespace databuild::serve {

/// Adds the route, and leaves the server's address in the project's state folder.
Status OfferHints(HttpServer& server, const std::string& token, const Project& project,
                  Watcher& watcher);
void WithdrawHints(const HttpServer& server, const Project& project);

/// Empty when no server has left its address.
ChangeHints HintsFromServer(const Project& project);

}  // namespace databuild::serve
