#include "envpool2/_subprocess/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>

namespace ep2 {
namespace {

constexpr int kPollMilliseconds = 25;

bool Readable(int descriptor) {
  pollfd wanted{descriptor, POLLIN, 0};
  return poll(&wanted, 1, kPollMilliseconds) > 0;
}

// Repeats `transfer(offset)` until it has moved all bytes, or fails.
template <typename Transfer>
bool TransferAll(size_t bytes, Transfer transfer) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t moved = transfer(done);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    if (moved > 0) done += moved;
  }
  return true;
}

}  // namespace

Descriptor::Descriptor(int original)
    : number_(fcntl(original, F_DUPFD_CLOEXEC, 0)) {
  if (number_ < 0) throw std::system_error(errno, std::generic_category());
}

Descriptor::~Descriptor() { close(number_); }

Channel::Status Channel::Acquire(std::unique_lock<std::timed_mutex>& lock,
                                 Interrupted interrupted) {
  lock = std::unique_lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(kPollMilliseconds))) {
    if (interrupted()) return Status::kInterrupted;
  }
  if (dead_) return Status::kDead;
  std::string of_an_interrupted_call;
  return answer_due_ ? Receive(&of_an_interrupted_call, interrupted)
                     : Status::kDone;
}

Channel::Status Channel::Send(const std::vector<int32_t>& places) {
  std::vector<int32_t> message{static_cast<int32_t>(places.size())};
  message.insert(message.end(), places.begin(), places.end());
  const auto* data = reinterpret_cast<const char*>(message.data());
  const size_t bytes = message.size() * sizeof(int32_t);
  answer_due_ = true;
  dead_ = !TransferAll(bytes, [&](size_t at) {
    return send(socket_.get(), data + at, bytes - at, MSG_NOSIGNAL);
  });
  return dead_ ? Status::kDead : Status::kDone;
}

bool Channel::Read(void* to, size_t bytes) {
  return TransferAll(bytes, [&](size_t at) {
    return read(socket_.get(), static_cast<char*>(to) + at, bytes - at);
  });
}

Channel::Status Channel::Receive(std::string* failures,
                                 Interrupted interrupted) {
  while (!Readable(socket_.get())) {
    if (interrupted()) return Status::kInterrupted;
  }
  answer_due_ = false;
  uint32_t bytes = 0;
  dead_ = !Read(&bytes, sizeof(bytes));
  failures->resize(dead_ ? 0 : bytes);
  dead_ = dead_ || !Read(failures->data(), bytes);
  return dead_ ? Status::kDead : Status::kDone;
}

Channel::~Channel() { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace ep2
