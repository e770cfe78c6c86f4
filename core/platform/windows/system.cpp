#include "core/platform/system.h"

#include <atomic>
#include <bit>
#include <thread>

#include "core/path.h"
#include "core/platform/native.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

std::atomic<void (*)()> interrupt_handler;
std::atomic<bool> handles_once;

BOOL WINAPI HandleInterrupt(DWORD event) {
  const auto handler =
      handles_once ? interrupt_handler.exchange(nullptr) : interrupt_handler.load();
  if (handler == nullptr) return FALSE;
  handler();
  // When its console is closed, the process ends as this returns, or after five seconds.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

int64_t WallClock() {
  FILETIME now{};
  GetSystemTimePreciseAsFileTime(&now);
  return win32::ToUnixTime(std::bit_cast<int64_t>(now));
}

uint64_t PhysicalMemory() {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  GlobalMemoryStatusEx(&memory);
  return memory.ullTotalPhys;
}

uint32_t AvailableCores() {
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  // A mask holds only 64.
  return own != all ? std::popcount(own) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

// Windows lets nobody replace a program that is running.
std::string OwnExecutable() { return win32::PathOfModule(nullptr); }

std::string OwnFolder() { return std::string(FolderOf(OwnExecutable())); }

std::vector<std::string> ProgramArguments(int count, char** /*words*/) {
  wchar_t** const words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments(count);
  for (int i = 0; i < count; ++i) arguments[i] = win32::Narrow(words[i]);
  LocalFree(words);
  return arguments;
}

std::string EnvironmentVariable(const char* name) {
  return win32::Narrow(win32::TextFrom([&](wchar_t* text, DWORD size) {
    return GetEnvironmentVariableW(win32::Wide(name).c_str(), text, size);
  }));
}

// Its parent's job object ends it with the parent.
void LimitThisProcess(uint64_t memory_bytes, std::chrono::seconds time) {
  static const Handle kJob = win32::Own(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{
      .BasicLimitInformation = {.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY},
      .ProcessMemoryLimit = memory_bytes};
  SetInformationJobObject(win32::Raw(kJob), JobObjectExtendedLimitInformation, &limits,
                          sizeof limits);
  AssignProcessToJobObject(win32::Raw(kJob), GetCurrentProcess());
  std::thread([time] {
    std::this_thread::sleep_for(time);
    TerminateProcess(GetCurrentProcess(), ERROR_TIMEOUT);
  }).detach();
}

std::optional<int> TerminalWidth() {
  const HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleMode(console, &mode) || !GetConsoleScreenBufferInfo(console, &screen) ||
      !SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING))
    return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void native::OnInterrupt(void (*handler)(), bool once) {
  handles_once = once;
  interrupt_handler = handler;
  SetConsoleCtrlHandler(HandleInterrupt, FALSE);
  SetConsoleCtrlHandler(HandleInterrupt, TRUE);
}

// A console takes UTF-16, whatever its code page. A file or a pipe gets the bytes as they are.
bool native::Print(bool is_error, ByteView bytes) {
  constexpr size_t kLargestWrite = 16384;
  const HANDLE stream = GetStdHandle(is_error ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
  DWORD count = 0;
  if (DWORD mode = 0; GetConsoleMode(stream, &mode)) {
    const std::wstring text = win32::Wide(bytes);
    for (size_t at = 0; at < text.size(); at += count) {
      if (!WriteConsoleW(stream, &text[at], std::min(text.size() - at, kLargestWrite), &count,
                         nullptr))
        return false;
    }
    return true;
  }
  for (; !bytes.empty(); bytes.remove_prefix(count)) {
    if (!::WriteFile(stream, bytes.data(), std::min(bytes.size(), kLargestWrite), &count, nullptr))
      return false;
  }
  return true;
}

}  // namespace databuild
