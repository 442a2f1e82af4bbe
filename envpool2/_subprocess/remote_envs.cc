// The adapter for envs in worker processes. Env i lives in worker i % workers,
// so that any tile keeps all workers busy.
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <memory>
#include <system_error>

#include "envpool2/_subprocess/channel.h"
#include "envpool2/_subprocess/remote_config.h"
#include "envpool2/family.h"

namespace ep2 {
namespace {

class RemoteEnvs {
 public:
  using Config = RemoteConfig;

  static void Declare(Spec& spec) { spec.Remote(); }

  RemoteEnvs(const Config& config, const ep2_spec&, int32_t num_envs)
      : config_(config),
        bytes_((config.record_bytes + config.state_bytes) * num_envs),
        commands_(num_envs, config.commands.none) {
    for (int socket : config.channels) channels_.emplace_back(socket);
    records_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED,
                    config.memory, 0);
    if (records_ == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category());
    }
  }

  ~RemoteEnvs() { munmap(records_, bytes_); }

  // An autoreset travels with the advance or the observe that follows it.
  void Reset(const ep2_tile& tile, const ep2_reset_args& args) {
    const ep2_seed* seeds[EP2_MAX_TILE] = {};
    for (int i = 0; i < args.num_rows; ++i) {
      const int row = args.rows[i];
      if (args.seeds) seeds[row] = args.seeds[i];
      commands_[tile.first + row] = seeds[row]
                                        ? config_.commands.reset_with_seed
                                        : config_.commands.reset;
    }
    if (args.automatic) return;
    Exchange(tile, [&](int row) {
      const int slot = tile.first + row;
      if (seeds[row]) Write(slot, config_.head.seed, seeds[row]);
      const auto options_bytes = static_cast<int64_t>(args.options[0]);
      Write(slot, config_.head.options_bytes, &options_bytes);
    });
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    for (int row = 0; row < tile.count; ++row) {
      if (args.live[row]) commands_[tile.first + row] = config_.commands.step;
    }
    Exchange(tile, [&](int row) {
      for (size_t i = 0; i < config_.action.size(); ++i) {
        const Place place = config_.action[i];
        Write(tile.first + row, place,
              static_cast<const char*>(args.action[i]) + row * place.bytes);
      }
    });
    for (int row = 0; row < tile.count; ++row) {
      const int slot = tile.first + row;
      uint8_t terminated = 0, truncated = 0;
      Read(slot, config_.head.reward, &args.reward[row]);
      Read(slot, config_.head.terminated, &terminated);
      Read(slot, config_.head.truncated, &truncated);
      args.ending[row] =
          (terminated ? EP2_TERMINATED : 0) | (truncated ? EP2_TRUNCATED : 0);
    }
  }

