#include "core/platform/shared_mutex.h"

#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

SRWLOCK* AsLock(void*& state) {
  static_assert(sizeof(SRWLOCK) == sizeof(state));
  return reinterpret_cast<SRWLOCK*>(&state);
}

}  // namespace

void SharedMutex::lock() { AcquireSRWLockExclusive(AsLock(state_)); }

void SharedMutex::unlock() { ReleaseSRWLockExclusive(AsLock(state_)); }

void SharedMutex::lock_shared() { AcquireSRWLockShared(AsLock(state_)); }

void SharedMutex::unlock_shared() { ReleaseSRWLockShared(AsLock(state_)); }

}  // namespace databuild
