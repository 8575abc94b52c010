#include "Console.h"

#include "runtime/OutputFile.h"

#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>
#include <unistd.h>

namespace faltung::tool {
namespace {

using Clock = std::chrono::steady_clock;

class StatusLine {
public:
  /// Never destroyed, so that its thread needs no stopping.
  static StatusLine &get() {
    static auto *line = new StatusLine;
    return *line;
  }

  void set(const std::string &text) {
    std::scoped_lock lock(mutex);
    status = text;
    if (status.empty())
      erase();
  }

  /// The line stays away for as long as the lock is held.
  std::unique_lock<std::mutex> hide() {
    std::unique_lock lock(mutex);
    erase();
    return lock;
  }

private:
  StatusLine() {
    if (isatty(STDERR_FILENO))
      std::thread([this] { redrawForever(); }).detach();
  }

  void erase() {
    if (std::exchange(isShown, false))
      std::fputs("\r\033[K", stderr);
  }

  [[noreturn]] void redrawForever() {
    const Clock::time_point start = Clock::now();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    while (true) {
      if (std::scoped_lock lock(mutex); !status.empty()) {
        std::chrono::duration<double> elapsed = Clock::now() - start;
        std::fprintf(stderr, "\r%.60s (%s)\033[K", status.c_str(),
                     describeDuration(elapsed.count()).c_str());
        isShown = true;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }

  std::mutex mutex;
  std::string status;
  bool isShown = false;
};

} // namespace

void printResult(const std::string &text) {
  showStatus("");
  runtime::OutputFile("-").write(text);
}

void printMessage(const std::string &text) {
  auto lock = StatusLine::get().hide();
  std::fprintf(stderr, "%s\n", text.c_str());
}

void printBeside(const std::string &output, const std::string &line) {
  output == "-" || output == "/dev/stdout" ? printMessage(line) : printResult(line + "\n");
}

void showStatus(const std::string &status) { StatusLine::get().set(status); }

std::string describeDuration(double seconds) {
  auto whole = static_cast<int64_t>(std::min(seconds, 1e15));
  if (whole >= 3600)
    return std::to_string(whole / 3600) + " h " + std::to_string(whole / 60 % 60) + " min";
  return (whole >= 60 ? std::to_string(whole / 60) + " min " : "") + std::to_string(whole % 60) +
         " s";
}

} // namespace faltung::tool
