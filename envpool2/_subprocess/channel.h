// The line to one worker process. worker.py is at the other end.
#ifndef ENVPOOL2_SUBPROCESS_CHANNEL_H_
#define ENVPOOL2_SUBPROCESS_CHANNEL_H_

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

  explicit Channel(int socket) : socket_(socket) {}
  // Tells the worker to close its envs. processes.py waits for that.
  ~Channel();

  // Takes the line, once the worker has finished all earlier requests.
  Status Acquire(std::unique_lock<std::timed_mutex>& lock,
                 Interrupted interrupted);
  Status Send(const std::vector<int32_t>& places);
  // The failures, each as "<place> <message>\0".
  Status Receive(std::string* failures, Interrupted interrupted);

 private:
  bool Read(void* to, size_t bytes);

  const Descriptor socket_;
  std::timed_mutex mutex_;
  bool answer_due_ = false;
  bool dead_ = false;
};

}  // namespace ep2

#endif  // ENVPOOL2_SUBPROCESS_CHANNEL_H_
