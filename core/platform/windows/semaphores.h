// Every Windows source starts with this. With no futex, GCC 12's semaphore misses a release that
// comes as it goes to sleep. Each std::stop_callback ends on one, so a thread that was told to stop
// could hang. POSIX's semaphores miss none.
#pragma once
#include <cstddef>

#define _GLIBCXX_USE_POSIX_SEMAPHORE 1

// That changes these types. With names of their own, a game that links our static library does not
// get their functions mixed with those of its own code.
namespace std {
template <ptrdiff_t>
class [[gnu::abi_tag("posix")]] counting_semaphore;
template <typename>
class [[gnu::abi_tag("posix")]] stop_callback;
class [[gnu::abi_tag("posix")]] stop_token;
class [[gnu::abi_tag("posix")]] stop_source;
class [[gnu::abi_tag("posix")]] jthread;
}  // namespace std
