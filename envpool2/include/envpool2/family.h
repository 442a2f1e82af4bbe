// Exports C++ tasks through the C interface. One static Register per task id:
//
//   const ep2::Register<ep2::Columns<CartPole>> v1(
//       {.id = "CartPole-v1", .max_episode_steps = 500});
#ifndef ENVPOOL2_FAMILY_H_
#define ENVPOOL2_FAMILY_H_

#include <cstdio>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/bytes.h"
#include "envpool2/contain.h"
#include "envpool2/detect.h"
#include "envpool2/extension.h"
#include "envpool2/option_value.h"
#include "envpool2/spec.h"

namespace ep2 {

inline constexpr double kNoThreshold = std::numeric_limits<double>::quiet_NaN();

struct TaskFacts {
  std::string id;
  int32_t max_episode_steps = 0;
  double reward_threshold = kNoThreshold;
  int32_t render_fps = 30;
  // Constant facts for the family's Python code, such as {{"game", "pong"}}.
  std::vector<std::pair<std::string, OptionValue>> attributes = {};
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
  } catch (...) {
    report(false, CurrentMessage());
  }
  return {};
}

// What a task's `context` points to, whatever its adapter.
struct Registration {
  ep2_task task{};
  ep2_task_extension extension{};
};

// The optional members of a Config, and of an adapter.
template <typename Config>
using CheckResetOf = decltype(&Config::CheckReset);
template <typename Config>
using UpgradeOf = decltype(std::declval<const Config&>().Upgrade(
    0, std::declval<ByteReader&>(), std::declval<ByteWriter&>()));
template <typename Envs>
using DeclareStateOf = decltype(Envs::DeclareState(
    std::declval<Spec&>(), std::declval<const typename Envs::Config&>()));
template <typename Envs>
using CheckDeclaredOf =
    decltype(Envs::template CheckDeclared<Envs>(std::declval<Spec&>()));
// An adapter that replaces the Observe of its base must not keep the base's
// ObserveRow.
template <typename Envs>
using ObserveRowOf = std::enable_if_t<
    kInherits<ObserveOf, Envs,
              std::remove_pointer_t<decltype(OwnerOf(&Envs::ObserveRow))>>>;
template <typename Envs>
using RenderOf = decltype(std::declval<const Envs&>().Render(
    ep2_tile{}, std::declval<uint8_t*>(), size_t{}));
template <typename Envs>
using ReseedOf = decltype(std::declval<Envs&>().Reseed(
    ep2_tile{}, std::declval<const ep2_seed* const*>()));
template <typename Envs>
using RefreshOf = decltype(std::declval<Envs&>().Refresh(ep2_tile{}));
template <typename Envs>
using AdvanceOrKeepOf =
    std::enable_if_t<Envs::template KeepsFailedSlots<Envs>()>;

}  // namespace internal

