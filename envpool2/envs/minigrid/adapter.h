// The adapter of MiniGrid's and BabyAI's envs.
#ifndef ENVPOOL2_ENVS_MINIGRID_ADAPTER_H_
#define ENVPOOL2_ENVS_MINIGRID_ADAPTER_H_

#include <deque>
#include <string>
#include <utility>

#include "envpool2/family.h"
#include "envpool2/objects.h"

namespace ep2::minigrid {

// Objects, but it does not watch which fields an env fills. These envs fill
// them all, and watching would add a fifth to a step.
template <typename Env>
class Adapter : public Objects<Env> {
 public:
  Adapter(const typename Env::Config& config, const ep2_spec& spec,
          int32_t num_envs)
      : Objects<Env>(config, spec, num_envs),
        format_{spec.observation, spec.info} {}

  void Observe(const ep2_tile& tile, void* const* fields) const {
    for (int row = 0; row < tile.count; ++row) ObserveRow(tile, row, fields);
  }

  __attribute__((always_inline)) void ObserveRow(const ep2_tile& tile, int row,
                                                 void* const* fields) const {
    const Row to(fields, format_, row);
    if (!this->IsStarted(tile, row)) return to.Clear();
    this->At(tile, row).Observe(to);
  }

 private:
  const RowFormat format_;
};

// The env's Config is built from a Spec and `make`.
template <typename Env, typename RulesMaker>
void RegisterTask(std::string id, RulesMaker make) {
  constexpr int kFramesPerSecond = 10;
  // Never freed, since a daemon thread may still step when the process exits.
  static auto& tasks = *new std::deque<Register<Adapter<Env>>>;
  tasks.emplace_back(
      TaskFacts{.id = std::move(id), .render_fps = kFramesPerSecond}, make);
}

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_ADAPTER_H_
