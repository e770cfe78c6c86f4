// gRPC's own resolver knows no `.local` names, and waits seconds for DNS even for a name that is in
// /etc/hosts. Only the environment chooses the system's, and threads may not change that safely.
#include <cstdlib>

namespace {

[[gnu::constructor]] void UseSystemResolver() { setenv("GRPC_DNS_RESOLVER", "native", 0); }

}  // namespace
