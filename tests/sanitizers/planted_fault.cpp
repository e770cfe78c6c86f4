// Commits the fault that its argument names, to show that a sanitizer's report is collected.
#include <climits>
#include <string_view>
#include <thread>
#include <vector>

int main(int count, char** words) {
  const std::string_view fault = count == 2 ? words[1] : "";
  volatile int number = INT_MAX - 1;
  if (fault == "heap-buffer-overflow") {
    const std::vector<int> numbers(count);
    number = *(numbers.data() + count);
  } else if (fault == "leaked") {
    // On a thread, whose stack and registers keep no stray copy of the pointer.
    std::thread([] { static_cast<void>(new std::vector<int>(1)); }).join();
  } else if (fault == "signed-integer-overflow") {
    number = number + count;
  } else if (fault == "data race") {
    const std::jthread other([&] { number = 1; });
    number = 2;
  }
}
