#include "core/support/parallel.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace rbmnet {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

// Tasks last microseconds, less than a sleeping thread takes to wake, so a thread first spins.
constexpr std::chrono::microseconds kSpinTime{400};
constexpr std::chrono::milliseconds kPollInterval{50};

}  // namespace

struct Workers::Team {
  struct Job {
    Job(Index count, const std::function<void(Index)>& task) : count(count), task(task) {}
    const Index count;
    const std::function<void(Index)>& task;
    std::uint64_t number = 0;
    std::atomic<Index> claimed{0};
    std::atomic<Index> finished{0};
    const std::thread::id author = std::this_thread::get_id();
    Index first_left = 0;
    std::atomic<Index> last_left = count - 1;

    // The author works from the front and the others from the back. When a job is repeated, a
    // thread then finds its part in its own cache.
    Index take() { return std::this_thread::get_id() == author ? first_left++ : last_left--; }
  };

  std::function<void()> poll;
  std::thread::id owner = std::this_thread::get_id();
  Clock::time_point last_poll = Clock::now();
  std::vector<std::thread> threads;
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::shared_ptr<Job>> jobs;  // unfinished, the oldest first
  std::atomic<std::uint64_t> published{0};
  std::atomic<bool> dismissed{false};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;

  void poll_if_due() {
    if (!poll || std::this_thread::get_id() != owner) return;
    if (Clock::now() - last_poll < kPollInterval) return;
    poll();
    last_poll = Clock::now();
  }

  template <typename Work>
  void attempt(Work work) {
    try {
      if (!failed) work();
    } catch (...) {
      const Lock lock(mutex);
      if (!failure) failure = std::current_exception();
      failed = true;
    }
  }

  template <typename Condition>
  void wait_until(Condition ready) {
    const Clock::time_point deadline = Clock::now() + kSpinTime;
    while (Clock::now() < deadline) {
      if (ready()) return;
      std::this_thread::yield();
    }
    while (!ready()) {
      attempt([&] { poll_if_due(); });
      Lock lock(mutex);
      changed.wait_for(lock, kPollInterval, ready);
    }
  }

  void publish(const std::shared_ptr<Job>& job) {
    const Lock lock(mutex);
    jobs.push_back(job);
    job->number = ++published;
    changed.notify_all();
  }

  void help_with(const std::shared_ptr<Job>& job) {
    while (job->claimed++ < job->count) {
      const Index at = job->take();
      attempt([&] {
        job->task(at);
        poll_if_due();
      });
      if (++job->finished < job->count) continue;
      const Lock lock(mutex);
      jobs.erase(std::find(jobs.begin(), jobs.end(), job));
      changed.notify_all();
    }
  }

  std::shared_ptr<Job> open_job_after(std::uint64_t number) {
    const Lock lock(mutex);
    for (const std::shared_ptr<Job>& job : jobs) {
      if (job->number > number && job->claimed < job->count) return job;
    }
    return nullptr;
  }

  // A thread that waits for a job takes on only later ones, so no two can wait for each other.
  template <typename Condition>
  void help_until(std::uint64_t awaited, Condition is_done) {
    while (!is_done()) {
      const std::uint64_t seen = published;
      if (const std::shared_ptr<Job> job = open_job_after(awaited)) {
        help_with(job);
      } else {
        wait_until([&] { return is_done() || published != seen; });
      }
    }
  }
};

Workers::Workers(int threads, std::function<void()> poll) : team_(std::make_unique<Team>()) {
  team_->poll = std::move(poll);
  team_->threads.reserve(threads);
  try {
    for (int more = 1; more < threads; ++more) {
      team_->threads.emplace_back(
          [team = team_.get()] { team->help_until(0, [&] { return team->dismissed.load(); }); });
    }
  } catch (const std::system_error&) {
    // Fewer threads give the same result.
  }
}

Workers::~Workers() {
  {
    const Lock lock(team_->mutex);
    team_->dismissed = true;
    team_->changed.notify_all();
  }
  for (std::thread& thread : team_->threads) thread.join();
}

void Workers::poll() {
  if (team_->failed) std::rethrow_exception(team_->failure);
  team_->poll_if_due();
}

void Workers::run(Index count, const std::function<void(Index)>& task) {
  if (count <= 1 || team_->threads.empty()) {
    for (Index at = 0; at < count; ++at) {
      task(at);
      poll();
    }
    return;
  }
  const auto job = std::make_shared<Team::Job>(count, task);
  team_->publish(job);
  team_->help_with(job);
  team_->help_until(job->number, [&] { return job->finished == count; });
  poll();
}

}  // namespace rbmnet
