// A game's own use of the standard types whose inline functions the static library has too.
#include <cstdlib>
#include <stop_token>

namespace {

[[gnu::constructor]] void RequestAStop() {
  std::stop_source source;
  bool told = false;
  const std::stop_callback on_stop(source.get_token(), [&] { told = true; });
  source.request_stop();
  if (!told) std::abort();
}

}  // namespace