// `Envs` is an adapter: Columns<Rules> or Objects<Env>. An exception that it
// lets through fails all slots of the call's tile.
//
// Its Config is built from a Spec and `extra`, and may have these, which throw
// to refuse:
//   void CheckReset(const double* options) const
//   void Upgrade(int version, ByteReader& stored, ByteWriter& upgraded) const
// Upgrade rewrites a row of an earlier Spec::StateVersion(). Both sides are the
// parameters, as doubles, and then the snapshot; it must get to the end of
// both.
template <typename Envs>
class Register : private internal::Registration {
 public:
  template <typename... Extra>
  explicit Register(TaskFacts facts, Extra... extra)
      : id_(std::move(facts.id)),
        attributes_(OptionValue::Dict(std::move(facts.attributes))),
        make_config_([extra...](Spec& spec) {
          return std::make_unique<Config>(spec, extra...);
        }) {
    task.id = id_.c_str();
    task.max_episode_steps = facts.max_episode_steps;
    task.reward_threshold = facts.reward_threshold;
    task.render_fps = facts.render_fps;
    task.context = static_cast<const Registration*>(this);
    SetHooks();
    const ep2_option attributes = attributes_.View();
    extension.struct_size = sizeof(extension);
    extension.attributes = ep2_option_items(&attributes);
    SetOptionalHooks();
    internal::Tasks().push_back(&task);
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

  struct Created {
    Created(const Configured& made, const ep2_spec& spec, int32_t num_envs)
        : envs(*made.config, spec, num_envs),
          frame_bytes(size_t{3} * made.spec.extension().frame_height *
                      made.spec.extension().frame_width) {}
    Envs envs;
    const size_t frame_bytes;
  };

  static Configured* Of(const ep2_spec* spec) {
    return static_cast<Configured*>(spec->config);
  }

  template <typename Call>
  static void On(void* created, const ep2_tile* tile, Call call) {
    ContainAll(*tile, [&] { call(static_cast<Created*>(created)->envs); });
  }

  void SetHooks() {
    using Tile = const ep2_tile*;
    task.configure = Configure;
    task.release = [](const ep2_spec* spec) { delete Of(spec); };
    task.check_reset = CheckReset;
    task.create = [](const ep2_spec* spec, int32_t num_envs,
                     ep2_error* error) -> void* {
      return internal::Guarded(
          error, [&] { return new Created(*Of(spec), *spec, num_envs); });
    };
    task.destroy = [](void* created) { delete static_cast<Created*>(created); };
    task.reset = [](void* created, Tile tile, const ep2_reset_args* args) {
      On(created, tile, [&](Envs& envs) { envs.Reset(*tile, *args); });
    };
    task.advance = [](void* created, Tile tile, const ep2_advance_args* args) {
      On(created, tile, [&](Envs& envs) { envs.Advance(*tile, *args); });
    };
    task.observe = [](void* created, Tile tile, void* const* fields) {
      On(created, tile, [&](const Envs& envs) { envs.Observe(*tile, fields); });
    };
    task.save = [](void* created, Tile tile, uint8_t* rows, int64_t stride) {
      On(created, tile,
         [&](const Envs& envs) { envs.Save(*tile, rows, stride); });
    };
    task.load = [](void* created, Tile tile, const uint8_t* rows,
                   int64_t stride) {
      On(created, tile, [&](Envs& envs) { envs.Load(*tile, rows, stride); });
    };
    task.set_params = [](void* created, Tile tile, int32_t row,
                         const double* values) {
      Contain(*tile, row, [&] {
        static_cast<Created*>(created)->envs.SetParams(*tile, row, values);
      });
    };
  }

  void SetOptionalHooks() {
    using internal::kHas;
    extension.describe = [](const ep2_spec* spec) {
      return &Of(spec)->spec.extension();
    };
    if constexpr (kHas<internal::ObserveRowOf, Envs>)
      extension.observe_rows = ObserveRows;
    if constexpr (kHas<internal::RenderOf, Envs>) extension.render = Render;
    if constexpr (kHas<internal::ReseedOf, Envs>) extension.reseed = Reseed;
    if constexpr (kHas<internal::RefreshOf, Envs>) extension.refresh = Refresh;
    if constexpr (kHas<internal::UpgradeOf, Config>)
      extension.upgrade = Upgrade;
    if constexpr (kHas<internal::AdvanceOrKeepOf, Envs>)
      extension.advance_or_keep = AdvanceOrKeep;
  }

  static const ep2_spec* Configure(const ep2_task* task, ep2_options given,
                                   ep2_error* error) {
    return internal::Guarded(error, [&] {
      const auto* self = static_cast<const Register*>(
          static_cast<const Registration*>(task->context));
      auto made = std::make_unique<Configured>(given);
      made->config = self->make_config_(made->spec);
      Envs::Declare(made->spec);
      if constexpr (internal::kHas<internal::DeclareStateOf, Envs>) {
        Envs::DeclareState(made->spec, *made->config);
      }
      if constexpr (internal::kHas<internal::CheckDeclaredOf, Envs>) {
        Envs::template CheckDeclared<Envs>(made->spec);
      }
      const ep2_spec* spec = made->spec.Finish(made.get());
      made.release();
      return spec;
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

  static void ObserveRows(void* created, const ep2_tile* tile,
                          const int32_t* rows, int32_t num_rows,
                          void* const* fields) {
    On(created, tile, [&](const Envs& envs) {
      for (int i = 0; i < num_rows; ++i)
        envs.ObserveRow(*tile, rows[i], fields);
    });
  }

  static void Render(void* created, const ep2_tile* tile, uint8_t* frames) {
    const size_t bytes = static_cast<Created*>(created)->frame_bytes;
    On(created, tile,
       [&](const Envs& envs) { envs.Render(*tile, frames, bytes); });
  }

  static void Reseed(void* created, const ep2_tile* tile,
                     const ep2_seed* const* seeds) {
    On(created, tile, [&](Envs& envs) { envs.Reseed(*tile, seeds); });
  }

  static void Refresh(void* created, const ep2_tile* tile) {
    On(created, tile, [&](Envs& envs) { envs.Refresh(*tile); });
  }

  static uint8_t AdvanceOrKeep(void* created, const ep2_tile* tile,
                               const ep2_advance_args* args) {
    return static_cast<Created*>(created)->envs.AdvanceOrKeep(*tile, *args);
  }

  static uint8_t Upgrade(const ep2_spec* spec, const ep2_upgrade_args* args,
                         ep2_error* error) {
    return internal::Guarded(error, [&] {
      ByteReader stored(args->stored, args->stored_bytes);
      ByteWriter upgraded(args->upgraded, args->upgraded_bytes);
      std::as_const(*Of(spec)->config).Upgrade(args->version, stored, upgraded);
      RequireValid(stored.left() == 0 && upgraded.left() == 0, "length");
      return true;
    });
  }

  std::string id_;
  OptionValue attributes_;
  std::function<std::unique_ptr<Config>(Spec&)> make_config_;
};

}  // namespace ep2

extern "C" __attribute__((used, visibility("default"))) inline const ep2_family*
envpool2_family() {
  return ep2::internal::Family();
}

extern "C"
    __attribute__((used,
                   visibility("default"))) inline const ep2_task_extension*
    envpool2_extension(const ep2_task* task) {
  return &static_cast<const ep2::internal::Registration*>(task->context)
              ->extension;
}

#endif  // ENVPOOL2_FAMILY_H_
