// Exports C++ tasks through the C interface. One static Register per task id:
//
//   const ep2::Register<ep2::Columns<CartPole>> v1({"CartPole-v1", 500, 475});
#ifndef ENVPOOL2_FAMILY_H_
#define ENVPOOL2_FAMILY_H_

#include <cstdio>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/detect.h"
#include "envpool2/spec.h"

namespace ep2 {

inline constexpr double kNoThreshold = std::numeric_limits<double>::quiet_NaN();

struct TaskFacts {
  std::string id;
  int32_t max_episode_steps = 0;
  double reward_threshold = kNoThreshold;
  int32_t render_fps = 30;
};

namespace internal {

// Hidden, or the dynamic linker would merge the lists of all families.
__attribute__((visibility("hidden"))) inline std::vector<const ep2_task*>&
Tasks() {
  static std::vector<const ep2_task*> tasks;
  return tasks;
}

__attribute__((visibility("hidden"))) inline const ep2_family* Family() {
  static const ep2_family family{
      EP2_ABI_VERSION, static_cast<int32_t>(Tasks().size()), Tasks().data()};
  return &family;
}

// Returns what `body` returns, or zero with `error` filled in.
template <typename Body>
auto Guarded(ep2_error* error, Body body) noexcept -> decltype(body()) {
  const auto report = [error](bool wrong_type, const char* message) {
    error->wrong_type = wrong_type;
    std::snprintf(error->message, sizeof(error->message), "%s", message);
  };
  try {
    return body();
  } catch (const WrongType& thrown) {
    report(true, thrown.what());
  } catch (const std::exception& thrown) {
    report(false, thrown.what());
  } catch (...) {
    report(false, "unknown exception");
  }
  return {};
}

template <typename Config>
using CheckResetOf = decltype(&Config::CheckReset);

}  // namespace internal

// `Envs` is an adapter: Columns<Rules> or Objects<Env>. Its Config is built
// from a Spec and `extra`, and may have CheckReset(options), which throws.
template <typename Envs>
class Register {
 public:
  template <typename... Extra>
  explicit Register(TaskFacts facts, Extra... extra)
      : id_(std::move(facts.id)), make_config_([extra...](Spec& spec) {
          return std::make_unique<Config>(spec, extra...);
        }) {
    task_.id = id_.c_str();
    task_.max_episode_steps = facts.max_episode_steps;
    task_.reward_threshold = facts.reward_threshold;
    task_.render_fps = facts.render_fps;
    task_.context = this;
    task_.configure = Configure;
    task_.release = [](const ep2_spec* spec) { delete Of(spec); };
    task_.check_reset = CheckReset;
    task_.create = Create;
    task_.destroy = [](void* envs) { delete static_cast<Envs*>(envs); };
    task_.reset = [](void* envs, const ep2_tile* tile,
                     const ep2_reset_args* args) {
      static_cast<Envs*>(envs)->Reset(*tile, *args);
    };
    task_.advance = [](void* envs, const ep2_tile* tile,
                       const ep2_advance_args* args) {
      static_cast<Envs*>(envs)->Advance(*tile, *args);
    };
    task_.observe = [](void* envs, const ep2_tile* tile, void* const* fields) {
      static_cast<const Envs*>(envs)->Observe(*tile, fields);
    };
    task_.save = [](void* envs, const ep2_tile* tile, uint8_t* rows,
                    int64_t stride) {
      static_cast<const Envs*>(envs)->Save(*tile, rows, stride);
    };
    task_.load = [](void* envs, const ep2_tile* tile, const uint8_t* rows,
                    int64_t stride) {
      static_cast<Envs*>(envs)->Load(*tile, rows, stride);
    };
    task_.set_params = [](void* envs, const ep2_tile* tile, int32_t row,
                          const double* values) {
      static_cast<Envs*>(envs)->SetParams(*tile, row, values);
    };
    internal::Tasks().push_back(&task_);
  }
  Register(const Register&) = delete;
  Register& operator=(const Register&) = delete;

 private:
  using Config = typename Envs::Config;

  struct Configured {
    explicit Configured(ep2_options given) : spec(given) {}
    Spec spec;
    std::unique_ptr<Config> config;
  };

  static Configured* Of(const ep2_spec* spec) {
    return static_cast<Configured*>(spec->config);
  }

  static const ep2_spec* Configure(const ep2_task* task, ep2_options given,
                                   ep2_error* error) {
    return internal::Guarded(error, [&] {
      const auto* self = static_cast<const Register*>(task->context);
      auto made = std::make_unique<Configured>(given);
      made->config = self->make_config_(made->spec);
      Envs::Declare(made->spec);
      Configured* owned = made.release();
      return owned->spec.Finish(owned);
    });
  }

  static uint8_t CheckReset(const ep2_spec* spec, const double* options,
                            ep2_error* error) {
    return internal::Guarded(error, [&] {
      if constexpr (internal::kHas<internal::CheckResetOf, Config>) {
        Of(spec)->config->CheckReset(options);
      }
      return true;
    });
  }

  static void* Create(const ep2_spec* spec, int32_t num_envs,
                      ep2_error* error) {
    return internal::Guarded(
        error, [&] { return new Envs(*Of(spec)->config, *spec, num_envs); });
  }

  std::string id_;
  std::function<std::unique_ptr<Config>(Spec&)> make_config_;
  ep2_task task_{};
};

}  // namespace ep2

extern "C" __attribute__((used, visibility("default"))) inline const ep2_family*
envpool2_family() {
  return ep2::internal::Family();
}

#endif  // ENVPOOL2_FAMILY_H_