  void Observe(const ep2_tile& tile, void* const* fields) const {
    Exchange(tile, [](int) {});
    for (size_t i = 0; i < config_.observed.size(); ++i) {
      const Place place = config_.observed[i];
      for (int row = 0; row < tile.count; ++row) {
        Read(tile.first + row, place,
             static_cast<char*>(fields[i]) + row * place.bytes);
      }
    }
  }

  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) const {
    std::fill_n(&commands_[tile.first], tile.count, config_.commands.save);
    Exchange(tile, [](int) {});
    for (int row = 0; row < tile.count; ++row) {
      std::memcpy(rows + row * stride, State(tile.first + row),
                  config_.state_bytes);
    }
  }

  void Load(const ep2_tile& tile, const uint8_t* rows, int64_t stride) {
    std::fill_n(&commands_[tile.first], tile.count, config_.commands.load);
    Exchange(tile, [&](int row) {
      std::memcpy(State(tile.first + row), rows + row * stride,
                  config_.state_bytes);
    });
  }

  void Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) {
    for (int row = 0; row < tile.count; ++row) {
      if (seeds[row]) commands_[tile.first + row] = config_.commands.reseed;
    }
    Exchange(tile, [&](int row) {
      Write(tile.first + row, config_.head.seed, seeds[row]);
    });
  }

  // The task declares no parameter, so the pool never calls this.
  void SetParams(const ep2_tile&, int, const double*) {}

 private:
  using Place = RemoteConfig::Place;

  // What one worker is asked in one exchange: to carry out the commands in the
  // records of these envs, which are counted within the worker.
  struct Request {
    int worker;
    std::vector<int32_t> places = {};
    std::unique_lock<std::timed_mutex> lock = {};
    Channel::Status status = Channel::Status::kDone;
  };

  char* Record(int slot) const {
    return static_cast<char*>(records_) + slot * config_.record_bytes;
  }
  char* State(int slot) const {
    return Record(static_cast<int>(commands_.size())) +
           slot * config_.state_bytes;
  }
  void Write(int slot, Place place, const void* from) const {
    std::memcpy(Record(slot) + place.offset, from, place.bytes);
  }
  void Read(int slot, Place place, void* to) const {
    std::memcpy(to, Record(slot) + place.offset, place.bytes);
  }
  int SlotOf(int worker, int place) const {
    return place * static_cast<int>(channels_.size()) + worker;
  }

  // The tile's commands by worker, so that locks are taken in one order.
  std::vector<Request> RequestsOf(const ep2_tile& tile) const {
    const int workers = static_cast<int>(channels_.size());
    std::vector<Request> requests;
    for (int worker = 0; worker < workers; ++worker) {
      Request request{worker};
      for (int place = (tile.first - worker + workers - 1) / workers;
           SlotOf(worker, place) < tile.first + tile.count; ++place) {
        if (commands_[SlotOf(worker, place)] != config_.commands.none) {
          request.places.push_back(place);
        }
      }
      if (!request.places.empty()) requests.push_back(std::move(request));
    }
    return requests;
  }

  // Carries out the tile's commands; `fill` writes a record's inputs.
  template <typename Fill>
  void Exchange(const ep2_tile& tile, Fill fill) const {
    using Status = Channel::Status;
    std::vector<Request> requests = RequestsOf(tile);
    for (Request& request : requests) {
      Channel& channel = channels_[request.worker];
      request.status = channel.Acquire(request.lock, tile.interrupted);
      if (request.status != Status::kDone) continue;
      for (int32_t place : request.places) {
        const int slot = SlotOf(request.worker, place);
        constexpr int64_t kAutoreset = -1;  // Any other reset overwrites it.
        Write(slot, config_.head.command, &commands_[slot]);
        Write(slot, config_.head.options_bytes, &kAutoreset);
        fill(slot - tile.first);
      }
      request.status = channel.Send(request.places);
    }
    std::fill_n(&commands_[tile.first], tile.count, config_.commands.none);
    for (Request& request : requests) {
      std::string failures;
      if (request.status == Status::kDone) {
        request.status =
            channels_[request.worker].Receive(&failures, tile.interrupted);
      }
      if (request.lock) request.lock.unlock();
      Report(tile, request, failures);
    }
  }

  void Report(const ep2_tile& tile, const Request& request,
              const std::string& failures) const {
    if (request.status != Channel::Status::kDone) {
      const bool dead = request.status == Channel::Status::kDead;
      for (int32_t place : request.places) {
        tile.fail(&tile, SlotOf(request.worker, place),
                  dead ? "its worker process has died, and only a new pool "
                         "brings it back"
                       : "interrupted");
      }
      return;
    }
    for (const char* at = failures.c_str(); *at; at += std::strlen(at) + 1) {
      char* message = nullptr;
      const int place = std::strtol(at, &message, 10);
      tile.fail(&tile, SlotOf(request.worker, place), message + 1);
    }
  }

  const Config& config_;
  const size_t bytes_;
  void* records_;
  mutable std::vector<uint8_t> commands_;
  mutable std::deque<Channel> channels_;
};

const Register<RemoteEnvs> task({"A Python env"});

}  // namespace
}  // namespace ep2
