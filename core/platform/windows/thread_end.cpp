// MinGW frees a thread's variables, and runs their destructors, through two keys that it serves in
// the order of their first use. Left alone, it frees them first (GCC bug 83562). The linker is told
// to take this function, as nothing calls it.
extern "C" {

#ifndef _MSC_VER
int __cxa_thread_atexit(void (*destructor)(void*), void* object, void* library) noexcept;

[[gnu::constructor(101)]] void DataBuildOrderThreadEnd() {
  __cxa_thread_atexit([](void*) {}, nullptr, nullptr);
}
#endif

}  // extern "C"
