// A lock for many readers or one writer.
#pragma once
#include <mutex>
#include <shared_mutex>

namespace databuild {

#ifdef _WIN32
/// Windows' own. When two threads are the first to use MinGW's std::shared_mutex, one may go on
/// without the lock, and its unlock then leaves the lock's counts wrong for good.
class SharedMutex {
 public:
  SharedMutex() = default;
  SharedMutex(const SharedMutex&) = delete;
  SharedMutex& operator=(const SharedMutex&) = delete;

  void lock();
  void unlock();
  void lock_shared();
  void unlock_shared();

 private:
  void* state_ = nullptr;
};
#else
using SharedMutex = std::shared_mutex;
#endif

}  // namespace databuild
