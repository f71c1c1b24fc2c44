#include "support/processes.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>

#include "support/diagnostic.h"

namespace npusim {
namespace {

struct Child {
  size_t index;
  std::unique_ptr<FILE, int (*)(FILE*)> result;  // A file in memory, which never blocks a writer.
};

// Those that are still running when a throw ends the work are stopped, by a signal that lets
// them finish any file first.
struct Children : std::map<pid_t, Child> {
  ~Children() {
    for (const auto& child : *this) {
      kill(child.first, SIGTERM);
      waitpid(child.first, nullptr, 0);
    }
  }
};

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Never returns or unwinds: all else on the stack is the parent's.
[[noreturn]] void be_child(const Child& child, const std::function<std::string(size_t)>& job) {
  std::signal(SIGTERM, SIG_DFL);
  sigset_t none;  // The parent may be holding signals for files of its own.
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // Unlike SIGKILL, it waits for a file that is being written.
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  try {
    const std::string result = job(child.index);
    std::fwrite(result.data(), 1, result.size(), child.result.get());
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
  _exit(std::fflush(child.result.get()) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

std::string contents(FILE* file) {
  std::string text(lseek(fileno(file), 0, SEEK_END), '\0');
  std::rewind(file);
  text.resize(std::fread(text.data(), 1, text.size(), file));
  return text;
}

}  // namespace

void run_in_children(size_t count, const std::function<std::string(size_t)>& job,
                     const std::function<void(size_t, const std::optional<std::string>&)>& done) {
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, no child can be waited for.
  const size_t cores = usable_cores();
  Children running;
  for (size_t next = 0; next < count || !running.empty();) {
    if (next < count && running.size() < cores) {
      Child child{next++, {fdopen(memfd_create("result", 0), "w+"), std::fclose}};
      std::fflush(nullptr);
      const pid_t pid = child.result ? fork() : -1;
      if (pid < 0) {
        throw InputError("no-process",
                         std::string("cannot start a process: ") + std::strerror(errno),
                         "free some memory, or raise the limit on processes");
      }
      if (pid == 0) be_child(child, job);
      running.emplace(pid, std::move(child));
      continue;
    }
    int status = 0;
    const auto ended = running.extract(wait(&status));
    if (!ended) continue;
    const Child& child = ended.mapped();
    done(child.index, status == 0 ? std::optional(contents(child.result.get())) : std::nullopt);
  }
}

}  // namespace npusim
