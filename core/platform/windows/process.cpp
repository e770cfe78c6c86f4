#include "core/platform/process.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/platform/file.h"
#include "core/platform/windows/win32.h"
#include "core/text.h"

namespace databuild {
namespace {

// What Ctrl-C ends a program with.
constexpr DWORD kStopped = 0xC000013A;
constexpr DWORD kFirstException = 0xC0000000;
// PROC_THREAD_ATTRIBUTE_JOB_LIST, which MinGW's headers lack.
constexpr DWORD_PTR kJobList = ProcThreadAttributeValue(13, FALSE, TRUE, FALSE);

// As the C runtime and CommandLineToArgvW take it apart.
std::string Quoted(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\",;=()") == std::string::npos) return word;
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

Result<std::wstring> CommandLineOf(const Process::Launch& launch) {
  const std::wstring name = win32::Folded(launch.program);
  const bool is_batch = name.ends_with(L".BAT") || name.ends_with(L".CMD");
  std::vector<std::string> words = launch.arguments;
  words[0] = win32::Narrow(win32::PlainPath(launch.program));
  for (std::string& word : words) {
    // cmd.exe reads these as commands, and no quoting hides them all.
    if (is_batch && word.find_first_of("\"%!^&|<>\r\n") != std::string::npos) {
      return Error(
          codes::kIo,
          fmt::format("cannot give '{}' to the batch file {}", Printable(word), launch.program),
          "name the program that the batch file runs, or rename the file");
    }
    word = Quoted(word);
  }
  return win32::Wide(Join(words, " "));
}

std::wstring BlockOf(std::vector<std::string> environment) {
  std::ranges::sort(environment, {}, win32::Folded);
  std::wstring block;
  for (const std::string& variable : environment) block += win32::Wide(variable) + L'\0';
  return block + L'\0';
}

// A copy that only a child which lists it inherits.
Handle Inheritable(const Handle* stream) {
  const Handle none = stream != nullptr
                          ? Handle()
                          : win32::Own(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE,
                                                   FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                                   OPEN_EXISTING, 0, nullptr));
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), win32::Raw(stream != nullptr ? *stream : none),
                  GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return win32::Own(copy);
}

bool SetJobLimits(const Handle& job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{.BasicLimitInformation = {.LimitFlags = flags}};
  return SetInformationJobObject(win32::Raw(job), JobObjectExtendedLimitInformation, &limits,
                                 sizeof limits);
}

ProcessExit ExitOf(DWORD code) {
  if (code == kStopped) return {std::nullopt, "was stopped"};
  if (code >= kFirstException && code < 0xFFFF0000)
    return {std::nullopt, fmt::format("crashed (exception 0x{:08X})", code)};
  return {static_cast<int>(code), fmt::format("exited with status {}", static_cast<int>(code))};
}

}  // namespace

struct Process::State {
  Handle job;
  Handle process;
  /// A user's tool may leave a server for its next run, as adb and git do.
  bool may_leave_servers = false;
};

Process::Process(std::unique_ptr<State> state) : state_(std::move(state)) {}

Process::~Process() { Stop({}); }

Result<std::unique_ptr<Process>> Process::Start(const Launch& launch) {
  DB_ASSIGN(std::wstring command_line, CommandLineOf(launch));
  std::wstring environment = launch.environment ? BlockOf(*launch.environment) : L"";
  std::array<Handle, 3> streams;
  std::array<HANDLE, 3> inherited{};
  for (size_t i = 0; i < streams.size(); ++i)
    inherited[i] = win32::Raw(streams[i] = Inheritable(launch.streams[i]));

  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
  std::vector<char> list(size);
  STARTUPINFOEXW start{{.cb = sizeof start,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = inherited[0],
                        .hStdOutput = inherited[1],
                        .hStdError = inherited[2]},
                       reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list.data())};
  InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &size);
  UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                            inherited.data(), sizeof inherited, nullptr, nullptr);
  auto state = std::make_unique<State>(
      State{win32::Own(CreateJobObjectW(nullptr, nullptr)), {}, !launch.keeps_terminal});
  // In its job from the first, so that it cannot outlive a parent that is killed here.
  HANDLE job = win32::Raw(state->job);
  UpdateProcThreadAttribute(start.lpAttributeList, 0, kJobList, &job, sizeof job, nullptr, nullptr);
  const DWORD flags = CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT |
                      EXTENDED_STARTUPINFO_PRESENT | (launch.keeps_terminal ? 0 : CREATE_NO_WINDOW);
  PROCESS_INFORMATION started{};
  const bool made =
      SetJobLimits(state->job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                   JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION) &&
      CreateProcessW(win32::PlainPath(launch.program).c_str(), command_line.data(), nullptr,
                     nullptr, TRUE, flags, launch.environment ? environment.data() : nullptr,
                     launch.folder.empty() ? nullptr : win32::PlainPath(launch.folder).c_str(),
                     &start.StartupInfo, &started);
  DeleteProcThreadAttributeList(start.lpAttributeList);
  if (!made) return IoError("start", launch.program);
  CloseHandle(started.hThread);
  state->process = win32::Own(started.hProcess);
  return std::unique_ptr<Process>(new Process(std::move(state)));
}

bool Process::HasExited() const {
  return state_ == nullptr || WaitForSingleObject(win32::Raw(state_->process), 0) != WAIT_TIMEOUT;
}

// There is no need to ask first, as all that it has started is in its job.
ProcessExit Process::Stop(std::chrono::milliseconds /*grace*/) {
  if (state_ == nullptr) return exit_;
  if (state_->may_leave_servers && HasExited()) {
    SetJobLimits(state_->job, 0);
  } else {
    TerminateJobObject(win32::Raw(state_->job), kStopped);
  }
  DWORD code = kStopped;
  WaitForSingleObject(win32::Raw(state_->process), INFINITE);
  GetExitCodeProcess(win32::Raw(state_->process), &code);
  state_.reset();
  return exit_ = ExitOf(code);
}

}  // namespace databuild
