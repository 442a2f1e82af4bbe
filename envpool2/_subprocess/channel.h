// The line to one worker process. worker.py is at the other end.
#ifndef ENVPOOL2_SUBPROCESS_CHANNEL_H_
#define ENVPOOL2_SUBPROCESS_CHANNEL_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace ep2 {

// A copy of a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int original);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  int get() const { return number_; }

 private:
  int number_;
};

class Channel {
 public:
  using Interrupted = uint8_t (*)();
  enum class Status { kDone, kInterrupted, kDead };

  // Closing the lifeline, while its pipe's watched end is open, kills the
  // process and all that it has started.
  Channel(int socket, int watched, int lifeline)
      : socket_(socket), watched_(watched), lifeline_(lifeline) {}

  // Takes the line, once the worker has finished all earlier requests.
  Status Acquire(std::unique_lock<std::timed_mutex>& lock,
                 Interrupted interrupted);
  Status Send(const std::vector<int32_t>& places);
  // The failures, each as "<place> <message>\0".
  Status Receive(std::string* failures, Interrupted interrupted);

  // Asks the worker to close its envs; waits until it has, or until then.
  void HangUp();
  void AwaitExit(std::chrono::steady_clock::time_point deadline);

 private:
  bool Read(void* to, size_t bytes);

  const Descriptor socket_, watched_, lifeline_;
  std::timed_mutex mutex_;
  bool answer_due_ = false;
  bool dead_ = false;
};

}  // namespace ep2

#endif  // ENVPOOL2_SUBPROCESS_CHANNEL_H_
