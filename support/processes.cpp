#include "support/processes.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <list>

#include "support/diagnostic.h"

namespace npusim {
namespace {

using Job = std::function<std::string(size_t)>;

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Never returns or unwinds: all else on the stack is the parent's.
[[noreturn]] void be_child(const Job& job, size_t index, int pipe) {
  std::signal(SIGTERM, SIG_DFL);
  sigset_t none;  // The parent may be holding signals for files of its own.
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // Unlike SIGKILL, it waits for a file that is being written.
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  try {
    const std::string result = job(index);
    FILE* file = fdopen(pipe, "w");
    const uint64_t size = result.size();  // It tells a whole result from one that was cut off.
    std::fwrite(&size, sizeof size, 1, file);
    std::fwrite(result.data(), 1, result.size(), file);
    _exit(std::fflush(file));
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
}

// It is known by its pipe, and waited for by its number, so the program's own children are its own.
struct Child {
  Child(const Job& job, size_t index) : index(index) {
    std::array<int, 2> ends{-1, -1};
    std::fflush(nullptr);
    pid = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) be_child(job, index, ends[1]);
    const std::string cause = std::strerror(errno);
    close(ends[1]);
    pipe = ends[0];
    if (pid > 0) return;
    close(pipe);
    throw InputError("no-process", "cannot start a process: " + cause,
                     "free some memory, or raise the limit on processes");
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (!ended) kill(pid, SIGTERM);
    close(pipe);
    waitpid(pid, nullptr, 0);
  }

  void read_some() {
    std::array<char, 1 << 16> block{};
    const ssize_t count = read(pipe, block.data(), block.size());
    ended = count == 0 || (count < 0 && errno != EINTR);
    if (count > 0) bytes.append(block.data(), count);
  }

  std::optional<std::string> take_result() {
    uint64_t size = 0;
    if (bytes.size() < sizeof size) return std::nullopt;
    std::memcpy(&size, bytes.data(), sizeof size);
    if (size != bytes.size() - sizeof size) return std::nullopt;
    return std::move(bytes.erase(0, sizeof size));
  }

  size_t index;
  pid_t pid = -1;
  int pipe = -1;
  bool ended = false;
  std::string bytes;
};

}  // namespace

void run_in_children(size_t count, const Job& job,
                     const std::function<void(size_t, const std::optional<std::string>&)>& done) {
  const size_t cores = usable_cores();
  std::list<Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    while (next < count && running.size() < cores) running.emplace_back(job, next++);
    std::vector<pollfd> pipes;
    pipes.reserve(running.size());
    for (const Child& child : running) pipes.push_back({child.pipe, POLLIN, 0});
    poll(pipes.data(), pipes.size(), -1);
    auto polled = pipes.begin();
    for (Child& child : running) {
      if (polled++->revents != 0) child.read_some();
      if (child.ended) done(child.index, child.take_result());
    }
    running.remove_if([](const Child& child) { return child.ended; });
  }
}

}  // namespace npusim
