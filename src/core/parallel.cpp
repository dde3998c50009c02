#include "core/parallel.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace rbmnet {
namespace {

using Clock = std::chrono::steady_clock;

// Tasks last microseconds, less than a sleeping thread takes to wake, so a thread first spins.
constexpr std::chrono::microseconds kSpinTime{400};
constexpr std::chrono::milliseconds kPollInterval{50};

struct Job {
  Job(Index count, const std::function<void(Index)>& task) : count(count), task(task) {}
  const Index count;
  const std::function<void(Index)>& task;
  std::atomic<Index> claimed{0};
  std::atomic<Index> finished{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
};

}  // namespace

struct Workers::Team {
  std::function<void()> poll;
  std::thread::id owner = std::this_thread::get_id();
  Clock::time_point last_poll = Clock::now();
  std::vector<std::thread> threads;
  std::mutex mutex;
  std::condition_variable changed;
  std::shared_ptr<Job> job;
  std::atomic<unsigned> generation{0};
  std::atomic<bool> busy{false};

  void poll_if_due() {
    if (!poll || std::this_thread::get_id() != owner) return;
    if (Clock::now() - last_poll < kPollInterval) return;
    poll();
    last_poll = Clock::now();
  }

  template <typename Condition>
  void wait_until(Condition ready) {
    const Clock::time_point deadline = Clock::now() + kSpinTime;
    while (Clock::now() < deadline) {
      if (ready()) return;
      std::this_thread::yield();
    }
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, ready);
  }

  // A null job dismisses the workers.
  void publish(std::shared_ptr<Job> next) {
    const std::lock_guard<std::mutex> lock(mutex);
    job = std::move(next);
    ++generation;
    changed.notify_all();
  }

  void help_with(Job& current) {
    for (Index at = current.claimed++; at < current.count; at = current.claimed++) {
      try {
        if (!current.failed) current.task(at);
        poll_if_due();
      } catch (...) {
        if (!current.failed.exchange(true)) current.failure = std::current_exception();
      }
      if (++current.finished == current.count) {
        const std::lock_guard<std::mutex> lock(mutex);
        changed.notify_all();
      }
    }
  }

  void serve() {
    for (unsigned seen = 0;;) {
      wait_until([&] { return generation != seen; });
      std::unique_lock<std::mutex> lock(mutex);
      seen = generation;
      const std::shared_ptr<Job> current = job;
      lock.unlock();
      if (!current) return;
      help_with(*current);
    }
  }
};

Workers::Workers(int threads, std::function<void()> poll) : team_(std::make_unique<Team>()) {
  team_->poll = std::move(poll);
  team_->threads.reserve(threads);
  try {
    for (int more = 1; more < threads; ++more) {
      team_->threads.emplace_back([team = team_.get()] { team->serve(); });
    }
  } catch (const std::system_error&) {
    // Fewer threads give the same result.
  }
}

Workers::~Workers() {
  team_->publish(nullptr);
  for (std::thread& thread : team_->threads) thread.join();
}

void Workers::poll() { team_->poll_if_due(); }

void Workers::run(Index count, const std::function<void(Index)>& task) {
  if (count <= 1 || team_->threads.empty() || team_->busy.exchange(true)) {
    for (Index at = 0; at < count; ++at) {
      task(at);
      poll();
    }
    return;
  }
  const auto job = std::make_shared<Job>(count, task);
  team_->publish(job);
  team_->help_with(*job);
  team_->wait_until([&] { return job->finished == count; });
  team_->busy = false;
  if (job->failure) std::rethrow_exception(std::exchange(job->failure, nullptr));
}

}  // namespace rbmnet
